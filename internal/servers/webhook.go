package servers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/crdpatch/crdpatch/internal/certificate"
)

// Webhook is a project's own program, serving conversions to one server.
type Webhook struct {
	// Address is on loopback, and CABundle the certificate that it serves.
	Address  string
	CABundle []byte

	log  logTail
	cut  func()
	done chan struct{}
	err  error
}

// webhookPatience allows for a `go run` that has to compile.
const webhookPatience = 3 * time.Minute

// StartWebhook runs a command through the shell, and returns once its port answers.
// The program and all that it starts run until Stop, or until this process ends.
func (s *Server) StartWebhook(ctx context.Context, command, dir string) (*Webhook, error) {
	// The server's folder is removed even when this process is killed.
	certs, err := os.MkdirTemp(filepath.Dir(s.Kubeconfig), "webhook-")
	if err != nil {
		return nil, err
	}
	files, err := certificate.Write(certs, "tls")
	if err != nil {
		return nil, err
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	w := &Webhook{Address: address.String(), CABundle: files.CertPEM, done: make(chan struct{})}
	child, cut, err := leashedShell(command)
	if err != nil {
		return nil, err
	}
	child.Dir, child.Stdout, child.Stderr, child.WaitDelay, w.cut = dir, &w.log, &w.log, time.Second, cut
	child.Env = append(os.Environ(),
		"CRDPATCH_WEBHOOK_PORT="+strconv.Itoa(address.Port), "CRDPATCH_WEBHOOK_CERT_DIR="+certs, "KUBECONFIG="+s.Kubeconfig)
	if err := child.Start(); err != nil {
		cut()
		return nil, fmt.Errorf("--webhook-command: %w", err)
	}
	go func() {
		w.err = child.Wait()
		close(w.done)
	}()
	if err := w.await(ctx); err != nil {
		w.Stop()
		return nil, err
	}
	return w, nil
}

func (w *Webhook) await(ctx context.Context) error {
	patience, err := time.ParseDuration(os.Getenv("CRDPATCH_WEBHOOK_TIMEOUT"))
	if err != nil {
		patience = webhookPatience
	}
	for deadline, pulse := time.After(patience), time.Tick(20*time.Millisecond); !listens(w.Address); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-w.done:
			return w.Ended()
		case <-deadline:
			return w.fault(fmt.Sprintf("did not listen on $CRDPATCH_WEBHOOK_PORT within %s", patience))
		case <-pulse:
		}
	}
	return nil
}

// Ended returns an error once the program is gone.
func (w *Webhook) Ended() error {
	select {
	case <-w.done:
	case <-time.After(0):
		if listens(w.Address) {
			return nil
		}
		select { // its port closes a moment before it is reaped
		case <-w.done:
		case <-time.After(2 * time.Second):
			return w.fault("no longer listens")
		}
	}
	if w.err == nil {
		return w.fault("exited; it must keep running in the foreground")
	}
	return w.fault("ended with " + w.err.Error())
}

func (w *Webhook) fault(what string) error {
	if w.log.String() == "" {
		return fmt.Errorf("the webhook command %s, and printed nothing", what)
	}
	return fmt.Errorf("the webhook command %s\n  The end of its output:\n%s", what, indent(indent(w.log.String())))
}

// Stop kills the program, and waits for it.
func (w *Webhook) Stop() {
	w.cut()
	<-w.done
}
