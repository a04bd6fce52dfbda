package trial

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/crdpatch/crdpatch/internal/certificate"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
)

// Server is a running API server, with the conversion webhook that its CRDs are pointed at.
type Server struct {
	*servers.Server
	Client *client.Client
	// WebhookCommand runs in WebhookDir once a trial has installed a CRD with a webhook. A manager may need its CRDs to start.
	WebhookCommand, WebhookDir string
	// webhook is nil until one runs.
	webhook *webhook
}

// webhook is where a server's CRDs send their conversions.
type webhook struct {
	address string
	// secret starts each path of a handler in this process, so that no other user of the machine can call it.
	secret   string
	caBundle []byte
	// ended returns an error once it is gone.
	ended func() error
	stop  func()
}

// webhookError is a fault of the user's program, of which the server's log says nothing.
type webhookError struct{ error }

// Start runs an empty server.
func Start(ctx context.Context, store *servers.Store, spec servers.Spec) (*Server, error) {
	process, err := store.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	api, err := client.New(process.Config, process.Minor)
	if err != nil {
		return nil, errors.Join(err, process.Stop())
	}
	return &Server{Server: process, Client: api}, nil
}

// Stop ends the server and its webhook. It may be called again.
func (s *Server) Stop() error {
	s.setWebhook(nil)
	return s.Server.Stop()
}

func (s *Server) setWebhook(next *webhook) {
	if s.webhook != nil {
		s.webhook.stop()
	}
	s.webhook = next
}

// ServeWebhook serves a conversion webhook on loopback until the server stops.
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
	secret := "/" + rand.Text()
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.StripPrefix(secret, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		// A panic goes to the API server, whose error then tells of it.
		defer func() {
			if cause := recover(); cause != nil {
				http.Error(w, fmt.Sprint("panic: ", cause), http.StatusInternalServerError)
			}
		}()
		handler.ServeHTTP(w, request)
	}))}
	go func() { _ = server.Serve(listener) }()
	s.setWebhook(&webhook{listener.Addr().String(), secret, cert, func() error { return nil }, func() { _ = server.Close() }})
	return nil
}

// startWebhook runs the command, if there is one and it does not run yet.
func (s *Server) startWebhook(ctx context.Context) error {
	if s.webhook != nil || s.WebhookCommand == "" {
		return nil
	}
	program, err := s.StartWebhook(ctx, s.WebhookCommand, s.WebhookDir)
	if err != nil {
		return webhookError{err}
	}
	s.setWebhook(&webhook{program.Address, "", program.CABundle, program.Ended, program.Stop})
	return nil
}

// conversionOf returns the CRD's spec.conversion, pointed at the webhook under its own path. With no webhook, conversion is off.
func (w *webhook) conversionOf(d crd.Definition) *manifest.Node {
	if w == nil {
		return manifest.NewMap().Set("strategy", manifest.NewString("None"))
	}
	own := d.Webhook().Get(d.WebhookClientKey())
	address := url.URL{Scheme: "https", Host: w.address, Path: own.Get("service", "path").Text()}
	if written, err := url.Parse(own.Get("url").Text()); err == nil && address.Path == "" {
		address.Path = written.Path
	}
	address.Path = w.secret + "/" + strings.TrimPrefix(address.Path, "/")
	pointed := crd.Of(d.Clone())
	pointed.Webhook().Set(d.WebhookClientKey(), manifest.NewMap().
		Set("url", manifest.NewString(address.String())).Set("caBundle", manifest.NewString(base64.StdEncoding.EncodeToString(w.caBundle))))
	return pointed.Spec("conversion")
}
