//go:build unix && integration

package servers

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
)

// ownTempDir gives servers a temporary folder with an awkward name, and fails if anything is left there.
func ownTempDir(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's a $dir=1")
	must(t, os.Mkdir(dir, 0o755))
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		if left := names(dir); left != "" {
			t.Errorf("left behind: %s", left)
		}
	})
}

// folderWith makes a user's folder of servers: a real etcd, and a script as kube-apiserver.
func folderWith(t *testing.T, name, script string) *Store {
	genuine := realServer(t, "1.34")
	options := emptyMachine(t)
	options.Folders = []string{t.TempDir()}
	dir := filepath.Join(options.Folders[0], name)
	writeFile(t, program(dir, kubeAPIServer), "#!/bin/sh\nreal="+quote(genuine.apiServer())+"\n"+script)
	must(t, os.Symlink(program(genuine.Dir, etcd), program(dir, etcd)))
	ownTempDir(t)
	return open(t, options)
}

func TestOldAndNewServersStartWhateverTheEnvironmentSays(t *testing.T) {
	versions := []string{"1.9.8", "1.15", "1.21", "1.34"}
	for _, version := range versions {
		realServer(t, version)
	}
	var touched atomic.Int32
	cluster := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { touched.Add(1) }))
	defer cluster.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, writeKubeconfig(kubeconfig, &rest.Config{Host: cluster.URL}))
	host, port, _ := strings.Cut(cluster.Listener.Addr().String(), ":")
	for name, value := range map[string]string{
		"USE_EXISTING_CLUSTER": "true", "KUBECONFIG": kubeconfig, "KUBERNETES_MASTER": cluster.URL,
		"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port,
		"KUBEBUILDER_ASSETS": "/absent", "TEST_ASSET_KUBE_APISERVER": "/absent", "TEST_ASSET_ETCD": "/absent",
		"KUBEBUILDER_CONTROLPLANE_START_TIMEOUT": "1ns", "ETCD_DATA_DIR": "/absent", "ETCD_DISCOVERY": cluster.URL,
	} {
		t.Setenv(name, value)
	}
	store := open(t, machineOptions())
	ownTempDir(t)

	for _, version := range append(versions, "embedded") {
		server := start(t, store, version)
		wanted := spec(t, version)
		if server.Minor != wanted.Minor || !strings.HasPrefix(server.Version, wanted.Minor.String()+".") {
			t.Errorf("asked for %s, got %+v", version, server)
		}
		if !strings.HasPrefix(server.Config.Host, "https://127.0.0.1:") || server.HasNamespaces == wanted.Embedded {
			t.Errorf("%s: got %+v", version, server)
		}
		if !wanted.Embedded {
			kubectl := exec.Command(server.Kubectl, "--kubeconfig", server.Kubeconfig, "get", "--raw", "/api/v1/namespaces/default")
			kubectl.Env = []string{"HOME=" + filepath.Dir(server.Kubeconfig)}
			if output, err := kubectl.CombinedOutput(); err != nil || !strings.Contains(string(output), `"Active"`) {
				t.Errorf("%s: kubectl: %v\n%s", version, err, output)
			}
		}
		must(t, server.Stop())
		if _, _, err := server.Request(t.Context(), http.MethodGet, "/version", ""); err == nil {
			t.Errorf("%s answers after Stop", version)
		}
	}
	if touched.Load() > 0 {
		t.Error("the user's cluster was asked")
	}
}

func TestRolesCountWhenRBACIsAskedFor(t *testing.T) {
	options := machineOptions()
	options.RBAC = true
	server := start(t, open(t, options), "1.34")
	server.Config.Impersonate.UserName = "visitor"
	// A default role lets anyone discover the API, and no more.
	for path, want := range map[string]int{"/apis": http.StatusOK, "/api/v1/secrets": http.StatusForbidden} {
		if status, _, err := server.Request(t.Context(), http.MethodGet, path, ""); status != want {
			t.Errorf("%s: got %d, %v", path, status, err)
		}
	}
}

func TestAMislabelledServerDoesNotStandIn(t *testing.T) {
	_, err := folderWith(t, "1.33.0", `exec "$real" "$@"`).Start(t.Context(), Minor(33))
	wantError[*StartError](t, err, `reports version "1.34.`, "cannot stand in for 1.33")
}

func TestAFolderWithoutAVersionInItsNameIsAsked(t *testing.T) {
	installed, err := folderWith(t, "bin", `exec "$real" "$@"`).Install(t.Context(), Minor(34))
	must(t, err)
	if installed.Source != SourceFolder || filepath.Base(installed.Dir) != "bin" {
		t.Errorf("got %+v", installed)
	}
}

func TestAFailureToStartCarriesTheEndOfTheLog(t *testing.T) {
	store := folderWith(t, "1.34.0", `exec "$real" --no-such-flag`)
	_, err := store.Start(t.Context(), Minor(34))
	wantError[*StartError](t, err, "server 1.34 (folder) did not start: kube-apiserver exited", "unknown flag: --no-such-flag")

	broken := program(filepath.Join(store.folders[0], "1.34.0"), etcd)
	must(t, os.Remove(broken))
	writeFile(t, broken, "#!/bin/sh\necho no space left; exit 1")
	_, err = store.Start(t.Context(), Minor(34))
	wantError[*StartError](t, err, "etcd exited", "no space left")

	store.embeddedCommand = []string{"/bin/sh", "-c", "echo out of memory >&2"}
	_, err = store.Start(t.Context(), Embedded())
	wantError[*StartError](t, err, "it exited before it was ready", "out of memory")
}

func TestAFullDiskIsNamedInPlaceOfThePanicThatItCauses(t *testing.T) {
	store := folderWith(t, "1.34.0", "echo 'panic: write wal: no space left on device'; echo 'goroutine 1 [running]:'; exit 2")
	_, err := store.Start(t.Context(), Minor(34))
	if wantError[*StartError](t, err, "there is no space left in "+os.TempDir(), "TMPDIR"); strings.Contains(err.Error(), "goroutine") {
		t.Errorf("the panic shows: %v", err)
	}
}

func TestATakenPortIsTriedAgain(t *testing.T) {
	count := filepath.Join(t.TempDir(), "count")
	store := folderWith(t, "1.34.0", "printf x >>"+quote(count)+"; echo bind: address already in use")
	_, err := store.Start(t.Context(), Minor(34))
	wantError[*StartError](t, err, "address already in use")
	if tries, _ := os.ReadFile(count); len(tries) != portAttempts {
		t.Errorf("tried %d times", len(tries))
	}
}

func TestAStartThatHangsEndsWithItsContext(t *testing.T) {
	// The server meets us at a pipe, so it is surely running when the context ends.
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, exec.Command("mkfifo", pipe).Run())
	hang := "echo >" + quote(pipe) + "; exec /bin/sleep 600"
	store := folderWith(t, "1.34.0", hang)
	store.embeddedCommand = []string{"/bin/sh", "-c", hang}
	for _, spec := range []Spec{Minor(34), Embedded()} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, _ = os.ReadFile(pipe)
			cancel()
		}()
		if _, err := store.Start(ctx, spec); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}

func TestAServerOutlivesTheContextOfItsStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server, err := open(t, machineOptions()).Start(ctx, Embedded())
	cancel()
	must(t, err)
	defer func() { must(t, server.Stop()) }()
	if status, _, err := server.Request(t.Context(), http.MethodGet, "/healthz", ""); status != http.StatusOK {
		t.Errorf("got %d, %v", status, err)
	}
}

func TestALibraryHasNoEmbeddedServer(t *testing.T) {
	_, err := open(t, emptyMachine(t)).Start(t.Context(), Embedded())
	wantError[*UnavailableError](t, err, "only the crdpatch command has it")
}

func TestADownloadedServerRuns(t *testing.T) {
	genuine := realServer(t, "1.34")
	files := map[string]string{}
	for _, name := range []string{kubeAPIServer, etcd} {
		content, err := os.ReadFile(program(genuine.Dir, name))
		must(t, err)
		files["controller-tools/envtest/"+name] = string(content)
	}
	m := newMirror(t)
	m.publishEnvtest(genuine.Release.String(), tarball(t, files))
	server := start(t, open(t, m.options(t)), "1.34")
	if server.Source != SourceDownload || server.Version != genuine.Release.String() || server.Kubectl != "" {
		t.Errorf("got %+v", server)
	}
}
