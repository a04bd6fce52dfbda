// Package projecttest lets a test act as a user: it lays out a project, builds it, and runs Helm or kubectl on the result.
//
//	dir := projecttest.New(t, map[string]string{"crdpatch.yaml": "inputs: [crd.yaml]", "crd.yaml": text})
//	result := projecttest.Build(t, crdpatch.Options{Dir: dir})
package projecttest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/report"
)

// New returns a folder with the files, by their slash-separated names.
func New(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Build builds and writes. An error fails the test, and so does a finding that is one.
func Build(t testing.TB, options crdpatch.Options) *crdpatch.Result {
	t.Helper()
	result, err := crdpatch.Build(t.Context(), options)
	if err == nil {
		_, err = result.Write(t.Context(), io.Discard)
	}
	if err != nil {
		t.Fatal(err)
	}
	if report.Failed(result.Findings) {
		t.Fatalf("the build failed: %+v", result.Findings)
	}
	return result
}

// Try returns a program's standard output. The program knows no cluster but one that its arguments name.
func Try(t testing.TB, program string, args ...string) ([]byte, error) {
	home := t.TempDir()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "none"), "PATH=" + os.Getenv("PATH")}, &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %q: %w\n%s%s", program, args, err, out, &stderr)
	}
	return out, err
}

// Run is Try for a program that must succeed.
func Run(t testing.TB, program string, args ...string) []byte {
	t.Helper()
	out, err := Try(t, program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// Kubectl runs the kubectl of the server's own release.
func Kubectl(t testing.TB, server *servers.Server, args ...string) []byte {
	t.Helper()
	return Run(t, server.Kubectl, append([]string{"--kubeconfig", server.Kubeconfig}, args...)...)
}

// AwaitEstablished returns once each CRD is. It polls, because kubectl wait fails on a CRD that has no conditions yet.
func AwaitEstablished(t testing.TB, server *servers.Server) {
	t.Helper()
	const states = `go-template={{range .items}}{{.metadata.name}}:{{range .status.conditions}}` +
		`{{if eq .type "Established"}}{{.status}}{{end}}{{end}} {{end}}`
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(time.Second) {
		out := string(Kubectl(t, server, "get", "crd", "-o", states))
		if crds := len(strings.Fields(out)); crds > 0 && crds == strings.Count(out, ":True") {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("not every CRD became Established: %s", out)
		}
	}
}
