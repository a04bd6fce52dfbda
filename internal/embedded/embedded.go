// Package embedded serves CRDs from the linked apiextensions-apiserver and etcd. Their feature
// gates and logging are global, so it takes over the process that calls it.
package embedded

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// access is the line that tells the parent process how to reach the server.
type access struct {
	Host, Token string
	CA          []byte
}

// Serve runs a server on loopback with its files in dir, which must be empty. Once the server is
// ready, it writes how to reach it to out. When in closes, as it does however the parent process
// ends, it removes dir and returns. The caller must then exit: there is nothing worth a shutdown.
func Serve(ctx context.Context, dir string, in io.Reader, out io.Writer) error {
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return fmt.Errorf("the embedded server needs an empty folder, and %s is not one", dir)
	}
	// A log line to a dead parent must not end the process before it has tidied up.
	signal.Ignore(syscall.SIGPIPE)
	defer remove(dir)

	// Nothing may cut this short: a starting etcd would make the folder again after its removal.
	storage, err := startEtcd(dir)
	if err != nil {
		return fmt.Errorf("etcd: %w", err)
	}
	ended := make(chan error, 3)
	go func() {
		_, _ = io.Copy(io.Discard, in)
		ended <- nil
	}()
	go func() {
		if err := start(storage, out, ended); err != nil {
			ended <- err
		}
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func start(storage storagebackend.TransportConfig, out io.Writer, ended chan<- error) error {
	server, err := newAPIServer(storage)
	if err != nil {
		return err
	}
	go func() { ended <- server.PrepareRun().RunWithContext(context.Background()) }()

	config := server.LoopbackClientConfig
	if err := awaitHealth(config); err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(access{Host: config.Host, Token: config.BearerToken, CA: config.CAData})
}

// awaitHealth has no deadline: the parent has one.
func awaitHealth(config *rest.Config) error {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(context.Background(), 10*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		return client.RESTClient().Get().AbsPath("/healthz").MaxRetries(0).Do(ctx).Error() == nil, nil
	})
}

// remove tries again, since etcd may add a file while its folder is being emptied.
func remove(dir string) {
	for range 5 {
		if os.RemoveAll(dir) == nil {
			return
		}
	}
}
