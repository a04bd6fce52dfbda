// Package cluster asks a user's cluster for its version, and for nothing else.
package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	timeout    = 10 * time.Second
	answerSize = 1 << 16
)

// Version returns the gitVersion of a kubeconfig context's cluster, and that context's name.
// An empty kubeconfig or context is chosen as kubectl chooses it.
func Version(ctx context.Context, kubeconfig, contextName string) (gitVersion, usedContext string, err error) {
	config, usedContext, err := load(kubeconfig, contextName)
	if err != nil {
		return "", "", err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// A credential plugin does not watch the context, so the wait for it is bounded here.
	type answer struct {
		version string
		err     error
	}
	answers := make(chan answer, 1)
	go func() {
		version, err := ask(ctx, config)
		answers <- answer{version, err}
	}()
	var got answer
	select {
	case got = <-answers:
	case <-ctx.Done():
		got.err = ctx.Err()
	}
	if errors.Is(got.err, context.DeadlineExceeded) {
		got.err = errors.New("it did not answer in time")
	}
	if got.err != nil {
		return "", usedContext, fmt.Errorf("cannot read the version of context %q at %s: %w", usedContext, config.Host, got.err)
	}
	return got.version, usedContext, nil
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
		return nil, "", fmt.Errorf("found no kubeconfig context in %s; pass --kubeconfig, or name a version as the target", where)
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

func ask(ctx context.Context, config *rest.Config) (string, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", err
	}
	once := *client
	once.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base.JoinPath("version").String(), nil)
	if err != nil {
		return "", err
	}
	response, err := once.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("it answered %s", response.Status)
	}
	var info struct {
		GitVersion string `json:"gitVersion"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, answerSize)).Decode(&info); err != nil || info.GitVersion == "" {
		return "", errors.New("its answer holds no Kubernetes version")
	}
	return info.GitVersion, nil
}
