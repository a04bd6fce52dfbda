package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// objectsOfPage is half of what kubectl asks for, since custom resources can be large.
	objectsOfPage = 250
	// mostPageBytes has room for a page of the largest objects that etcd takes.
	mostPageBytes = 512 << 20
	// pageTimeout is longer than the minute after which a server gives up by itself, and says why.
	pageTimeout  = 90 * time.Second
	mostRestarts = 3
)

// Pages yields the JSON of each page of a list. An error is the last that it yields.
type Pages = iter.Seq2[[]byte, error]

// List hands read the pages of the collection at a URL path, and returns what read returns.
//
// A page's token expires after some minutes. Where read returns that error, it is called again from the
// first page, and must forget what it had: only the pages of one pass show the objects at one moment.
func (c *Cluster) List(ctx context.Context, path string, read func(Pages) error) error {
	for restarts := 0; ; restarts++ {
		err := read(c.pages(ctx, path))
		if status, ok := errors.AsType[*StatusError](err); !ok || status.Code != http.StatusGone || restarts == mostRestarts {
			return err
		}
	}
}

func (c *Cluster) pages(ctx context.Context, path string) Pages {
	return func(yield func([]byte, error) bool) {
		query := url.Values{"limit": {strconv.Itoa(objectsOfPage)}}
		for {
			page, token, err := c.page(ctx, path, query)
			if !yield(page, err) || token == "" {
				return
			}
			query.Set("continue", token)
		}
	}
}

// page returns a page, and the token of the next if there is one.
func (c *Cluster) page(ctx context.Context, path string, query url.Values) (body []byte, token string, err error) {
	address := c.base.JoinPath(path)
	address.RawQuery = query.Encode()
	body, err = c.get(ctx, request{url: address, timeout: pageTimeout, mostBytes: mostPageBytes})
	if err != nil {
		return nil, "", err
	}
	var list struct {
		Kind     string
		Metadata struct{ Continue string }
	}
	switch {
	case json.Unmarshal(body, &list) != nil || list.Kind == "":
		return nil, "", errors.New("its answer is not a list of objects")
	case query.Has("continue") && list.Metadata.Continue == query.Get("continue"):
		return nil, "", errors.New("it gave the same page twice")
	}
	return body, list.Metadata.Continue, nil
}

// BlamesWebhook reports whether the server could not convert its stored objects. It says so only in words.
func (e *StatusError) BlamesWebhook() bool { return strings.Contains(e.Message, "conversion webhook") }
