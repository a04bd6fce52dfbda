//go:build unix && integration

package release

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/servers"
)

const surfaceFile = "testdata/released/surface.txt"

// calls are run in turn, in a copy of testdata/released/project. Its crdpatch.yaml has each released key,
// and its suites are as the release wrote them.
func calls() []string {
	return []string{
		"build --check", "build", "build --check", "build --only old --target 1.11 --fail-on-loss", "build missing.yaml",
		"check", "check crds --target 1.24", "cost crds", "diff", "diff crds earlier --fail-on any",
		"verify --only new --coverage", "verify crds --no-config --server embedded --valid invalid",
		"explain", "explain int-or-string", "version", "servers list --installed", "servers matrix --only new",
		"init --config first.yaml",
	}
}

func TestTheCommandKeepsItsReleasedSurface(t *testing.T) {
	if *record != "" {
		write(t, surfaceFile, strings.Join(surfaceOf(t, *record), "\n")+"\n")
	}
	wantAll(t, surfaceFile, surfaceOf(t, repository(t)))
}

// surfaceOf builds a checkout's command, and returns a line for each fact that a script may rely on.
func surfaceOf(t *testing.T, checkout string) []string {
	t.Helper()
	program, project := filepath.Join(checkout, "bin", "crdpatch"), t.TempDir()
	// These are the flags of `make build`, so that Go links nothing where that has run.
	run(t, checkout, nil, "go", "build", "-ldflags=-s -w", "-o", program, "./cmd/crdpatch")
	if err := os.CopyFS(project, os.DirFS("testdata/released/project")); err != nil {
		t.Fatal(err)
	}
	mirror := httptest.NewServer(http.NotFoundHandler())
	defer mirror.Close()
	env := []string{"CRDPATCH_CACHE_DIR=" + releasedCache(t), "CRDPATCH_SOURCES=download", "CRDPATCH_MIRROR=" + mirror.URL}
	facts := flagsOf(t, program)
	for _, call := range calls() {
		stdout := filepath.Join(t.TempDir(), "stdout")
		_, code := try(t, project, env, "sh", "-c", fmt.Sprintf("%q %s --format json --report - >%q", program, call, stdout))
		var value any
		if err := json.Unmarshal([]byte(read(t, stdout)), &value); err != nil {
			t.Fatalf("%s printed no JSON: %v", call, err)
		}
		facts = append(facts, fmt.Sprintf("%s: exits %d", call, code))
		command, _, _ := strings.Cut(call, " ")
		facts = append(facts, fieldsOf(command+": JSON has ", value)...)
	}
	err := fs.WalkDir(os.DirFS(project), "dist", func(path string, _ fs.DirEntry, err error) error {
		facts = append(facts, "build: writes "+path)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return slices.Compact(slices.Sorted(slices.Values(facts)))
}

var (
	flagLine    = regexp.MustCompile(`(?m)^ +((?:-\w, )?--[\w-]+(?: \S+)?)  `)
	commandLine = regexp.MustCompile(`(?m)^([a-z]+)\t`)
)

// flagsOf returns each flag of a command and of those below it, with its short form and its argument.
func flagsOf(t *testing.T, program string, command ...string) (facts []string) {
	t.Helper()
	for _, match := range flagLine.FindAllStringSubmatch(run(t, "", nil, program, append(command, "--help")...), -1) {
		facts = append(facts, strings.Join(append([]string{"crdpatch"}, command...), " ")+": takes "+match[1])
	}
	if len(command) == 0 || command[len(command)-1] == "servers" {
		for _, match := range commandLine.FindAllStringSubmatch(run(t, "", nil, program, slices.Concat([]string{"__complete"}, command, []string{""})...), -1) {
			facts = append(facts, flagsOf(t, program, append(slices.Clip(command), match[1])...)...)
		}
	}
	return facts
}

// fieldsOf returns the path and the type of each field, and the name of each rule that explain lists.
func fieldsOf(path string, value any) (facts []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			// A key with a dot is data: the name of a CRD or of a release.
			if !strings.Contains(key, ".") {
				facts = append(facts, fieldsOf(path+"."+key, inner)...)
			}
		}
	case []any:
		for _, item := range value {
			facts = append(facts, fieldsOf(path+"[]", item)...)
		}
	default:
		if strings.HasSuffix(path, ".rules[].name") {
			return []string{fmt.Sprint("explain: knows the rule ", value)}
		}
		facts = []string{fmt.Sprintf("%s, a %T", path, value)}
	}
	return facts
}

// releasedCache lays a server out as the released command installs one. With no source to get
// another from, the calls of verify show that it is still found.
func releasedCache(t *testing.T) string {
	t.Helper()
	store, err := servers.Open(servers.Options{})
	if err != nil {
		t.Fatal(err)
	}
	spec, _ := servers.ParseSpec("1.34")
	installed, err := store.Install(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	cache := t.TempDir()
	folder := filepath.Join(cache, "servers", "v1", runtime.GOOS+"-"+runtime.GOARCH, installed.Release.String()+"-"+installed.Source)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"kube-apiserver", "etcd", "kubectl"} {
		if err := os.Symlink(filepath.Join(installed.Dir, name), filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	return cache
}
