package envtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
)

const kubectlPatience = 5 * time.Minute

// tryKubectl has the release's own kubectl create the CRDs once more. They exist, so a file
// that passes validation, whether kubectl or the server does it, ends in AlreadyExists.
func (r *run) tryKubectl(ctx context.Context, installed []installation) error {
	if r.SkipKubectl || r.server.Kubectl == "" || len(installed) == 0 {
		return nil
	}
	// The server's folder is removed even when this process is killed.
	dir, err := os.MkdirTemp(filepath.Dir(r.server.Kubeconfig), "kubectl-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	files := make([]string, len(installed))
	for at, d := range installed {
		files[at] = d.Name() + ".yaml"
		if err := os.WriteFile(filepath.Join(dir, files[at]), manifest.WriteYAML([]*manifest.Object{d.Object}), 0o600); err != nil {
			return err
		}
	}
	together, err := r.kubectlCreate(ctx, dir, files...)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(installed, func(d installation) bool { return d.breaksOpenAPI(together) }); at >= 0 {
		r.add(withHint(installed[at].failure(verifyrule.Kubectl, "this release's kubectl cannot read the CRD's schema: "+shorten(complaint(together))),
			"While it is installed, kubectl can validate no file at all, so the other CRDs were not tried with it."))
		return nil
	}
	for at, d := range installed {
		if alreadyExists(together, files[at]) {
			continue
		}
		// One bad file can hide the verdicts on the others, and their messages mix.
		alone, err := r.kubectlCreate(ctx, dir, files[at])
		if err != nil {
			return err
		}
		if alreadyExists(alone, files[at]) {
			continue
		}
		if !strings.Contains(alone, files[at]) && !strings.Contains(alone, "SchemaError") {
			return fmt.Errorf("kubectl failed before it read %s: %s", d.Name(), shorten(alone))
		}
		r.add(d.failure(verifyrule.Kubectl, "this release's kubectl refuses the CRD: "+shorten(complaint(alone))))
	}
	return nil
}

func (r *run) kubectlCreate(ctx context.Context, dir string, files ...string) (output string, err error) {
	err = client.Persist(ctx, func() error {
		if output, err = r.runKubectl(ctx, dir, files); err == nil && client.BlamesStorage(output) {
			return fmt.Errorf("%w: %s", client.ErrUnwell, shorten(complaint(output)))
		}
		return err
	})
	return output, err
}

func (r *run) runKubectl(ctx context.Context, dir string, files []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, kubectlPatience)
	defer cancel()
	args := []string{"--kubeconfig", r.server.Kubeconfig, "create", "--validate=true"}
	for _, file := range files {
		args = append(args, "--filename", file)
	}
	command := exec.CommandContext(ctx, r.server.Kubectl, args...)
	command.Dir = dir
	// Nothing of the user's may reach it: no kubeconfig, kuberc, plugin, proxy or cache.
	command.Env = []string{"HOME=" + dir, "USERPROFILE=" + dir, "GOGC=400"}
	output, err := command.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exit.Exited()) {
		return "", fmt.Errorf("run %s: %w", r.server.Kubectl, errors.Join(err, ctx.Err()))
	}
	return string(output), nil
}

// breaksOpenAPI reports whether kubectl's output blames this CRD's part of the server's OpenAPI document.
func (d *definition) breaksOpenAPI(output string) bool {
	labels := strings.Split(d.Group(), ".")
	slices.Reverse(labels)
	model := regexp.QuoteMeta("SchemaError("+strings.Join(labels, ".")+".") + `[^.]+\.` + regexp.QuoteMeta(d.ResourceKind()) + `\b`
	return regexp.MustCompile(model).MatchString(output)
}

func alreadyExists(output, file string) bool {
	return slices.ContainsFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.Contains(line, "(AlreadyExists)") && strings.Contains(line, `"`+file+`"`)
	})
}

// complaint is kubectl's output without its warnings, and without the advice to turn validation off.
func complaint(output string) string {
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(output), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "Warning: ")
	})
	text, _, _ := strings.Cut(strings.Join(lines, " "), "; if you choose to ignore these errors")
	if _, cause, ok := strings.Cut(text, "error validating data: "); ok {
		return cause
	}
	return text
}
