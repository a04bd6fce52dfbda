package servers

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func wantServer(t *testing.T, installed Installation, version string) {
	t.Helper()
	content, err := os.ReadFile(installed.apiServer())
	must(t, err)
	if got := string(content); got != "kube-apiserver "+version || installed.Release.String() != version {
		t.Errorf("got %q as %s, want %s", got, installed.Release, version)
	}
	if got := names(installed.Dir); got != "etcd kube-apiserver kubectl" {
		t.Errorf("installed: %s", got)
	}
}

func TestAMinorDownloadsItsNewestFinalPatch(t *testing.T) {
	m := newMirror(t)
	for _, version := range []string{"1.29.4", "1.29.10", "1.29.11-rc.1", "1.30.0"} {
		m.publishEnvtest(version, envtestArchive(t, version))
	}
	options := m.options(t)
	var progress []string
	options.Progress = func(line string) { progress = append(progress, line) }
	store := open(t, options)
	for _, c := range [][2]string{{"1.29", "1.29.10"}, {"1.29.4", "1.29.4"}, {"1.29", "1.29.10"}} {
		installed, err := store.Install(t.Context(), spec(t, c[0]))
		must(t, err)
		wantServer(t, installed, c[1])
	}
	if got := names(store.cache); got != "1.29.10-download 1.29.4-download" {
		t.Errorf("the cache holds: %s", got)
	}
	if hasOwnDownloads {
		if !strings.HasPrefix(progress[0], "Taking server 1.29.10, since 1.29.15 cannot be had: ") {
			t.Errorf("it does not say why it took an early patch: %q", progress)
		}
		progress = progress[1:]
	}
	if len(progress) != 4 || progress[0] != "Installing server 1.29.10 from download" {
		t.Errorf("progress: %q", progress)
	}
}

func TestABadDownloadIsRefusedAndLeavesNothing(t *testing.T) {
	archive := envtestArchive(t, "1.29.4")
	for name, c := range map[string]struct {
		serve http.HandlerFunc
		want  string
	}{
		"corrupt": {func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(envtestArchive(t, "1.29.5")) }, "corrupt: its SHA-512 checksum"},
		"missing": {http.NotFound, "not found"},
		"failing": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, "502 Bad Gateway"},
		"cut off": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "99999")
			_, _ = w.Write(archive[:100])
		}, "unexpected EOF"},
		"stalled": {func(w http.ResponseWriter, r *http.Request) {
			_, _ = w.Write(archive[:100])
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}, "no answer in time"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMirror(t)
			m.handle(m.publishEnvtest("1.29.4", archive), c.serve)
			store := open(t, m.options(t))
			if name == "stalled" {
				_, _ = store.Available(t.Context())
				store.catalogs[0].source.(*downloads).web.stall = 50 * time.Millisecond
			}
			_, err := store.Install(t.Context(), spec(t, "1.29"))
			wantError[*UnavailableError](t, err, "download: "+m.URL, c.want)
			if got := names(store.cache); got != "" {
				t.Errorf("the cache holds: %s", got)
			}
		})
	}
}

func TestAnArchiveWithoutEtcdIsRefused(t *testing.T) {
	m := newMirror(t)
	m.publishEnvtest("1.29.4", tarball(t, map[string]string{kubeAPIServer: "alone"}))
	_, err := open(t, m.options(t)).Install(t.Context(), spec(t, "1.29"))
	wantError[*UnavailableError](t, err, "lacks kube-apiserver or etcd")
}

func TestAPageThatIsNoIndexIsNamed(t *testing.T) {
	m := newMirror(t)
	m.publish(envtest.DefaultBinaryAssetsIndexURL, []byte("<html>Sign in</html>"))
	_, err := open(t, m.options(t)).Install(t.Context(), spec(t, "1.29"))
	wantError[*UnavailableError](t, err, "envtest-releases.yaml is not an index")
}

func TestAMirrorsPasswordIsSentAndNotShown(t *testing.T) {
	m := newMirror(t)
	m.handle(envtest.DefaultBinaryAssetsIndexURL, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "sesame" {
			w.WriteHeader(http.StatusTeapot)
		}
	})
	options := m.options(t)
	options.Mirror = strings.Replace(m.URL, "://", "://user:sesame@", 1)
	_, err := open(t, options).Install(t.Context(), spec(t, "1.29"))
	wantError[*UnavailableError](t, err, "418")
	if strings.Contains(err.Error(), "sesame") {
		t.Errorf("the password shows: %v", err)
	}
}
