package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const stopTimeout = 30 * time.Second

// controlPlane runs etcd and an API server through envtest. It uses no envtest.Environment,
// which the user's variables could point at other binaries or at a live cluster.
type controlPlane struct {
	envtest.ControlPlane
	installed Installation
	rbac      bool
	flags     map[string]string
	dir       string
	leash     *leash
	etcdLog   logTail
}

func startControlPlane(ctx context.Context, installed Installation, rbac bool, flags map[string]string, log *logTail) (*Server, error) {
	dir, err := tempDir()
	if err != nil {
		return nil, err
	}
	leash, err := newLeash(dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	plane := &controlPlane{installed: installed, rbac: rbac, flags: flags, dir: dir, leash: leash}
	server := &Server{Kubeconfig: filepath.Join(dir, "kubeconfig"), log: log, etcdLog: &plane.etcdLog, stop: sync.OnceValue(plane.stop)}
	if path := program(installed.Dir, kubectl); isFile(path) {
		server.Kubectl = path
	}

	// envtest takes no context, but stops waiting for a process that has died.
	defer context.AfterFunc(ctx, leash.cut)()
	if server.Config, err = plane.start(log); err == nil {
		server.etcdAddress = plane.Etcd.URL.Host
		err = writeKubeconfig(server.Kubeconfig, server.Config)
	}
	if err != nil {
		_ = server.Stop()
		return nil, err
	}
	return server, nil
}

func tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "crdpatch-server-")
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

func (p *controlPlane) start(log *logTail) (*rest.Config, error) {
	if err := p.startEtcd(log); err != nil {
		return nil, startFailure(etcd, err)
	}
	if err := p.startAPIServer(log); err != nil {
		return nil, startFailure(filepath.Base(p.installed.apiServer()), err)
	}
	admin, err := p.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		return nil, err
	}
	return admin.Config(), nil
}

// startFailure rewords envtest's error for an early exit, which it calls a timeout.
func startFailure(name string, err error) error {
	if strings.Contains(err.Error(), "stopped unexpectedly") {
		return fmt.Errorf("%s exited before it was ready", name)
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (p *controlPlane) startEtcd(log *logTail) error {
	// envtest turns fsync off where etcd's own help names the flag.
	path, err := p.leash.tie(program(p.installed.Dir, etcd), nil)
	if err != nil {
		return err
	}
	p.Etcd = &envtest.Etcd{
		Path: path, DataDir: filepath.Join(p.dir, "data"),
		Out: &p.etcdLog, Err: &p.etcdLog, StartTimeout: startTimeout, StopTimeout: stopTimeout,
	}
	// Even a lone member waits out an election.
	p.Etcd.Configure().Set("heartbeat-interval", "5").Set("election-timeout", "25")
	if err = p.Etcd.Start(); err != nil {
		_, _ = log.Write([]byte(p.etcdLog.String()))
	}
	return err
}

func (p *controlPlane) startAPIServer(log *logTail) error {
	flags := []string{}
	if p.installed.whole() && p.installed.Release.Minor.Server().InsecurePort {
		flags = append(flags, "--insecure-port")
	}
	path, err := p.leash.tie(p.installed.apiServer(), flags)
	if err != nil {
		return err
	}
	p.APIServer = &envtest.APIServer{
		Path: path, CertDir: p.dir, EtcdURL: p.Etcd.URL,
		Out: log, Err: log, StartTimeout: startTimeout, StopTimeout: stopTimeout,
	}
	args := p.APIServer.Configure()
	// Without it, a machine that has no default route cannot start a server.
	args.Set("advertise-address", "127.0.0.1")
	configure := p.configureCRDServer
	if p.installed.whole() {
		configure = p.configureKubeAPIServer
	}
	if err := configure(args); err != nil {
		return err
	}
	return p.APIServer.Start()
}

// healthPolicy lets envtest ask whether the server is up; the administrator needs no policy.
// The mode AlwaysAllow would not do, since it turns anonymous requests off.
const healthPolicy = `{"apiVersion": "abac.authorization.kubernetes.io/v1beta1", "kind": "Policy", ` +
	`"spec": {"group": "system:unauthenticated", "nonResourcePath": "/healthz", "readonly": true}}`

func (p *controlPlane) configureKubeAPIServer(args *envtest.Arguments) error {
	args.Set("endpoint-reconciler-type", "none")
	// Filling a cache for each resource slows the start, and pays only with many clients.
	args.Set("watch-cache", "false")
	for name, value := range p.flags {
		args.Set(name, value)
	}
	traits := p.installed.Release.Minor.Server()
	if !traits.SignsTokens {
		args.Disable("service-account-issuer").Disable("service-account-signing-key-file")
	}
	if !traits.AdmissionSwitches {
		args.Disable("disable-admission-plugins")
	}
	if p.rbac {
		return nil
	}
	policy := filepath.Join(p.dir, "policy.jsonl")
	args.Set("authorization-mode", "ABAC").Set("authorization-policy-file", policy)
	return os.WriteFile(policy, []byte(healthPolicy), 0o600)
}

func (p *controlPlane) configureCRDServer(args *envtest.Arguments) error {
	for _, flag := range []string{
		"allow-privileged", "authorization-mode", "service-cluster-ip-range",
		"service-account-issuer", "service-account-key-file", "service-account-signing-key-file",
	} {
		args.Disable(flag)
	}
	// It insists on a cluster to rely on, and would take a pod's own. Our etcd answers it 404.
	noCluster := filepath.Join(p.dir, "no-cluster")
	args.Set("kubeconfig", noCluster).Set("authentication-kubeconfig", noCluster).Set("authorization-kubeconfig", noCluster)
	args.Enable("authentication-skip-lookup").Set("enable-priority-and-fairness", "false")
	args.Set("disable-admission-plugins", p.installed.Release.Minor.ClusterAdmissionPlugins()...)
	return writeKubeconfig(noCluster, &rest.Config{Host: p.Etcd.URL.String()})
}

// stop skips the graceful shutdown, which takes seconds to save what is about to be deleted.
func (p *controlPlane) stop() error {
	p.leash.cut()
	var failures []error
	note := func(err error) {
		// A process may end between envtest's look at it and its signal.
		if !errors.Is(err, syscall.ESRCH) && !errors.Is(err, syscall.EPERM) && !errors.Is(err, os.ErrProcessDone) {
			failures = append(failures, err)
		}
	}
	if p.APIServer != nil {
		note(p.APIServer.Stop())
	}
	if p.Etcd != nil {
		note(p.Etcd.Stop())
	}
	return errors.Join(append(failures, os.RemoveAll(p.dir))...)
}
