package cluster

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// fakeCluster serves each context under its own path, as a gateway to several clusters does.
type fakeCluster struct {
	kubeconfig string
	mu         sync.Mutex
	requests   []string
}

func newCluster(t *testing.T, current string, serve http.HandlerFunc) *fakeCluster {
	c := &fakeCluster{kubeconfig: filepath.Join(t.TempDir(), "config")}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		c.requests = append(c.requests, r.Method+" "+r.URL.Path+" "+r.Header.Get("Authorization"))
		c.mu.Unlock()
		serve(w, r)
	}))
	t.Cleanup(server.Close)
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	text := fmt.Sprintf(`current-context: %[3]q
clusters:
- {name: a, cluster: {server: "%[1]s/a", certificate-authority-data: %[2]s}}
- {name: b, cluster: {server: "%[1]s/b", certificate-authority-data: %[2]s}}
users: [{name: me, user: {token: mine}}]
contexts:
- {name: dev, context: {cluster: a, user: me}}
- {name: prod, context: {cluster: b, user: me}}
- {name: stale, context: {cluster: gone, user: me}}
`, server.URL, ca, current)
	if err := os.WriteFile(c.kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *fakeCluster) asked() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.requests, "; ")
}

func answer(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, text) }
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestOnlyTheVersionOfTheChosenContextIsAsked(t *testing.T) {
	for _, c := range []struct {
		byVariable             bool
		chosen, used, requests string
	}{
		{true, "", "dev", "GET /a/version Bearer mine"},
		{false, "prod", "prod", "GET /b/version Bearer mine"},
	} {
		fake := newCluster(t, "dev", answer(`{"gitVersion": "v1.29.4-eks-1a2b"}`))
		kubeconfig := fake.kubeconfig
		if c.byVariable {
			t.Setenv("KUBECONFIG", kubeconfig)
			kubeconfig = ""
		}
		version, used, err := Version(t.Context(), kubeconfig, c.chosen)
		if err != nil || version != "v1.29.4-eks-1a2b" || used != c.used || fake.asked() != c.requests {
			t.Errorf("got %q, %q, %v after: %s", version, used, err, fake.asked())
		}
	}
}

func TestABadAnswerNamesTheContextAndIsNotFollowedUp(t *testing.T) {
	for want, serve := range map[string]http.HandlerFunc{
		"holds no Kubernetes version": answer("<html>"),
		"401 Unauthorized":            func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"302 Found":                   func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	} {
		fake := newCluster(t, "dev", serve)
		_, _, err := Version(t.Context(), fake.kubeconfig, "")
		wantError(t, err, want)
		wantError(t, err, `context "dev" at https://127.0.0.1:`)
		if fake.asked() != "GET /a/version Bearer mine" {
			t.Errorf("asked: %s", fake.asked())
		}
	}
}

func TestASilentClusterTimesOut(t *testing.T) {
	fake := newCluster(t, "dev", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, _, err := Version(ctx, fake.kubeconfig, "")
	wantError(t, err, "did not answer in time")
}

func TestAKubeconfigThatNamesNoClusterAsksNone(t *testing.T) {
	fake := newCluster(t, "", answer("{}"))
	absent := filepath.Join(t.TempDir(), "absent")
	t.Setenv("KUBECONFIG", absent)
	for want, call := range map[string][2]string{
		"no current context; pass --context with one of: dev, prod, stale": {fake.kubeconfig, ""},
		`has no context "prd"; it has: dev, prod, stale`:                   {fake.kubeconfig, "prd"},
		`context "stale" names no cluster`:                                 {fake.kubeconfig, "stale"},
		"cannot read the kubeconfig":                                       {absent, ""},
		"found no kubeconfig context in " + absent:                         {"", ""},
	} {
		_, _, err := Version(t.Context(), call[0], call[1])
		wantError(t, err, want)
	}
	if fake.asked() != "" {
		t.Errorf("asked: %s", fake.asked())
	}
}
