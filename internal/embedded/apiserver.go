package embedded

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/url"

	"k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apiextensions-apiserver/pkg/cmd/server/options"
	generated "k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/apiserver/pkg/authentication/authenticatorfactory"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	generic "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	utilopenapi "k8s.io/apiserver/pkg/util/openapi"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch/internal/certificate"
)

const anyLoopbackPort = "127.0.0.1:0"

// newAPIServer takes the release's own defaults, less all that leans on a cluster:
// delegated authentication, admission, and priority and fairness.
func newAPIServer(etcd storagebackend.TransportConfig) (*generic.GenericAPIServer, error) {
	defaults := options.NewCustomResourceDefinitionsServerOptions(nil, nil)
	storage := defaults.RecommendedOptions.Etcd
	etcd.TracerProvider = storage.StorageConfig.Transport.TracerProvider
	storage.StorageConfig.Transport = etcd
	if err := defaults.Complete(); err != nil {
		return nil, err
	}

	config := generic.NewRecommendedConfig(apiserver.Codecs)
	if err := defaults.ServerRunOptions.ApplyTo(&config.Config); err != nil {
		return nil, err
	}
	if err := storage.ApplyTo(&config.Config); err != nil {
		return nil, err
	}
	if err := listen(&config.Config); err != nil {
		return nil, err
	}
	config.MergedResourceConfig = apiserver.DefaultAPIResourceConfigSource()
	config.EffectiveVersion = linkedVersion{config.EffectiveVersion}
	config.EnableProfiling = false

	// Server-side apply needs the models. Publishing them for each CRD costs much, and only kubectl reads them.
	definitions := utilopenapi.GetOpenAPIDefinitionsWithoutDisabledFeatures(generated.GetOpenAPIDefinitions)
	config.OpenAPIV3Config = generic.DefaultOpenAPIV3Config(definitions, openapi.NewDefinitionNamer(apiserver.Scheme, scheme.Scheme))
	config.SkipOpenAPIInstallation = true

	crds := apiserver.Config{GenericConfig: config, ExtraConfig: apiserver.ExtraConfig{
		CRDRESTOptionsGetter: options.NewCRDRESTOptionsGetter(*storage, config.ResourceTransformers, config.StorageObjectCountTracker),
		ServiceResolver:      noServices{},
		AuthResolverWrapper:  func(resolver webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver { return resolver },
	}}
	server, err := crds.Complete().New(generic.NewEmptyDelegate())
	if err != nil {
		return nil, err
	}
	return server.GenericAPIServer, nil
}

// listen admits one client: whoever holds the token with which the server calls itself.
func listen(config *generic.Config) error {
	cert, key, err := certificate.ForLoopback()
	if err != nil {
		return err
	}
	serving, err := dynamiccertificates.NewStaticCertKeyContent("serving", cert, key)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return err
	}
	config.SecureServing = &generic.SecureServingInfo{Listener: listener, Cert: serving, HTTP2MaxStreamsPerConnection: 1000}
	config.ExternalAddress = listener.Addr().String()
	config.LoopbackClientConfig = &rest.Config{
		Host:            "https://" + config.ExternalAddress,
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: cert},
		QPS:             -1,
	}
	config.Authentication.Authenticator = authenticatorfactory.NewFromTokens(nil, nil)
	config.Authorization.Authorizer = authorizerfactory.NewAlwaysAllowAuthorizer()
	return nil
}

// noServices fails a conversion webhook at once, where a resolver would look its name up in DNS.
type noServices struct{}

func (noServices) ResolveEndpoint(namespace, name string, _ int32) (*url.URL, error) {
	return nil, fmt.Errorf("the embedded server has no service %s/%s", namespace, name)
}
