// Package cluster reads from the cluster that a user's kubeconfig names: its version, and lists of
// objects. It sends only GET, so a user who may get and list can run it.
//
// The cluster is chosen as kubectl chooses it: by --kubeconfig or KUBECONFIG, and by --context or the
// current context. Unlike kubectl, it never falls back to localhost or to a pod's own credentials,
// and it follows no redirect, so credentials go only to the address that the kubeconfig has.
//
//	c, err := cluster.Open("", "staging")
//	info, err := c.Version(ctx) // info.GitVersion is "v1.32.3"
//	err = c.List(ctx, "/apis/example.com/v1/widgets", readPages)
package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // oidc, and kubectl's advice for the providers that it removed
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Cluster is the cluster of one kubeconfig context. It is safe for concurrent use.
type Cluster struct {
	// Context is the name of that context.
	Context string

	client *http.Client
	base   *url.URL
	// loginTimeout leaves a person time for a browser and a second factor.
	loginTimeout, versionTimeout time.Duration
}

// Open reads the kubeconfig, and sends nothing yet. An empty kubeconfig or context is chosen as kubectl chooses it.
func Open(kubeconfig, contextName string) (*Cluster, error) {
	config, contextName, err := load(kubeconfig, contextName)
	if err != nil {
		return nil, err
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return loggedIn{next} })
	client, clientErr := rest.HTTPClientFor(config)
	base, _, urlErr := rest.DefaultServerUrlFor(config)
	if err := cmp.Or(clientErr, urlErr); err != nil {
		return nil, fmt.Errorf("cannot use the context %q: %w", contextName, err)
	}
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Cluster{Context: contextName, client: &direct, base: base, loginTimeout: 5 * time.Minute, versionTimeout: 10 * time.Second}, nil
}

// load reads the kubeconfig alone: it never falls back to a pod's credentials or to localhost.
func load(kubeconfig, contextName string) (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	rules.MigrationRules = nil
	rules.WarnIfAllMissing = false
	file, err := rules.Load()
	if err != nil {
		return nil, "", fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	where := cmp.Or(kubeconfig, strings.Join(rules.Precedence, ", "))
	known := strings.Join(slices.Sorted(maps.Keys(file.Contexts)), ", ")
	name := cmp.Or(contextName, file.CurrentContext)
	switch {
	case len(file.Contexts) == 0:
		return nil, "", fmt.Errorf("found no kubeconfig context in %s; pass --kubeconfig", where)
	case name == "":
		return nil, "", fmt.Errorf("%s has no current context; pass --context with one of: %s", where, known)
	case file.Contexts[name] == nil:
		return nil, "", fmt.Errorf("%s has no context %q; it has: %s", where, name, known)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", fmt.Errorf("%s: context %q names no cluster with a server", where, name)
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s: context %q: %w", where, name, err)
	}
	return config, name, nil
}

// Info is what a cluster says of its version.
type Info struct {
	GitVersion string
	// EmulationMinor and MinCompatibilityMinor are 0 where it names none.
	EmulationMinor, MinCompatibilityMinor int
}

// Version asks the cluster for its version.
func (c *Cluster) Version(ctx context.Context) (Info, error) {
	const mostBytes = 1 << 16
	var info struct{ GitVersion, EmulationMinor, MinCompatibilityMinor string }
	body, err := c.get(ctx, request{url: c.base.JoinPath("version"), timeout: c.versionTimeout, mostBytes: mostBytes})
	if err == nil && (json.Unmarshal(body, &info) != nil || info.GitVersion == "") {
		err = errors.New("its answer holds no Kubernetes version")
	}
	if err != nil {
		return Info{}, fmt.Errorf("cannot read the version of context %q at %s: %w", c.Context, c.base.Redacted(), err)
	}
	return Info{info.GitVersion, minor(info.EmulationMinor), minor(info.MinCompatibilityMinor)}, nil
}

// minor reads "33", or a provider's "33+". It is 0 for any other text.
func minor(text string) int {
	number, _ := strconv.Atoi(strings.TrimSuffix(text, "+"))
	return number
}
