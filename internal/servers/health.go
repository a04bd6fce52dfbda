package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ErrCrashed says that the API server ended in a panic, with its storage in order.
var ErrCrashed = errors.New("the server crashed")

// Watch returns a context that ends when the server's etcd does. The server itself
// would keep each request waiting, and then fail it in its own words.
func (s *Server) Watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-ctx.Done():
		case <-s.etcd.ended:
			cancel()
		}
	}()
	return ctx, cancel
}

// Trouble returns why the server can no longer judge anything, or nil.
func (s *Server) Trouble() error {
	if err := fullDisk(s.log, &s.etcd.log); err != nil {
		return err
	}
	if s.etcd.hasEnded() {
		return cmp.Or(noRoom(), errors.New("its etcd has ended"))
	}
	address, err := url.Parse(s.Config.Host)
	if err != nil || listens(address.Host) {
		return err
	}
	for line := range strings.Lines(s.Log()) {
		if strings.HasPrefix(line, "panic: ") {
			return cmp.Or(noRoom(), fmt.Errorf("%w: %s", ErrCrashed, strings.TrimSpace(line)))
		}
	}
	return cmp.Or(noRoom(), errors.New("it has ended"))
}

func listens(address string) bool {
	connection, err := net.DialTimeout("tcp", address, time.Minute)
	return err == nil && connection.Close() == nil
}

func errNoSpace() error {
	return fmt.Errorf("there is no space left in %s, where a server needs about 200 MB; free some, or point TMPDIR elsewhere", os.TempDir())
}

// fullDisk reads the logs. etcd gives its room back as it fails, so the disk itself may not show it.
func fullDisk(logs ...*logTail) error {
	if slices.ContainsFunc(logs, func(log *logTail) bool { return log.has(syscall.ENOSPC.Error()) }) {
		return errNoSpace()
	}
	return nil
}

// noRoom tries the disk. A process that cannot grow a mapped file dies without a word.
func noRoom() error {
	file, err := os.CreateTemp("", "crdpatch-")
	if err == nil {
		_, err = file.Write(make([]byte, 1<<20))
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if errors.Is(err, syscall.ENOSPC) {
		return errNoSpace()
	}
	return nil
}
