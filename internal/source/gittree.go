package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// tree lists the files of a revision. `git archive` would not do: it obeys export-ignore and export-subst.
type tree []blob

type blob struct {
	id, path string
	isLink   bool
}

func listTree(ctx context.Context, top, id string) (tree, error) {
	listing, err := git(ctx, top, "ls-tree", "-r", "-z", id)
	var files tree
	for line := range strings.SplitSeq(listing, "\x00") {
		head, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(head); len(fields) == 3 && fields[1] == "blob" {
			files = append(files, blob{id: fields[2], path: name, isLink: fields[0] == "120000"})
		}
	}
	return files, err
}

// locate returns a path from the repository's top. Like any input it starts from the
// current folder, prefix; where the revision has nothing there, it starts from the top, as git's own do.
func (t tree) locate(top, prefix, given string) string {
	if filepath.IsAbs(given) {
		relative, _ := filepath.Rel(top, given)
		return filepath.ToSlash(relative)
	}
	given = filepath.ToSlash(given)
	within := path.Join(".", prefix, given)
	if !t.has(within) && !strings.HasPrefix(given, ".") && t.has(path.Clean(given)) {
		return path.Clean(given)
	}
	return within
}

func (b blob) isWithin(dir string) bool {
	return dir == "." || b.path == dir || strings.HasPrefix(b.path, dir+"/")
}

func (b blob) leadsTo(name string) bool { return b.isLink && strings.HasPrefix(name, b.path+"/") }

func (t tree) has(name string) bool {
	if isGoPattern(name) {
		name = path.Dir(name)
	}
	return slices.ContainsFunc(t, func(b blob) bool { return b.isWithin(name) || b.leadsTo(name) })
}

// neededFor returns the files at a path, or all where those may refer to others.
func (t tree) neededFor(name string, isSamples bool) tree {
	var needed tree
	for _, b := range t {
		isRead := b.path == name || path.Dir(b.path) == name || isSamples && b.isWithin(name)
		refers := b.isLink || !isSamples && (isKustomization(b.path) || path.Ext(b.path) == ".go")
		if isGoPattern(name) || b.leadsTo(name) || isRead && refers {
			return t
		}
		if b.isWithin(name) {
			needed = append(needed, b)
		}
	}
	return needed
}

func (t tree) extract(ctx context.Context, top, dir string) error {
	// No name or link in the revision can lead a write out of a Root.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var ids strings.Builder
	for _, b := range t {
		ids.WriteString(b.id + "\n")
	}
	command, stderr := gitCommand(ctx, top, "cat-file", "--batch")
	command.Stdin = strings.NewReader(ids.String())
	out, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	contents := bufio.NewReader(out)
	for _, b := range t {
		if err := b.copy(contents, root); err != nil {
			_ = out.Close() // this ends git, whose own error then says less
			_ = command.Wait()
			return gitError(fmt.Errorf("copying %s: %w", b.path, err), stderr)
		}
	}
	return gitError(command.Wait(), stderr)
}

// copy writes the next answer of `git cat-file --batch` to the blob's path.
func (b blob) copy(contents *bufio.Reader, root *os.Root) error {
	var id string
	var size int64
	if _, err := fmt.Fscanf(contents, "%s blob %d\n", &id, &size); err != nil {
		return errors.New("git does not have its content")
	}
	if err := root.MkdirAll(path.Dir(b.path), 0o700); err != nil {
		return err
	}
	content := io.LimitReader(contents, size)
	if b.isLink {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		// Windows may refuse links. One that is needed then shows as a missing file.
		_ = root.Symlink(string(target), b.path)
	} else {
		file, err := root.Create(b.path)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	_, err := contents.Discard(len("\n"))
	return err
}
