package servers

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// goModule builds a release's CRD server, and etcd, with the go command, which checks their sums.
type goModule struct {
	wholeList
	progress func(string)
}

const (
	crdServerModule   = "k8s.io/apiextensions-apiserver"
	etcdModule        = "go.etcd.io/etcd/server/v3"
	etcdModuleVersion = "v3.7.0"
	moduleListTimeout = 20 * time.Second
)

// goCommand builds for this machine, whatever workspace, vendoring or platform the user has set.
func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := command(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GO111MODULE=on", "GOWORK=off", "GOFLAGS=-mod=mod -buildvcs=false",
		"GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH, "GOTMPDIR="+dir)
	return cmd
}

func (goModule) releases(ctx context.Context) ([]Spec, error) {
	ctx, cancel := context.WithTimeout(ctx, moduleListTimeout)
	defer cancel()
	dir, err := os.MkdirTemp("", "crdpatch-list-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// A module of its own keeps the go command out of any that lies above the folder.
	if _, err := outputOf(goCommand(ctx, dir, "mod", "init", "list")); err != nil {
		return nil, err
	}
	output, err := outputOf(goCommand(ctx, dir, "list", "-m", "-versions", crdServerModule))
	if err != nil {
		return nil, err
	}
	var releases []Spec
	for _, version := range strings.Fields(string(output)) {
		if release, ok := moduleRelease(version); ok && release.Minor.Server().BuildsFromModule {
			releases = append(releases, release)
		}
	}
	return releases, nil
}

// moduleRelease reads v0.28.6, the module of Kubernetes 1.28.6.
func moduleRelease(version string) (Spec, bool) {
	rest, ok := strings.CutPrefix(version, "v0.")
	if !ok {
		return Spec{}, false
	}
	return parseRelease("1." + rest)
}

func (g goModule) fetch(ctx context.Context, release Spec, dir, scratch string) error {
	g.progress(fmt.Sprintf("Compiling %s %s, which takes minutes the first time", crdServer, release))
	version := fmt.Sprintf("v0.%d.%d", release.Minor, release.Patch)
	stamp := "-X k8s.io/component-base/version.gitVersion=v" + release.String()
	if err := buildModule(ctx, scratch, crdServerModule, version, stamp, program(dir, crdServer)); err != nil {
		return err
	}
	g.progress("Compiling etcd " + etcdModuleVersion)
	return buildModule(ctx, scratch, etcdModule, etcdModuleVersion, "", program(dir, etcd))
}

// buildModule does the work of `go install`, which refuses these modules for their replace lines.
func buildModule(ctx context.Context, scratch, module, version, stamp, output string) error {
	dir, err := os.MkdirTemp(scratch, "module-")
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"mod", "init", "server"},
		{"mod", "edit", "-require", module + "@" + version},
		{"build", "-ldflags", "-s -w " + stamp, "-o", output, module},
	} {
		if _, err := outputOf(goCommand(ctx, dir, args...)); err != nil {
			return explainOldGo(err)
		}
	}
	return nil
}

// needsNewerGo is how the go command refuses a module when it may not switch to another toolchain.
var needsNewerGo = regexp.MustCompile(`requires go ?>= ?([\w.]+) \(running go ([\w.]+)`)

func explainOldGo(err error) error {
	if match := needsNewerGo.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("this server needs Go %s, and yours is %s; set GOTOOLCHAIN=go%[1]s or a later one, which Go then fetches", match[1], match[2])
	}
	return err
}

// builtRelease reads from a binary which release's module it was built from.
// Older CRD servers leave their /version empty, whatever the linker stamps.
func builtRelease(binary string) (Spec, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return Spec{}, err
	}
	for _, module := range append(info.Deps, &info.Main) {
		if release, ok := moduleRelease(module.Version); ok && module.Path == crdServerModule {
			return release, nil
		}
	}
	return Spec{}, fmt.Errorf("%s was not built from a release of %s", binary, crdServerModule)
}
