package crdpatch_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/report"
)

// newProject returns a folder with the files, by their slash-separated names.
func newProject(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// buildAndWrite fails the test on an error of either kind.
func buildAndWrite(t *testing.T, options crdpatch.Options) *crdpatch.Result {
	t.Helper()
	result, err := crdpatch.Build(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range result.Findings {
		if f.Severity == report.SeverityError {
			t.Fatalf("%s: %s: %s", f.CRD, f.Path, f.Message)
		}
	}
	if _, err := result.Write(t.Context(), &bytes.Buffer{}); err != nil {
		t.Fatal(err)
	}
	return result
}

// tryProgram returns a program's standard output. The program knows no cluster but one that its arguments name.
func tryProgram(t *testing.T, program string, args ...string) ([]byte, error) {
	t.Helper()
	home := t.TempDir()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "none"), "PATH=" + os.Getenv("PATH")}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %q: %w\n%s%s", program, args, err, out, &stderr)
	}
	return out, err
}

func runProgram(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	out, err := tryProgram(t, program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func helmProgram(t *testing.T) string {
	t.Helper()
	for _, name := range []string{absolute(t, "bin/helm"), "helm"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("helm is not installed; run `make tools`")
	return ""
}

func runHelm(t *testing.T, args ...string) []byte {
	t.Helper()
	return runProgram(t, helmProgram(t), args...)
}

func startServer(t *testing.T, version string) *servers.Server {
	t.Helper()
	server := servertest.Start(t, version)
	if server.Kubectl == "" {
		t.Fatalf("the server %s from %s came without kubectl", server.Version, server.Source)
	}
	return server
}

func runKubectl(t *testing.T, server *servers.Server, args ...string) []byte {
	t.Helper()
	return runProgram(t, server.Kubectl, append([]string{"--kubeconfig", server.Kubeconfig}, args...)...)
}

// awaitEstablished polls, because kubectl wait fails on a CRD that has no conditions yet.
func awaitEstablished(t *testing.T, server *servers.Server) {
	t.Helper()
	const states = `go-template={{range .items}}{{.metadata.name}}:{{range .status.conditions}}` +
		`{{if eq .type "Established"}}{{.status}}{{end}}{{end}} {{end}}`
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(time.Second) {
		out := string(runKubectl(t, server, "get", "crd", "-o", states))
		if crds := len(strings.Fields(out)); crds > 0 && crds == strings.Count(out, ":True") {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("not every CRD became Established: %s", out)
		}
	}
}
