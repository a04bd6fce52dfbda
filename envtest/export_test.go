//go:build integration

package envtest

import (
	"context"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/crdpatch/crdpatch/internal/verify"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/internal/verify/trial"
	"github.com/crdpatch/crdpatch/report"
)

// Through returns the same server, with each request of a trial sent through wrap.
func (s *Server) Through(wrap transport.WrapperFunc) (*Server, error) {
	config := rest.CopyConfig(s.Config)
	config.Wrap(wrap)
	api, err := client.New(config, s.fixture.Minor)
	return &Server{fixture: &verify.Fixture{Server: &trial.Server{Server: s.fixture.Server.Server, Client: api}}}, err
}

// Apart returns the same server, with a conversion webhook of its own.
func (s *Server) Apart() *Server { return s.WithKubectl(s.Kubectl) }

// WithKubectl returns the same server, with another program as its kubectl.
func (s *Server) WithKubectl(path string) *Server {
	process := *s.fixture.Server.Server
	process.Kubectl = path
	return &Server{fixture: &verify.Fixture{Server: &trial.Server{Server: &process, Client: s.fixture.Client}}}
}

// TryGenerated is Try with cases made from the trial's originals.
func (s *Server) TryGenerated(ctx context.Context, t Trial) (report.Server, []report.Finding, error) {
	own := t.internal(ctx)
	own.Generate, own.SkipKubectl = true, true
	return s.fixture.Try(ctx, own)
}
