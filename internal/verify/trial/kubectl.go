package trial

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

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
)

const kubectlPatience = 5 * time.Minute

// tryKubectl has the release's own kubectl create the CRDs once more. They exist, so a file
// that passes validation, whether kubectl or the server does it, ends in AlreadyExists.
func tryKubectl(ctx context.Context, s *session, all []installed) error {
	if s.Kubectl == "" || len(all) == 0 {
		return nil
	}
	// The server's folder is removed even when this process is killed.
	dir, err := os.MkdirTemp(filepath.Dir(s.Kubeconfig), "kubectl-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	files := make([]string, len(all))
	for at, d := range all {
		files[at] = d.Name() + ".yaml"
		if err := os.WriteFile(filepath.Join(dir, files[at]), manifest.WriteYAML([]*manifest.Object{d.Object}), 0o600); err != nil {
			return err
		}
	}
	together, err := kubectlCreate(ctx, s.Server, dir, files...)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(all, func(d installed) bool { return breaksOpenAPI(d.CRD, together) }); at >= 0 {
		s.results.add(cases.WithHint(refused(all[at].CRD, "", finding.KubectlRefused, "this release's kubectl cannot read the CRD's schema: ", complaint(together)),
			"While it is installed, kubectl can validate no file at all, so the other CRDs were not tried with it."))
		return nil
	}
	for at, d := range all {
		if alreadyExists(together, files[at]) {
			continue
		}
		// One bad file can hide the verdicts on the others, and their messages mix.
		alone, err := kubectlCreate(ctx, s.Server, dir, files[at])
		if err != nil {
			return err
		}
		if alreadyExists(alone, files[at]) {
			continue
		}
		if !strings.Contains(alone, files[at]) && !strings.Contains(alone, "SchemaError") {
			return fmt.Errorf("kubectl failed before it read %s: %s", d.Name(), cases.Shorten(alone))
		}
		s.results.add(refused(d.CRD, "", finding.KubectlRefused, "this release's kubectl refuses the CRD: ", complaint(alone)))
	}
	return nil
}

func kubectlCreate(ctx context.Context, s *Server, dir string, files ...string) (output string, err error) {
	err = client.Persist(ctx, func() error {
		output, err = runKubectl(ctx, s, dir, files)
		if err == nil && client.BlamesStorage(output) {
			return fmt.Errorf("%w: %s", client.ErrUnwell, cases.Shorten(complaint(output)))
		}
		return err
	})
	return output, err
}

func runKubectl(ctx context.Context, s *Server, dir string, files []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, kubectlPatience)
	defer cancel()
	args := []string{"--kubeconfig", s.Kubeconfig, "create", "--validate=true"}
	for _, file := range files {
		args = append(args, "--filename", file)
	}
	command := exec.CommandContext(ctx, s.Kubectl, args...)
	command.Dir = dir
	// Nothing of the user's may reach it: no kubeconfig, kuberc, plugin, proxy or cache.
	command.Env = []string{"HOME=" + dir, "USERPROFILE=" + dir, "GOGC=400"}
	output, err := command.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exit.Exited()) {
		return "", fmt.Errorf("run %s: %w", s.Kubectl, errors.Join(err, ctx.Err()))
	}
	return string(output), nil
}

// breaksOpenAPI reports whether kubectl's output blames this CRD's part of the server's OpenAPI document.
func breaksOpenAPI(d *cases.CRD, output string) bool {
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
