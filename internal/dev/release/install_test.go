//go:build unix && release

package release

import (
	"archive/zip"
	"debug/buildinfo"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// clone copies what is committed, which is all that a release has.
func clone(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, nil, "git", "clone", "--quiet", repository(t), ".")
	run(t, dir, nil, "git", "checkout", "--quiet", "-B", "main")
	return dir
}

// emptyHome keeps only Go's own caches and settings: the example's imports must come from somewhere.
func emptyHome(t *testing.T) []string {
	t.Helper()
	env := []string{"HOME=" + t.TempDir(), "XDG_CACHE_HOME=", "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "CRDPATCH_SOURCES="}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOFLAGS", "GOTOOLCHAIN"} {
		env = append(env, name+"="+strings.TrimSpace(run(t, ".", nil, "go", "env", name)))
	}
	return env
}

// runMainJob generates, lowers and verifies a copy of the example, far from the checkout.
func runMainJob(t *testing.T, crdpatch string) {
	t.Helper()
	example, dir, env := filepath.Join(repository(t), "testdata", "example"), t.TempDir(), emptyHome(t)
	if err := errors.Join(os.CopyFS(dir, os.DirFS(example)), os.RemoveAll(filepath.Join(dir, "deploy"))); err != nil {
		t.Fatal(err)
	}
	run(t, dir, env, crdpatch, "build")
	for _, name := range []string{"deploy/crds-1.11-1.15.yaml", "deploy/crds-1.16+.yaml"} {
		if read(t, dir, name) != read(t, example, name) {
			t.Errorf("%s differs from the example's", name)
		}
	}
	output := run(t, dir, env, crdpatch, "verify")
	if !regexp.MustCompile(`passed +\S+ +embedded`).MatchString(output) {
		t.Errorf("the embedded server did not pass:\n%s", output)
	}
	t.Log(output)
}

func TestGoInstallFromAGitURLRunsTheMainJob(t *testing.T) {
	source, bin := clone(t), t.TempDir()
	commit := strings.TrimSpace(run(t, source, nil, "git", "rev-parse", "HEAD"))
	env := append(emptyHome(t), "GOBIN="+bin, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+source+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	run(t, t.TempDir(), env, "go", "install", module+"/cmd/crdpatch@"+commit)

	crdpatch := filepath.Join(bin, "crdpatch")
	if version := run(t, bin, env, crdpatch, "version"); !strings.HasPrefix(version, "crdpatch v") {
		t.Errorf("it does not know its version:\n%s", version)
	}
	runMainJob(t, crdpatch)
}

// One architecture stands for each system, since each compiles all of Kubernetes again.
func TestSnapshotArchive(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		t.Run(system, func(t *testing.T) {
			dist := snapshot(t, system+"_"+runtime.GOARCH)
			archives, _ := filepath.Glob(filepath.Join(dist, "crdpatch_*_"+system+"_"+runtime.GOARCH+".*"))
			if len(archives) != 1 {
				t.Fatalf("archives: %v", archives)
			}
			version := "v" + strings.Split(filepath.Base(archives[0]), "_")[1]
			crdpatch := unpack(t, system, dist, archives[0], version)
			requireBuiltFor(t, crdpatch, system)
			if system == runtime.GOOS {
				if got := run(t, dist, nil, crdpatch, "version"); !strings.HasPrefix(got, "crdpatch "+version+"\n") {
					t.Errorf("want %s, got:\n%s", version, got)
				}
				runMainJob(t, crdpatch)
			}
		})
	}
}

func snapshot(t *testing.T, target string) (dist string) {
	t.Helper()
	source := clone(t)
	config := read(t, source, ".goreleaser.yaml")
	if !strings.Contains(config, target) {
		t.Fatalf("releases have no %s", target)
	}
	narrowed := filepath.Join(t.TempDir(), "goreleaser.yaml")
	write(t, narrowed, regexp.MustCompile(`targets: \[.*\]`).ReplaceAllString(config, "targets: ["+target+"]"))
	run(t, source, nil, tool(t, "goreleaser"), "release", "--snapshot", "--timeout", "2h", "--config", narrowed)
	return filepath.Join(source, "dist")
}

// unpack takes the program out of its archive as the GitHub Action does, checksum and all.
func unpack(t *testing.T, system, dist, archive, version string) string {
	t.Helper()
	if system == "windows" {
		files, err := zip.OpenReader(archive)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		if err := errors.Join(os.CopyFS(dir, files), files.Close()); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, "crdpatch.exe")
	}
	releases := t.TempDir()
	if err := os.Symlink(dist, filepath.Join(releases, version)); err != nil {
		t.Fatal(err)
	}
	runner := map[string]string{"linux": "Linux", "darwin": "macOS", "amd64": "X64", "arm64": "ARM64"}
	folder, output, code := installWithAction(t, releases,
		"VERSION="+version, "RUNNER_OS="+runner[system], "RUNNER_ARCH="+runner[runtime.GOARCH])
	if code != 0 {
		t.Fatal(output)
	}
	return filepath.Join(folder, "crdpatch")
}

func requireBuiltFor(t *testing.T, program, system string) {
	t.Helper()
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(info.String(), "\tGOOS="+system+"\n") {
		t.Fatalf("%s is not built for %s:\n%s", program, system, info)
	}
}

func TestPreCommitHooksCatchAndMendStaleOutput(t *testing.T) {
	source, project, env := clone(t), t.TempDir(), emptyHome(t)
	commit := strings.TrimSpace(run(t, source, nil, "git", "rev-parse", "HEAD"))
	if err := os.CopyFS(project, os.DirFS(filepath.Join(source, "testdata", "example"))); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(project, ".pre-commit-config.yaml"),
		"repos: [{repo: '"+source+"', rev: '"+commit+"', hooks: [{id: crdpatch-current}, {id: crdpatch-build}]}]\n")
	types := filepath.Join(project, "api", "v1", "cache_types.go")
	write(t, types, strings.Replace(read(t, types), "memcached;valkey", "memcached;valkey;redis", 1))
	run(t, project, env, "git", "init", "--quiet")

	for _, step := range []struct {
		hook, says string
		code       int
	}{
		{"crdpatch-current", "- redis", 1},
		{"crdpatch-build", "files were modified by this hook", 1},
		{"crdpatch-current", "Passed", 0},
	} {
		run(t, project, env, "git", "add", ".")
		output, code := try(t, project, env, tool(t, "pre-commit"), "run", step.hook)
		if code != step.code || !strings.Contains(output, step.says) {
			t.Fatalf("%s: exit %d, want %d and %q in:\n%s", step.hook, code, step.code, step.says, output)
		}
	}
}
