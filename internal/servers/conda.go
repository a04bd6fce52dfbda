package servers

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// condaForge installs packages of the conda-forge channel with micromamba, which checks their sums.
type condaForge struct{ wholeList }

const (
	condaWhole  = "kubernetes"
	condaServer = "kubernetes-server"
	condaClient = "kubernetes-client"
	// The first etcd that can run without fsync.
	condaEtcd = "etcd>=3.4.10"
	// The first search fetches the channel's whole index.
	condaSearchTimeout = 2 * time.Minute
)

func micromamba(ctx context.Context, verb string, args ...string) *exec.Cmd {
	cmd := command(ctx, "micromamba", append([]string{verb, "--override-channels", "--channel", "conda-forge"}, args...)...)
	// The prefix is thrown away, and its files must outlive micromamba's own cache.
	cmd.Env = append(os.Environ(), "MAMBA_REGISTER_ENVS=false", "MAMBA_ALWAYS_SOFTLINK=false", "MAMBA_REMOTE_MAX_RETRIES=1")
	return cmd
}

func (condaForge) releases(ctx context.Context) ([]Spec, error) {
	ctx, cancel := context.WithTimeout(ctx, condaSearchTimeout)
	defer cancel()
	output, err := outputOf(micromamba(ctx, "search", "--json", condaWhole+"*"))
	if err != nil {
		return nil, err
	}
	var answer struct {
		Result struct {
			Packages []struct{ Name, Version string } `json:"pkgs"`
		}
	}
	if err := json.Unmarshal(output, &answer); err != nil {
		return nil, fmt.Errorf("cannot read micromamba's list of packages: %w", err)
	}
	has := map[string]bool{}
	for _, found := range answer.Result.Packages {
		has[found.Name+"=="+found.Version] = true
	}
	var releases []Spec
	for _, found := range answer.Result.Packages {
		release, ok := parseRelease(found.Version)
		if ok && !slices.ContainsFunc(condaPackages(release), func(name string) bool { return !has[name] }) {
			releases = append(releases, release)
		}
	}
	return releases, nil
}

func condaPackages(release Spec) []string {
	pin := "==" + release.String()
	if release.Minor.Server().OneCondaPackage {
		return []string{condaWhole + pin}
	}
	return []string{condaServer + pin, condaClient + pin}
}

func (condaForge) fetch(ctx context.Context, release Spec, dir, scratch string) error {
	prefix := filepath.Join(scratch, "env")
	args := append([]string{"--yes", "--quiet", "--no-deps", "--prefix", prefix, condaEtcd}, condaPackages(release)...)
	if _, err := outputOf(micromamba(ctx, "create", args...)); err != nil {
		return err
	}
	// In old packages two names lead to one program, which acts on the name that it was called by.
	for _, name := range []string{kubeAPIServer, kubectl, etcd} {
		file, err := filepath.EvalSymlinks(program(filepath.Join(prefix, "bin"), name))
		if err != nil {
			return fmt.Errorf("its packages lack %s: %w", name, err)
		}
		if err := linkOrCopy(file, program(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return writeProgram(to, file)
}
