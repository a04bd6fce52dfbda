package envtest

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/crdpatch/crdpatch/envtest/internal/client"
)

// Through returns the same server, with each request of a trial sent through wrap.
func (s *Server) Through(wrap transport.WrapperFunc) (*Server, error) {
	config := rest.CopyConfig(s.Config)
	config.Wrap(wrap)
	wrapped := *s
	var err error
	wrapped.client, err = client.New(config, s.minor)
	return &wrapped, err
}
