package servers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch/compat"
)

// startTimeout allows for a machine that starts many servers at once.
const startTimeout = 3 * time.Minute

// Server is a running API server with its own etcd.
type Server struct {
	// Config reaches it as an administrator, with no rate limit.
	Config *rest.Config
	// ClientConfig is Config for the user's own clients, which also ask which API groups there are. Kubeconfig holds it too.
	ClientConfig *rest.Config
	// Version is what it reported, without the leading v.
	Version string
	// GoVersion is that of the compiler that built it, such as go1.16.3.
	GoVersion string
	Source    string
	Minor     compat.Version
	// Kubectl is the path of its release's kubectl, and empty where the source has none.
	Kubectl string
	// Kubeconfig is the path of a file that names this server alone. It lies in a folder that
	// Stop removes, which is also the place for kubectl's cache.
	Kubeconfig string
	// HasNamespaces is false for a server of CRDs alone, where any namespace may be used at once.
	// Otherwise "default" exists, and others must be created.
	HasNamespaces bool

	// etcd is zero where it runs inside the server.
	etcd *etcdProcess
	log  *logTail
	stop func() error
}

// Stop kills the server, waits for it and removes its files. It may be called again.
func (s *Server) Stop() error { return s.stop() }

// Log returns the end of what the server has printed.
func (s *Server) Log() string { return s.log.String() }

// prepare proves that the server is the one asked for, and readies it for objects.
func (s *Server) prepare(ctx context.Context, spec Spec, installed Installation) error {
	s.Source, s.Minor, s.HasNamespaces = installed.Source, spec.Minor, installed.whole()
	s.Config.QPS = -1

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var err error
	if s.Version, err = s.version(ctx, installed); err != nil {
		return err
	}
	if !spec.isReportedAs(s.Version) {
		return fmt.Errorf("%s reports version %q, and cannot stand in for %s", cmp.Or(installed.Dir, "it"), s.Version, spec)
	}
	s.ClientConfig = s.Config
	if !installed.whole() {
		if err := s.serveDiscovery(); err != nil {
			return err
		}
	}
	if err := writeKubeconfig(s.Kubeconfig, s.ClientConfig); err != nil || !s.HasNamespaces {
		return err
	}
	// The server makes this namespace too, but in its own time.
	status, answer, err := s.Request(ctx, http.MethodPost, "/api/v1/namespaces", `{"metadata":{"name":"default"}}`)
	if err == nil && status != http.StatusCreated && status != http.StatusConflict {
		err = fmt.Errorf("it refused the default namespace: %s", answer)
	}
	return err
}

func (s *Server) version(ctx context.Context, installed Installation) (string, error) {
	status, answer, err := s.Request(ctx, http.MethodGet, "/version", "")
	if err != nil {
		return "", err
	}
	var info struct{ GitVersion, GoVersion string }
	if status != http.StatusOK || json.Unmarshal(answer, &info) != nil {
		return "", fmt.Errorf("it answered /version with status %d: %s", status, answer)
	}
	s.GoVersion = info.GoVersion
	if info.GitVersion == "" && installed.Source == SourceGoModule {
		built, err := builtRelease(installed.apiServer())
		return built.String(), err
	}
	return strings.TrimPrefix(info.GitVersion, "v"), nil
}

// Request sends a body of YAML, which may be JSON, as an administrator.
func (s *Server) Request(ctx context.Context, method, path, body string) (status int, answer []byte, err error) {
	return request(ctx, s.Config, method, path, body)
}

func request(ctx context.Context, config *rest.Config, method, path, body string) (status int, answer []byte, err error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(config.Host, "/")+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	// /version refuses a request that names YAML.
	if body != "" {
		request.Header.Set("Content-Type", "application/yaml")
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}
