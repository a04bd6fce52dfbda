package servers

import (
	"context"
	"crypto"
	_ "crypto/sha1" // for crypto.Hash.New
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
)

const (
	// answerTimeout is short, so that an unreachable host soon gives way to the next source.
	answerTimeout    = 8 * time.Second
	stallTimeout     = 30 * time.Second
	progressInterval = 2 * time.Second
	textSize         = 8 << 20
)

var errNotFound = errors.New("not found")

// web fetches published files, through a mirror if there is one.
type web struct {
	mirror        *url.URL
	progress      func(string)
	answer, stall time.Duration
}

type checksum struct {
	hash crypto.Hash
	hex  string
}

func newWeb(mirror string, progress func(string)) (*web, error) {
	w := &web{progress: progress, answer: answerTimeout, stall: stallTimeout}
	if mirror == "" {
		return w, nil
	}
	var err error
	if w.mirror, err = url.Parse(mirror); err != nil || w.mirror.Host == "" || w.mirror.Scheme != "http" && w.mirror.Scheme != "https" {
		return nil, errors.New("CRDPATCH_MIRROR must be a URL that starts with http:// or https://")
	}
	return w, nil
}

// locate maps https://HOST/PATH to MIRROR/HOST/PATH.
func (w *web) locate(address string) (*url.URL, error) {
	published, err := url.Parse(address)
	if err != nil || w.mirror == nil || published.Host == w.mirror.Host {
		return published, err
	}
	return w.mirror.JoinPath(published.Host, published.Path), nil
}

// shown is the address that was asked, without a mirror's password.
func (w *web) shown(address string) string {
	if located, err := w.locate(address); err == nil {
		return located.Redacted()
	}
	return address
}

func (w *web) text(ctx context.Context, address string) (string, error) {
	var text []byte
	err := w.get(ctx, address, func(body io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(body, textSize))
		return err
	})
	return string(text), err
}

func (w *web) save(ctx context.Context, address string, want checksum, file string) error {
	return w.get(ctx, address, func(body io.Reader) error {
		hash := want.hash.New()
		if err := writeProgram(file, io.TeeReader(body, hash)); err != nil {
			return err
		}
		if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, want.hex) {
			return fmt.Errorf("the download is corrupt: its %s checksum is %.16s..., and %.16s... was published", want.hash, got, want.hex)
		}
		return nil
	})
}

func (w *web) get(ctx context.Context, address string, read func(io.Reader) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer func() {
		if withAddress, ok := errors.AsType[*url.Error](err); ok {
			err = withAddress.Err
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", w.shown(address), err)
		}
	}()
	silence := time.AfterFunc(w.answer, func() { cancel(errors.New("no answer in time")) })
	defer silence.Stop()

	located, err := w.locate(address)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, located.String(), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return errNotFound
	default:
		return fmt.Errorf("the answer was %s", response.Status)
	}

	silence.Reset(w.stall)
	reported := time.Now()
	return read(&meter{Reader: response.Body, advanced: func(total int64) {
		silence.Reset(w.stall)
		if time.Since(reported) >= progressInterval {
			reported = time.Now()
			w.progress(fmt.Sprintf("Downloading %s: %s", path.Base(located.Path), share(total, response.ContentLength)))
		}
	}})
}

func share(done, size int64) string {
	if size <= 0 {
		return fmt.Sprintf("%d MiB", done>>20)
	}
	return fmt.Sprintf("%d of %d MiB", done>>20, size>>20)
}

// meter reports the bytes read so far.
type meter struct {
	io.Reader
	total    int64
	advanced func(total int64)
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.total += int64(n)
	m.advanced(m.total)
	return n, err
}
