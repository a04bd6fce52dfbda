package servers

import (
	"context"
	"errors"
	"fmt"
	"net/url"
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

// controlPlane runs etcd, and an API server through envtest. It uses no envtest.Environment,
// which the user's variables could point at other binaries or at a live cluster.
type controlPlane struct {
	envtest.ControlPlane
	installed Installation
	rbac      bool
	flags     map[string]string
	dir       string
	leash     *leash
	etcd      etcdProcess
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
	server := &Server{Kubeconfig: filepath.Join(dir, "kubeconfig"), log: log, etcd: &plane.etcd, stop: sync.OnceValue(plane.stop)}
	if path := program(installed.Dir, kubectl); isFile(path) {
		server.Kubectl = path
	}

	// envtest takes no context, but stops waiting for a process that has died.
	defer context.AfterFunc(ctx, leash.cut)()
	if server.Config, err = plane.start(ctx, log); err != nil {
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

func (p *controlPlane) start(ctx context.Context, log *logTail) (*rest.Config, error) {
	if err := p.etcd.start(ctx, program(p.installed.Dir, etcd), p.dir, p.leash); err != nil {
		_, _ = log.Write([]byte(p.etcd.log.String()))
		return nil, err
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

func (p *controlPlane) startAPIServer(log *logTail) error {
	var flags []string
	if p.installed.whole() && p.installed.Release.Minor.Server().InsecurePort {
		flags = append(flags, "--insecure-port")
	}
	path, err := p.leash.tie(p.installed.apiServer(), flags)
	if err != nil {
		return err
	}
	p.APIServer = &envtest.APIServer{
		Path: path, CertDir: p.dir, EtcdURL: &url.URL{Scheme: "https", Host: p.etcd.address},
		Out: log, Err: log, StartTimeout: startTimeout, StopTimeout: stopTimeout,
	}
	args := p.APIServer.Configure()
	// Without it, a machine that has no default route cannot start a server.
	args.Set("advertise-address", "127.0.0.1")
	args.Set("etcd-cafile", p.etcd.files.Cert).Set("etcd-certfile", p.etcd.files.Cert).Set("etcd-keyfile", p.etcd.files.Key)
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
	return writeKubeconfig(noCluster, p.etcd.config())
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
	if p.etcd.child != nil {
		killUnleashed(p.etcd.child)
		<-p.etcd.ended
	}
	return errors.Join(append(failures, os.RemoveAll(p.dir))...)
}
