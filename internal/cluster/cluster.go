// Package cluster reads from the cluster that a user's kubeconfig names, and never writes to it.
//
// The cluster is chosen as kubectl chooses it: by --kubeconfig or KUBECONFIG, and by --context or the
// current context. Unlike kubectl, it never falls back to localhost or to a pod's own credentials,
// and it follows no redirect, so credentials go only to the address that the kubeconfig has.
//
//	info, contextName, err := cluster.Version(ctx, "", "staging") // info.GitVersion is "v1.32.3"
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
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // oidc, and kubectl's advice for the providers that it removed
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	answerTimeout = 10 * time.Second
	// loginTimeout leaves a person time for a browser and a second factor.
	loginTimeout = 5 * time.Minute
	answerSize   = 1 << 16
)

// Info is what a cluster says of its version.
type Info struct {
	GitVersion string
	// EmulationMinor and MinCompatibilityMinor are 0 where it names none.
	EmulationMinor, MinCompatibilityMinor int
}

// Version asks the cluster of a kubeconfig context, and also returns that context's name.
// An empty kubeconfig or context is chosen as kubectl chooses it.
func Version(ctx context.Context, kubeconfig, contextName string) (info Info, usedContext string, err error) {
	config, usedContext, err := load(kubeconfig, contextName)
	if err != nil {
		return Info{}, "", err
	}
	info, err = askWithin(ctx, config, loginTimeout, answerTimeout)
	if err != nil {
		return Info{}, usedContext, fmt.Errorf("cannot read the version of context %q at %s: %w", usedContext, config.Host, err)
	}
	return info, usedContext, nil
}

// askWithin times the login and the cluster apart, so that neither is blamed for the other.
func askWithin(ctx context.Context, config *rest.Config, login, answer time.Duration) (Info, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	slowLogin := time.AfterFunc(login, func() { cancel(fmt.Errorf("the kubeconfig's login did not finish in %s", login)) })
	defer slowLogin.Stop()
	silence := time.AfterFunc(login+answer, func() { cancel(context.DeadlineExceeded) })
	defer silence.Stop()
	// client-go wraps its credentials around this, so a request that gets here has them.
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			slowLogin.Stop()
			silence.Reset(answer)
			response, err := next.RoundTrip(request)
			if err == nil && response.StatusCode == http.StatusUnauthorized {
				// A credential plugin would log in again, for a next request that never comes.
				return nil, errors.Join(fmt.Errorf("it answered %s", response.Status), response.Body.Close())
			}
			return response, err
		})
	})
	// A credential plugin does not watch the context, so the wait for it is bounded here.
	answers := make(chan Info, 1)
	go func() {
		if info, err := ask(ctx, config); err != nil {
			cancel(err)
		} else {
			answers <- info
		}
	}()
	select {
	case info := <-answers:
		return info, nil
	case <-ctx.Done():
	}
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return Info{}, errors.New("it did not answer in time")
	}
	return Info{}, context.Cause(ctx)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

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

func ask(ctx context.Context, config *rest.Config) (Info, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return Info{}, err
	}
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return Info{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base.JoinPath("version").String(), nil)
	if err != nil {
		return Info{}, err
	}
	response, err := direct.Do(request)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		return Info{}, withAddress.Err
	} else if err != nil {
		return Info{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return Info{}, fmt.Errorf("it answered %s", response.Status)
	}
	var info struct{ GitVersion, EmulationMinor, MinCompatibilityMinor string }
	if err := json.NewDecoder(io.LimitReader(response.Body, answerSize)).Decode(&info); err != nil || info.GitVersion == "" {
		return Info{}, errors.New("its answer holds no Kubernetes version")
	}
	return Info{info.GitVersion, minor(info.EmulationMinor), minor(info.MinCompatibilityMinor)}, nil
}

// minor reads "33", or a provider's "33+". It is 0 for any other text.
func minor(text string) int {
	number, _ := strconv.Atoi(strings.TrimSuffix(text, "+"))
	return number
}
