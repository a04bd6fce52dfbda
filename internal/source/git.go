package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const gitPrefix = "git:"

// revision reads git:REF:PATH. It copies the files to a folder of its own, and leaves the repository as it is.
func (r reader) revision(ctx context.Context, input string) ([]*manifest.Object, error) {
	fail := func(message, hint string) error {
		return &report.InputError{File: input, Message: message, Hint: hint}
	}
	ref, given, hasPath := strings.Cut(strings.TrimPrefix(input, gitPrefix), ":")
	if ref == "" || !hasPath {
		return nil, fail("a git input has the form git:REF:PATH", "For example: git:v1.2.0:config/crd/bases")
	}
	if strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "^") {
		return nil, fail(fmt.Sprintf("%q is not a git ref: none starts with %q", ref, ref[:1]), "")
	}
	location, err := git(ctx, r.Dir, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return nil, fail(err.Error(), "")
	}
	top, prefix, _ := strings.Cut(strings.TrimSuffix(location, "\n"), "\n")
	id, err := git(ctx, top, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{tree}")
	if err != nil {
		// A pull request's checkout has its base branch only as the remote's.
		id, err = git(ctx, top, "rev-parse", "--verify", "--quiet", "--end-of-options", "refs/remotes/origin/"+ref+"^{tree}")
	}
	if err != nil {
		return nil, fail(fmt.Sprintf("the repository has no ref %q", ref), "A shallow clone may lack it: try `git fetch --tags`, or `fetch-depth: 0` in a GitHub workflow.")
	}
	files, err := listTree(ctx, top, strings.TrimSpace(id))
	if err != nil {
		return nil, fail(err.Error(), "")
	}
	within := files.locate(top, prefix, given)
	if !filepath.IsLocal(within) {
		return nil, fail("the path is outside the repository", "")
	}
	if !files.has(within) {
		return nil, fail(fmt.Sprintf("%s has no file or folder %s", ref, within), "")
	}

	temporary, err := os.MkdirTemp("", "crdpatch-git-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temporary)
	if r.Dir, err = realPath(temporary); err != nil {
		return nil, err
	}
	if err := files.neededFor(within, r.Samples).extract(ctx, top, r.Dir); err != nil {
		return nil, fail(err.Error(), "")
	}
	return r.readCopy(ctx, ref, within)
}

// readCopy reads a path in the copy at r.Dir, under the names that the files have in git.
func (r reader) readCopy(ctx context.Context, ref, within string) ([]*manifest.Object, error) {
	copied := r.Dir
	r.label = func(path string) string {
		if relative, err := filepath.Rel(copied, path); err == nil && filepath.IsLocal(relative) {
			return gitPrefix + ref + ":" + filepath.ToSlash(relative)
		}
		return path
	}
	objects, err := r.local(ctx, "./"+within)
	for _, object := range objects {
		if file := object.File(); file != "" {
			object.SetFile("", path.Base(file[strings.LastIndexByte(file, ':')+1:]))
		}
	}
	return objects, err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	command, stderr := gitCommand(ctx, dir, args...)
	out, err := command.Output()
	return string(out), gitError(err, stderr)
}

func gitCommand(ctx context.Context, dir string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	command, stderr := exec.CommandContext(ctx, "git", args...), &bytes.Buffer{}
	command.Dir, command.Stderr, command.Env = dir, stderr, gitEnvironment(dir)
	return command, stderr
}

// gitEnvironment mends what a hook inherits, which holds only in the folder where the hook started.
func gitEnvironment(dir string) []string {
	variables := os.Environ()
	// Under GIT_DIR alone, git takes its working folder for the top of the repository.
	if os.Getenv("GIT_WORK_TREE") == "" && isInCheckout(dir) {
		return slices.DeleteFunc(variables, func(variable string) bool { return strings.HasPrefix(variable, "GIT_DIR=") })
	}
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE"} {
		if absolute, err := filepath.Abs(os.Getenv(name)); err == nil && os.Getenv(name) != "" {
			variables = append(variables, name+"="+absolute)
		}
	}
	return variables
}

func isInCheckout(dir string) bool {
	dir, _ = realPath(dir)
	for below := ""; dir != below; dir, below = filepath.Dir(dir), dir {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return true
		}
	}
	return false
}

func gitError(err error, stderr *bytes.Buffer) error {
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("reading a revision needs the git command, which is not in PATH")
	case err != nil && stderr.Len() > 0:
		return errors.New("git: " + strings.TrimPrefix(strings.TrimSpace(stderr.String()), "fatal: "))
	}
	return err
}
