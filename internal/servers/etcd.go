package servers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch/internal/certificate"
)

// etcdProcess is a server's storage. etcd has no login, so both of its ports ask for a certificate whose key
// lies in the server's private folder. envtest's own etcd would take writes from any user of the machine.
type etcdProcess struct {
	address string
	files   certificate.Files
	log     logTail
	child   *exec.Cmd
	// ended is closed once the process is gone.
	ended chan struct{}
}

// start returns once etcd answers.
func (e *etcdProcess) start(ctx context.Context, binary, dir string, leash *leash) error {
	files, filesErr := certificate.Write(dir, etcd)
	address, addressErr := freeAddress()
	leashed, leashErr := leash.tie(binary, nil)
	if err := errors.Join(filesErr, addressErr, leashErr); err != nil {
		return err
	}
	e.address, e.files = address.String(), files
	args := []string{
		"--data-dir=" + filepath.Join(dir, "data"), "--listen-client-urls=https://" + e.address, "--advertise-client-urls=https://" + e.address,
		"--listen-peer-urls=https://127.0.0.1:0",
		// Even a lone member waits out an election.
		"--heartbeat-interval=5", "--election-timeout=25",
	}
	for _, port := range []string{"--", "--peer-"} {
		args = append(args, port+"cert-file="+files.Cert, port+"key-file="+files.Key, port+"trusted-ca-file="+files.Cert, port+"client-cert-auth")
	}
	usage := exec.CommandContext(ctx, binary, "--help")
	usage.Env = []string{}
	if help, _ := usage.CombinedOutput(); bytes.Contains(help, []byte("--unsafe-no-fsync")) {
		args = append(args, "--unsafe-no-fsync")
	}
	child := exec.Command(leashed, args...)
	child.Stdout, child.Stderr, child.WaitDelay = &e.log, &e.log, time.Second
	detach(child)
	if err := child.Start(); err != nil {
		return err
	}
	e.child, e.ended = child, make(chan struct{})
	go func() {
		_ = child.Wait() // its log says why
		close(e.ended)
	}()
	return e.awaitHealth(ctx)
}

// config reaches etcd with its certificate.
func (e *etcdProcess) config() *rest.Config {
	return &rest.Config{Host: "https://" + e.address, TLSClientConfig: rest.TLSClientConfig{CAData: e.files.CertPEM, CertData: e.files.CertPEM, KeyData: e.files.KeyPEM}}
}

func (e *etcdProcess) awaitHealth(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for pulse := time.Tick(20 * time.Millisecond); ; {
		if status, _, _ := request(ctx, e.config(), http.MethodGet, "/health", ""); status == http.StatusOK {
			return nil
		}
		select {
		case <-e.ended:
			return errors.New("etcd exited before it was ready")
		case <-ctx.Done():
			return fmt.Errorf("etcd was not ready after %s", startTimeout)
		case <-pulse:
		}
	}
}

// hasEnded is false where etcd runs inside the server, and so has no process.
func (e *etcdProcess) hasEnded() bool {
	select {
	case <-e.ended:
		return true
	default:
		return false
	}
}

// freeAddress returns a port on loopback that nothing listened on a moment ago.
func freeAddress() (*net.TCPAddr, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}
