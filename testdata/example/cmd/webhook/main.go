// Webhook converts Caches between v1alpha1 and v1.
package main

import (
	"context"
	"flag"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	v1 "example.com/cache-operator/api/v1"
	"example.com/cache-operator/api/v1alpha1"
)

func main() {
	var options webhook.Options
	flag.StringVar(&options.Host, "host", "", "the address to listen on (default: all)")
	flag.IntVar(&options.Port, "port", 9443, "the port to listen on")
	flag.StringVar(&options.CertDir, "cert-dir", "", "the folder with tls.crt and tls.key")
	flag.Parse()
	ctrllog.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))

	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(schema.GroupVersion{Group: "cache.example.com", Version: "v1"}, &v1.Cache{})
	scheme.AddKnownTypes(schema.GroupVersion{Group: "cache.example.com", Version: "v1alpha1"}, &v1alpha1.Cache{})

	server := webhook.NewServer(options)
	server.Register("/convert", conversion.NewWebhookHandler(scheme, conversion.NewRegistry()))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := server.Start(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
