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

func versionOf(ctx context.Context, kubeconfig, contextName string) (info Info, usedContext string, err error) {
	c, err := Open(kubeconfig, contextName)
	if err != nil {
		return Info{}, "", err
	}
	info, err = c.Version(ctx)
	return info, c.Context, err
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
		version, used, err := versionOf(t.Context(), kubeconfig, c.chosen)
		if err != nil || version != (Info{GitVersion: "v1.29.4-eks-1a2b"}) || used != c.used || fake.asked() != c.requests {
			t.Errorf("got %v, %q, %v after: %s", version, used, err, fake.asked())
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
		_, _, err := versionOf(t.Context(), fake.kubeconfig, "")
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
	_, _, err := versionOf(ctx, fake.kubeconfig, "")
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
		_, _, err := versionOf(t.Context(), call[0], call[1])
		wantError(t, err, want)
	}
	if fake.asked() != "" {
		t.Errorf("asked: %s", fake.asked())
	}
}

// logInAs gives the kubeconfig's user other credentials.
func (c *fakeCluster) logInAs(t *testing.T, user string) {
	t.Helper()
	text, err := os.ReadFile(c.kubeconfig)
	if err == nil {
		err = os.WriteFile(c.kubeconfig, []byte(strings.Replace(string(text), "{token: mine}", user, 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnOIDCTokenIsSentAndRenewed(t *testing.T) {
	token := func(expiry int64) string {
		return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, expiry)) + ".c2ln"
	}
	fresh := token(time.Now().Add(time.Hour).Unix())
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"token_endpoint": "http://%s/token", "access_token": "a", "refresh_token": "next", "id_token": %q}`, r.Host, fresh)
	}))
	defer issuer.Close()
	for _, held := range []string{fresh, token(1)} {
		fake := newCluster(t, "dev", answer(`{"gitVersion": "v1.30.1"}`))
		fake.logInAs(t, fmt.Sprintf("{auth-provider: {name: oidc, config: {client-id: me, idp-issuer-url: %q, id-token: %s, refresh-token: first}}}", issuer.URL, held))
		if _, _, err := versionOf(t.Context(), fake.kubeconfig, ""); err != nil || fake.asked() != "GET /a/version Bearer "+fresh {
			t.Errorf("got %v after: %s", err, fake.asked())
		}
		// An issuer may take each refresh token only once, so kubectl needs the next.
		if text, _ := os.ReadFile(fake.kubeconfig); strings.Contains(string(text), "refresh-token: next") == (held == fresh) {
			t.Errorf("the kubeconfig is now:\n%s", text)
		}
	}
}

func TestALoginHasItsOwnTime(t *testing.T) {
	const credential = `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "slow"}}`
	for _, c := range []struct {
		login, answer time.Duration
		want          string
	}{
		{time.Millisecond, time.Minute, "login did not finish"},
		{time.Minute, 2 * time.Second, ""},
	} {
		fake := newCluster(t, "dev", answer(`{"gitVersion": "v1.30.1"}`))
		fake.logInAs(t, fmt.Sprintf("{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: sh, args: [-c, %q]}}",
			"sleep 2.2; echo '"+credential+"'"))
		opened, err := Open(fake.kubeconfig, "")
		if err != nil {
			t.Fatal(err)
		}
		opened.loginTimeout, opened.versionTimeout = c.login, c.answer
		if _, err := opened.Version(t.Context()); c.want != "" {
			wantError(t, err, c.want)
		} else if err != nil || fake.asked() != "GET /a/version Bearer slow" {
			t.Errorf("got %v after: %s", err, fake.asked())
		}
	}
}
