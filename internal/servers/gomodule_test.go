//go:build integration

package servers

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// moduleProxy points the go command at a folder of small stand-ins, since a real build takes minutes.
// The last version of the CRD server is whole, and those before it do not compile.
func moduleProxy(t *testing.T, versions ...string) {
	program, err := os.ReadFile("testdata/module/main.go")
	must(t, err)
	proxy := t.TempDir()
	publishModule(t, proxy, etcdModule, etcdModuleVersion, program)
	for _, version := range versions[:len(versions)-1] {
		publishModule(t, proxy, crdServerModule, version, []byte("package main\n\nfunc main() { absent() }\n"))
	}
	publishModule(t, proxy, crdServerModule, versions[len(versions)-1], program)
	writeFile(t, filepath.Join(proxy, crdServerModule, "@v", "list"), strings.Join(versions, "\n"))

	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(proxy))
	t.Setenv("GONOPROXY", "none")
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Cleanup(func() { must(t, exec.Command("go", "clean", "-modcache").Run()) }) // its files are read-only
}

func publishModule(t *testing.T, proxy, module, version string, program []byte) {
	// Like the real ones, it has a replace line.
	goMod := "module " + module + "\n\ngo 1.21\n\nreplace k8s.io/api => ../api\n"
	if strings.HasPrefix(version, "v0.99.") {
		goMod = strings.Replace(goMod, "go 1.21", "go 1.99.0", 1)
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, content := range map[string][]byte{"go.mod": []byte(goMod), "main.go": program} {
		file, err := archive.Create(module + "@" + version + "/" + name)
		must(t, err)
		_, err = file.Write(content)
		must(t, err)
	}
	must(t, archive.Close())
	base := filepath.Join(proxy, module, "@v", version)
	writeFile(t, base+".zip", data.String())
	writeFile(t, base+".mod", goMod)
	writeFile(t, base+".info", fmt.Sprintf(`{"Version":%q}`, version))
}

func TestAServerIsBuiltFromItsModuleAndProvedByIt(t *testing.T) {
	moduleProxy(t, "v0.20.1", "v0.27.6", "v0.28.2", "v0.28.11-rc.0", "v0.28.10")
	// The user's settings for their own project must not reach the build.
	t.Setenv("GOOS", "plan9")
	t.Setenv("GOFLAGS", "-mod=vendor")
	t.Setenv("GOWORK", filepath.Join(t.TempDir(), "go.work"))
	store := open(t, emptyMachine(t, SourceGoModule))

	server := start(t, store, "1.28")
	if server.Version != "1.28.10" || server.Source != SourceGoModule || server.HasNamespaces || server.Kubectl != "" {
		t.Errorf("got %+v", server)
	}

	_, err := store.Start(t.Context(), Minor(27))
	wantError[*UnavailableError](t, err, "go-module: go build", "undefined: absent")
	_, err = store.Start(t.Context(), Minor(20))
	wantError[*UnavailableError](t, err, "go-module: has no 1.20")

	must(t, os.Rename(filepath.Join(store.cache, "1.28.10-go-module"), filepath.Join(store.cache, "1.26.9-go-module")))
	_, err = store.Start(t.Context(), Minor(26))
	wantError[*StartError](t, err, `reports version "1.28.10", and cannot stand in for 1.26`)
}

func TestAGoThatIsTooOldForAServerIsNamedWithItsRemedy(t *testing.T) {
	moduleProxy(t, "v0.99.0")
	t.Setenv("GOTOOLCHAIN", "local")
	_, err := open(t, emptyMachine(t, SourceGoModule)).Install(t.Context(), Minor(99))
	wantError[*UnavailableError](t, err, "needs Go 1.99.0, and yours is 1.", "set GOTOOLCHAIN=go1.99.0")
}

func TestNothingIsCompiledForAServerThatMustBePrebuilt(t *testing.T) {
	moduleProxy(t, "v0.28.6")
	store := open(t, emptyMachine(t, SourceGoModule))
	if store.InstallPrebuilt(t.Context(), Minor(28)) || len(store.Installed(t.Context())) > 0 {
		t.Error("it was installed")
	}
}

func TestASilentSourceIsAskedOnceAndPassedOver(t *testing.T) {
	moduleProxy(t, "v0.28.6")
	m := newMirror(t)
	m.handle(envtest.DefaultBinaryAssetsIndexURL, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	store := open(t, m.options(t, SourceGoModule))
	store.catalogs[0].source.(*downloads).web.answer = 200 * time.Millisecond

	installed, err := store.Install(t.Context(), Minor(28))
	must(t, err)
	if installed.Source != SourceGoModule {
		t.Errorf("got %+v", installed)
	}
	_, err = store.Install(t.Context(), Minor(30))
	wantError[*UnavailableError](t, err, "the nearest that can be had is 1.28", "no answer in time", "go-module: has no 1.30")
	if got := m.requests(envtest.DefaultBinaryAssetsIndexURL); got > 1 {
		t.Errorf("asked %d times", got)
	}
}
