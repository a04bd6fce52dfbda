//go:build unix

package release

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/crdpatch/crdpatch"

func repository(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// tool finds a program that the Makefile installs.
func tool(t *testing.T, name string) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(repository(t), "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed; run `make bin/%s`", name, name)
	return ""
}

// try runs a program with more variables, and returns its output and exit code.
func try(t *testing.T, dir string, env []string, program string, args ...string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// run is try for a program that must succeed.
func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	out, code := try(t, dir, env, program, args...)
	if code != 0 {
		t.Fatalf("%s %v exited %d:\n%s", program, args, code, out)
	}
	return out
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	mode := os.FileMode(0o666)
	if strings.HasPrefix(text, "#!") {
		mode = 0o777
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), mode)); err != nil {
		t.Fatal(err)
	}
}

// installWithAction runs the Action's install step against a folder of releases, as a Linux
// runner would. It returns the folder that the step put on the PATH.
func installWithAction(t *testing.T, releases string, env ...string) (folder, output string, code int) {
	t.Helper()
	temp := t.TempDir()
	pathFile := filepath.Join(temp, "path")
	write(t, pathFile, "")
	env = append([]string{
		"RUNNER_OS=Linux", "RUNNER_ARCH=X64", "RUNNER_TEMP=" + temp, "GITHUB_PATH=" + pathFile,
		"GITHUB_ACTION_PATH=" + repository(t), "CRDPATCH_RELEASES=file://" + releases, "VERSION=", "ACTION_REF=",
	}, env...)
	output, code = try(t, temp, env, "bash", filepath.Join(repository(t), ".github/action/install.sh"))
	return strings.TrimSpace(read(t, pathFile)), output, code
}
