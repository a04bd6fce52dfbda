package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"time"
)

// StatusError is an answer other than 200.
type StatusError struct {
	Code int
	// Message is the server's own. It can quote an object, as a webhook's error may, so Error leaves it out.
	Message string

	retryAfter time.Duration
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("it answered %d %s", e.Code, http.StatusText(e.Code))
}

// request is a GET, with the bounds on its answer.
type request struct {
	url       *url.URL
	timeout   time.Duration
	mostBytes int64
}

// mostRetries is how often a request is sent again to a server that is too busy, as client-go does.
const mostRetries = 10

// get returns the body of the answer. After a 429, it waits for as long as the server asks.
func (c *Cluster) get(ctx context.Context, r request) ([]byte, error) {
	for retries := 0; ; retries++ {
		body, err := c.getInTime(ctx, r)
		status, isStatus := errors.AsType[*StatusError](err)
		if !isStatus || status.Code != http.StatusTooManyRequests || retries == mostRetries {
			return body, err
		}
		select {
		case <-time.After(status.retryAfter):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// getInTime times the login and the cluster apart, so that neither is blamed for the other.
func (c *Cluster) getInTime(ctx context.Context, r request) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	slowLogin := time.AfterFunc(c.loginTimeout, func() { cancel(fmt.Errorf("the kubeconfig's login did not finish in %s", c.loginTimeout)) })
	defer slowLogin.Stop()
	silence := time.AfterFunc(c.loginTimeout+r.timeout, func() { cancel(context.DeadlineExceeded) })
	defer silence.Stop()
	// A request asks for a connection only once it has its credentials.
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) {
		slowLogin.Stop()
		silence.Reset(r.timeout)
	}})
	// A credential plugin does not watch the context, so the wait for it is bounded here.
	bodies := make(chan []byte, 1)
	go func() {
		if body, err := c.send(traced, r); err != nil {
			cancel(err)
		} else {
			bodies <- body
		}
	}()
	select {
	case body := <-bodies:
		return body, nil
	case <-ctx.Done():
	}
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return nil, errors.New("it did not answer in time")
	}
	return nil, context.Cause(ctx)
}

// send is the one place where a request is made.
func (c *Cluster) send(ctx context.Context, r request) ([]byte, error) {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url.String(), nil)
	if err != nil {
		return nil, err
	}
	get.Header.Set("Accept", "application/json")
	response, err := c.client.Do(get)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		return nil, withAddress.Err
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, r.mostBytes))
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response, body)
	}
	return body, err
}

func statusError(response *http.Response, body []byte) *StatusError {
	const longestWait = 30 * time.Second
	var status struct{ Message string }
	_ = json.Unmarshal(body, &status) // A proxy's answer is no Status, and then there is no message.
	seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
	if err != nil {
		seconds = 1
	}
	return &StatusError{Code: response.StatusCode, Message: status.Message, retryAfter: min(time.Duration(seconds)*time.Second, longestWait)}
}

// loggedIn lies below the kubeconfig's credentials, and keeps a 401 from them. A credential plugin
// would log in again, for a next request that never comes.
type loggedIn struct{ next http.RoundTripper }

func (l loggedIn) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(r)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		_ = response.Body.Close()
		return nil, &StatusError{Code: response.StatusCode}
	}
	return response, err
}
