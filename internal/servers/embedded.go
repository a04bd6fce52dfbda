package servers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// startEmbedded runs the command that serves the linked release. The child takes its folder as
// its last argument, prints how to reach it once it is ready, and ends when its input closes.
func startEmbedded(ctx context.Context, command []string, log *logTail) (*Server, error) {
	dir, err := tempDir()
	if err != nil {
		return nil, err
	}
	child := exec.Command(command[0], append(slices.Clone(command[1:]), dir)...)
	child.Env = append(slices.DeleteFunc(os.Environ(), configuresServers), "GOGC=200")
	child.Stderr = log
	child.WaitDelay = time.Second
	detach(child)
	output, err := startWithPipes(child)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	server := &Server{Kubeconfig: filepath.Join(dir, "kubeconfig"), log: log, etcd: &etcdProcess{}}
	server.stop = sync.OnceValue(func() error {
		_ = child.Process.Kill()
		_ = child.Wait()
		return os.RemoveAll(dir)
	})

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = child.Process.Kill() })()
	var access struct {
		Host, Token string
		CA          []byte
	}
	switch err = json.NewDecoder(output).Decode(&access); {
	case err == nil:
		server.Config = &rest.Config{Host: access.Host, BearerToken: access.Token, TLSClientConfig: rest.TLSClientConfig{CAData: access.CA}}
		return server, nil
	case ctx.Err() != nil:
		err = fmt.Errorf("it was not ready after %s", startTimeout)
	case errors.Is(err, io.EOF):
		err = errors.New("it exited before it was ready")
	}
	_ = server.Stop()
	return nil, err
}

// startWithPipes leaves the child's input open until it is waited for, or this process ends.
func startWithPipes(child *exec.Cmd) (io.Reader, error) {
	if _, err := child.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := child.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return output, child.Start()
}

func configuresServers(variable string) bool {
	return strings.HasPrefix(variable, "KUBE_") || strings.HasPrefix(variable, "ETCD_")
}
