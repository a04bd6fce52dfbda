// Package envtest tries CRDs on real Kubernetes API servers.
//
// Setup gives a Ginkgo suite or a plain Go test a server of one release, with the CRDs lowered
// for it and installed. Verify is `crdpatch verify`. Server.Try runs the same checks on objects
// in memory. Servers listen on loopback, and no kubeconfig or variable points them elsewhere.
package envtest

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/report"
)

// Server is a running API server with its own etcd.
type Server struct {
	// Config reaches the server as an administrator, with no rate limit.
	Config *rest.Config
	// Version is what the server reported, such as 1.25.3, and Source where it came from.
	Version, Source string
	// Kubeconfig is a file that names this server alone.
	Kubeconfig string
	// Kubectl is the release's kubectl, or "" where the source has none.
	Kubectl string

	minor         compat.Version
	hasNamespaces bool
	client        *client.Client
	process       *servers.Server
	// installed are the variants that Install has put there.
	installed *variantList
	// webhook is nil until one runs.
	webhook                    *webhook
	webhookCommand, webhookDir string
}

// variantList is linked, so that Server stays comparable.
type variantList struct {
	variant variant
	earlier *variantList
}

// variants returns this one and all before it, the latest first.
func (l *variantList) variants() (all []variant) {
	for ; l != nil; l = l.earlier {
		all = append(all, l.variant)
	}
	return all
}

// T is the part of *testing.T and GinkgoT() that Setup uses.
type T interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// Setup starts a server and installs the CRDs that build describes, or fails the test.
// The server stops when the test ends; from a BeforeAll, when its container does.
func Setup(t T, version string, build crdpatch.Options) *Server {
	t.Helper()
	server, err := Start(t.Context(), version)
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	if err := server.Install(t.Context(), build); err != nil {
		t.Fatalf("%v", err)
	}
	return server
}

// Start runs an empty server, and installs its binaries on first use. The version is a minor,
// a release, or "embedded", which needs the crdpatch command in PATH. The context bounds the
// start alone: the server runs until Stop, or until this process ends.
func Start(ctx context.Context, version string) (*Server, error) {
	spec, err := servers.ParseSpec(version)
	if err != nil {
		return nil, err
	}
	store, err := servers.Open(servers.Options{EmbeddedCommand: installedCommand(), RBAC: true})
	if err != nil {
		return nil, err
	}
	return start(ctx, store, spec)
}

// installedCommand runs the embedded server of a crdpatch in PATH: no library links that server.
func installedCommand() []string {
	path, err := exec.LookPath("crdpatch")
	if err != nil {
		return nil
	}
	return []string{path, "embedded"}
}

func start(ctx context.Context, store *servers.Store, spec servers.Spec) (*Server, error) {
	process, err := store.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	api, err := client.New(process.Config, process.Minor)
	if err != nil {
		return nil, errors.Join(err, process.Stop())
	}
	return &Server{
		Config: process.Config, Version: process.Version, Source: process.Source, Kubeconfig: process.Kubeconfig, Kubectl: process.Kubectl,
		minor: process.Minor, hasNamespaces: process.HasNamespaces, client: api, process: process,
	}, nil
}

// Stop ends the server and removes its files. It may be called again.
func (s *Server) Stop() error {
	s.stopWebhook()
	return s.process.Stop()
}

// Install builds CRDs, and returns once they are served. Of a target's variants it takes the
// one for this server; with no target, it lowers them for this server's release. Conversion
// webhooks are turned off, unless ServeWebhook serves one.
func (s *Server) Install(ctx context.Context, build crdpatch.Options) error {
	build.KeepOriginals = true
	variant, err := s.variantOf(ctx, build)
	if err != nil {
		return err
	}
	r := s.newRun(Trial{CRDs: variant.Objects})
	r.isSetup = true
	installed, err := r.install(ctx, r.crds, r.add)
	if err != nil {
		return err
	}
	if report.Failed(r.findings) {
		return fmt.Errorf("the CRDs do not install on Kubernetes %s:\n%w", s.Version, failures(r.findings))
	}
	err = each(ctx, installed, func(ctx context.Context, d installation) error {
		if d.HasWebhook() {
			if err := r.rearrange(ctx, d.definition, arrangement{storage: d.Storage(), hook: s.webhook}, false); err != nil {
				return err
			}
		}
		for _, version := range d.Served() {
			if err := s.client.AwaitDiscovery(ctx, d.Group()+"/"+version, d.Plural()); err != nil {
				return err
			}
		}
		_, err := s.client.Age(ctx, d.Object)
		return err
	})
	if err != nil {
		return err
	}
	s.installed = &variantList{variant, s.installed}
	return s.client.Settle(ctx)
}

func (s *Server) variantOf(ctx context.Context, build crdpatch.Options) (variant, error) {
	rebuild := replayable(build)
	variants, built, err := buildVariants(ctx, rebuild())
	if err != nil {
		return variant{}, err
	}
	if err := errors.Join(built.Refused, failures(built.Findings)); err != nil {
		return variant{}, err
	}
	var targets []string
	for _, v := range variants {
		if v.Target.IsZero() && !build.AsIs && len(build.Targets) == 0 {
			build = rebuild()
			build.Targets = []string{s.minor.String()}
			if v.output != "" {
				build.Only = []string{v.output}
			}
			return s.variantOf(ctx, build)
		}
		if v.suits(s.minor) {
			return v, nil
		}
		targets = append(targets, v.Target.String())
	}
	return variant{}, fmt.Errorf("the server %s lies outside the target %s", s.Version, strings.Join(targets, ", "))
}

// failures turns the error findings into a Go error.
func failures(findings []report.Finding) error {
	var errs []error
	for _, f := range findings {
		if f.Severity == report.SeverityError {
			errs = append(errs, &report.InputError{File: f.File, Line: f.Line, Message: f.CRD + ": " + f.Message, Hint: f.Hint})
		}
	}
	return errors.Join(errs...)
}
