package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/crdpatch/crdpatch/internal/cli"
)

const repository = "../.."

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"crdpatch": main, "crdpatch-lite": cli.Lite, "relabel": relabel})
}

// TestScript runs the scripts that need no server and no tool.
func TestScript(t *testing.T) { runScripts(t, "testdata/script") }

// runScripts runs each .txtar file of a folder. testdata/script/README.md lists what a script can use.
func runScripts(t *testing.T, folder string) {
	inherited := inheritedEnvironment(t)
	testscript.Run(t, testscript.Params{
		Dir:                filepath.Join(repository, folder),
		UpdateScripts:      os.Getenv("UPDATE_SCRIPTS") != "",
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, inherited...)
			home := filepath.Join(env.WorkDir, ".home")
			env.Setenv("HOME", home)
			return os.Mkdir(home, 0o777)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   scriptExits,
			"finding": scriptFinding,
			"json":    scriptJSON,
			"cpdir":   scriptCopyFolder,
		},
	})
}

// inheritedEnvironment lets scripts share the caches and tools of the machine, and nothing else.
func inheritedEnvironment(t *testing.T) []string {
	t.Helper()
	root, err := filepath.Abs(repository)
	if err != nil {
		t.Fatal(err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	// testscript has put its crdpatch first in PATH, and there it must stay.
	own, rest, _ := strings.Cut(os.Getenv("PATH"), string(os.PathListSeparator))
	vars := []string{
		"REPO=" + root,
		"XDG_CACHE_HOME=" + cache,
		"CRDPATCH_CACHE_DIR=" + filepath.Join(cache, "crdpatch"),
		"PATH=" + strings.Join([]string{own, filepath.Join(root, "bin"), rest}, string(os.PathListSeparator)),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	if _, err := exec.LookPath("micromamba"); err == nil {
		vars = append(vars, "CRDPATCH_SOURCES=conda-forge,go-module") // as in the Makefile; the caller's own comes later, and wins
	}
	if home, err := os.UserHomeDir(); err == nil {
		if rc := filepath.Join(home, ".condarc"); exists(rc) {
			vars = append(vars, "CONDARC="+rc)
		}
	}
	out, err := exec.CommandContext(t.Context(), "go", "env", "-json",
		"GOCACHE", "GOMODCACHE", "GOPATH", "GOPROXY", "GOSUMDB", "GONOSUMDB", "GOFLAGS", "GOTOOLCHAIN", "CGO_ENABLED").Output()
	if err != nil {
		t.Fatalf("go env: %v", err)
	}
	var goEnv map[string]string
	if err := json.Unmarshal(out, &goEnv); err != nil {
		t.Fatal(err)
	}
	for name, value := range goEnv {
		vars = append(vars, name+"="+value)
	}
	prefixes := []string{"CRDPATCH_", "MAMBA", "CONDA", "SSL_CERT_", "HTTP_PROXY=", "HTTPS_PROXY=", "NO_PROXY="}
	for _, pair := range os.Environ() {
		if slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(strings.ToUpper(pair), p) }) {
			vars = append(vars, pair)
		}
	}
	return vars
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func scriptExits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
	// A Go panic exits 2 as well.
	if stderr := ts.ReadFile("stderr"); strings.Contains(stderr, "\ngoroutine ") || strings.Contains(stderr, "internal error:") {
		ts.Fatalf("the program crashed")
	}
}

func scriptJSON(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: json FILE")
	}
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &value))
}

func scriptFinding(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: finding FILE KEY=VALUE...")
	}
	var parsed struct{ Findings []map[string]any }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &parsed))
	found := slices.ContainsFunc(parsed.Findings, func(finding map[string]any) bool {
		return !slices.ContainsFunc(args[1:], func(pair string) bool {
			key, want, _ := strings.Cut(pair, "=")
			return fmt.Sprint(finding[key]) != want
		})
	})
	if found == negated {
		ts.Fatalf("a finding with %v: found is %t", args[1:], found)
	}
}

func scriptCopyFolder(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: cpdir FROM TO")
	}
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
}
