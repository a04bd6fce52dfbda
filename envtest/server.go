// Package envtest tries CRDs on real Kubernetes API servers.
//
// Setup gives a Ginkgo suite or a plain Go test a server of one release, with the CRDs lowered for it and installed:
//
//	server := envtest.Setup(t, "1.25", crdpatch.Options{Inputs: []string{"../config/crd/bases"}})
//	server.RunTests(t, "suites") // or make a client from server.Config
//
// Verify is `crdpatch verify`, and Server.Try runs the same checks on objects in memory.
// Servers listen on loopback, and no kubeconfig or variable points them elsewhere.
package envtest

import (
	"context"
	"net/http"
	"os/exec"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verify"
	"github.com/crdpatch/crdpatch/internal/verify/trial"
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

	fixture *verify.Fixture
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
	if err == nil {
		t.Cleanup(func() { _ = server.Stop() })
		err = server.Install(t.Context(), build)
	}
	if err != nil {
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
	s, err := trial.Start(ctx, store, spec)
	if err != nil {
		return nil, err
	}
	return &Server{s.ClientConfig, s.Version, s.Source, s.Kubeconfig, s.Kubectl, &verify.Fixture{Server: s}}, nil
}

// installedCommand runs the embedded server of a crdpatch in PATH: no library links that server.
func installedCommand() []string {
	path, err := exec.LookPath("crdpatch")
	if err != nil {
		return nil
	}
	return []string{path, "embedded"}
}

// Stop ends the server and removes its files. It may be called again.
func (s *Server) Stop() error { return s.fixture.Stop() }

// Install builds CRDs, and returns once they are served. Of a target's variants it takes the
// one for this server; with no target, it lowers them for this server's release. Conversion
// webhooks are turned off, unless ServeWebhook serves one.
func (s *Server) Install(ctx context.Context, build crdpatch.Options) error {
	return s.fixture.Install(ctx, pipeline.Options(build))
}

// ServeWebhook serves a conversion webhook on loopback until the server stops. Later calls
// of Install and Try point each CRD that has a webhook there, and Try tests its conversions.
func (s *Server) ServeWebhook(handler http.Handler) error { return s.fixture.ServeWebhook(handler) }

// ConversionHandler returns controller-runtime's conversion webhook for the Hub and Convertible types of a scheme.
func ConversionHandler(scheme *runtime.Scheme) http.Handler {
	return conversion.NewWebhookHandler(scheme, conversion.NewRegistry())
}
