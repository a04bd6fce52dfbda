package envtest

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/crdpatch/crdpatch/internal/certificate"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// webhook is where a server's CRDs send their conversions.
type webhook struct {
	address  string
	caBundle []byte
	// ended returns an error once it is gone.
	ended func() error
	stop  func()
}

// ConversionHandler returns controller-runtime's conversion webhook for the Hub and Convertible types of a scheme.
func ConversionHandler(scheme *runtime.Scheme) http.Handler {
	return conversion.NewWebhookHandler(scheme, conversion.NewRegistry())
}

// ServeWebhook serves a conversion webhook on loopback until the server stops. Later calls
// of Install and Try point each CRD that has a webhook there, and Try tests its conversions.
func (s *Server) ServeWebhook(handler http.Handler) error {
	cert, key, err := certificate.ForLoopback()
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12})
	if err != nil {
		return err
	}
	server := &http.Server{Handler: recovering(handler), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	s.stopWebhook()
	s.webhook = &webhook{address: listener.Addr().String(), caBundle: cert, ended: func() error { return nil }, stop: func() { _ = server.Close() }}
	return nil
}

// recovering sends a panic to the API server, whose error then tells of it.
func recovering(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		defer func() {
			if cause := recover(); cause != nil {
				http.Error(w, fmt.Sprint("panic: ", cause), http.StatusInternalServerError)
			}
		}()
		handler.ServeHTTP(w, request)
	})
}

// startWebhook runs the command, if there is one and it does not run yet. A manager may need its CRDs installed first.
func (s *Server) startWebhook(ctx context.Context) error {
	if s.webhook != nil || s.webhookCommand == "" {
		return nil
	}
	program, err := s.process.StartWebhook(ctx, s.webhookCommand, s.webhookDir)
	if err != nil {
		return webhookError{err}
	}
	s.webhook = &webhook{address: program.Address, caBundle: program.CABundle, ended: program.Ended, stop: program.Stop}
	return nil
}

// webhookError is a fault of the user's program, of which the server's log says nothing.
type webhookError struct{ error }

func (s *Server) stopWebhook() {
	if s.webhook != nil {
		s.webhook.stop()
	}
}

// conversionOf returns the CRD's spec.conversion, pointed at the webhook under its own path.
func (w *webhook) conversionOf(d *definition) *manifest.Node {
	own := d.Webhook().Get(d.WebhookClientKey())
	address := url.URL{Scheme: "https", Host: w.address, Path: own.Get("service", "path").Text()}
	if written, err := url.Parse(own.Get("url").Text()); err == nil && address.Path == "" {
		address.Path = written.Path
	}
	pointed := crd.Of(d.Clone())
	pointed.Webhook().Set(d.WebhookClientKey(), manifest.NewMap().
		Set("url", manifest.NewString(address.String())).Set("caBundle", manifest.NewString(base64.StdEncoding.EncodeToString(w.caBundle))))
	return pointed.Spec("conversion")
}
