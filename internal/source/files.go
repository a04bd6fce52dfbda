package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const stdinName = "<stdin>"

func (r reader) stdin() ([]*manifest.Object, error) {
	data, err := readLimited(cmp.Or[io.Reader](r.Stdin, os.Stdin), 0)
	if err != nil {
		return nil, r.unreadable(stdinName, err)
	}
	objects, err := r.parse(stdinName, data)
	for _, object := range objects {
		object.SetFile("", "")
	}
	return objects, err
}

func (r reader) file(path string) ([]*manifest.Object, error) {
	data, err := r.text(path)
	if err != nil {
		return nil, r.unreadable(path, err)
	}
	return r.parse(r.label(path), data)
}

// text returns a file as --fix has edited it, or else as it is on disk.
func (r reader) text(path string) (string, error) {
	if edited, ok := r.Overlay.Lookup(path); ok {
		return string(edited), nil
	}
	return readFile(path)
}

func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	return readLimited(file, info.Size())
}

// readLimited stops one byte past the limit, which is enough for the parser to refuse it.
func readLimited(in io.Reader, size int64) (string, error) {
	const most = manifest.MaxFileSize + 1
	var text strings.Builder
	text.Grow(int(min(size, most)))
	_, err := io.Copy(&text, io.LimitReader(in, most))
	return text.String(), err
}

func (r reader) parse(name, data string) ([]*manifest.Object, error) {
	objects, err := parseFile(name, data)
	if err != nil {
		return nil, err
	}
	return objects, r.prepare(objects)
}

// lfsPointer is the start of a file whose content Git LFS keeps elsewhere.
var lfsPointer = regexp.MustCompile(`^\x{FEFF}?version https://(git-lfs|hawser)\.github\.com/spec/v1\r?\n`)

func parseFile(name, data string) ([]*manifest.Object, error) {
	if !lfsPointer.MatchString(data[:min(len(data), 64)]) {
		return manifest.Parse(name, data)
	}
	hint := "Run `git lfs pull`, or set `lfs: true` on a GitHub workflow's checkout."
	if strings.HasPrefix(name, gitPrefix) {
		hint = "A revision holds only the pointer. Check it out with `git worktree add`, and name the file there."
	}
	return nil, &report.InputError{File: name, Line: 1, Message: "this is a Git LFS pointer, and not the file that it stands for", Hint: hint}
}

func (r reader) prepare(objects []*manifest.Object) error {
	for _, object := range objects {
		undoServer(object, r.Samples || r.KeepStatus)
	}
	if r.Samples {
		return nil
	}
	unknown, err := Check(objects)
	if r.SawUnknownKey == nil || err != nil {
		return errors.Join(err, Refuse(unknown))
	}
	if len(unknown) > 0 {
		r.SawUnknownKey.Store(true)
	}
	return nil
}

// isManifest leaves out hidden files and crdpatch's config, which often lie beside manifests.
func isManifest(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return manifest.IsFileName(name) && !strings.HasPrefix(name, ".") && name != "crdpatch.yaml"
}

// list returns the paths in a folder by name, with links followed.
func (r reader) list(dir string) (files, folders []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, r.unreadable(dir, err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			folders = append(folders, path)
		} else if err != nil || info.Mode().IsRegular() {
			files = append(files, path)
		}
	}
	return files, folders, nil
}

// folder reads the manifests in a folder, or its Go package if it has one and no CRD.
func (r reader) folder(ctx context.Context, dir string) ([]*manifest.Object, error) {
	files, _, err := r.list(dir)
	if err != nil {
		return nil, err
	}
	hasGo := slices.ContainsFunc(files, func(path string) bool { return filepath.Ext(path) == ".go" })
	files = slices.DeleteFunc(files, func(path string) bool { return !isManifest(path) })
	if hasGo && !slices.ContainsFunc(files, holdsCRD) {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		return r.runGenerator(ctx, absolute, r.label(dir))
	}
	return inParallel(ctx, files, r.file)
}

// holdsCRD takes a broken file that names the kind for a CRD, so that its fault is reported.
func holdsCRD(path string) bool {
	data, _ := readFile(path)
	objects, err := manifest.Parse(path, data)
	return slices.ContainsFunc(objects, (*manifest.Object).IsCRD) ||
		err != nil && !errors.Is(err, manifest.ErrNoObject) && strings.Contains(data, crdKind)
}

func (r reader) sampleFolder(ctx context.Context, dir string) ([]*manifest.Object, error) {
	paths, err := r.listDeep(dir, map[string]bool{})
	if err != nil {
		return nil, err
	}
	var telling sync.Mutex
	return inParallel(ctx, paths, func(path string) ([]*manifest.Object, error) {
		objects, err := r.file(path)
		if errors.Is(err, manifest.ErrNoObject) || err != nil && isOfAnotherTool(dir, path) {
			telling.Lock()
			defer telling.Unlock()
			if r.PassedOver != nil {
				r.PassedOver(r.label(path))
			}
			return nil, nil
		}
		relative, _ := filepath.Rel(dir, path)
		for _, object := range objects {
			object.SetFile(object.File(), relative)
		}
		return objects, err
	})
}

// isOfAnotherTool tells a file that is no object from a broken sample, which is an error. It is a part of a chart,
// or has just one of apiVersion and kind and nothing else of a custom resource, as a Chart.yaml has.
func isOfAnotherTool(top, path string) bool {
	for dir := filepath.Dir(path); strings.HasPrefix(dir, top) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "..", "Chart.yaml")); err == nil && filepath.Base(dir) == "templates" {
			return true
		}
	}
	data, _ := readFile(path)
	root, err := manifest.ParseNode(path, []byte(data))
	return err == nil && root.Is(manifest.Map) && root.Get("metadata") == nil && root.Get("spec") == nil && root.Get("items") == nil &&
		!strings.Contains(root.Get("apiVersion").Text(), "/")
}

// listDeep returns the manifests at any depth. seen stops links from leading in a circle.
func (r reader) listDeep(dir string, seen map[string]bool) ([]string, error) {
	resolved, err := realPath(dir)
	if err != nil {
		return nil, r.unreadable(dir, err)
	}
	if seen[resolved] {
		return nil, nil
	}
	seen[resolved] = true
	paths, folders, err := r.list(dir)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !isManifest(path) || isKustomization(path) })
	for _, folder := range folders {
		if !strings.HasPrefix(filepath.Base(folder), ".") {
			below, belowErr := r.listDeep(folder, seen)
			paths, err = append(paths, below...), errors.Join(err, belowErr)
		}
	}
	return paths, err
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Text is a file as it was read.
type Text struct {
	Path string
	Data []byte
}

// ReadTexts returns a file, or the YAML and JSON files of a folder to any depth.
func ReadTexts(input, dir string) (texts []Text, isFolder bool, err error) {
	r := reader{Options: Options{Dir: dir}, label: func(path string) string { return path }}
	paths := []string{r.path(input)}
	info, err := os.Stat(paths[0])
	if err != nil {
		return nil, false, r.unreadable(paths[0], err)
	}
	if info.IsDir() {
		paths, err = r.listDeep(paths[0], map[string]bool{})
	}
	errs := []error{err}
	for _, path := range paths {
		if data, err := readFile(path); err != nil {
			errs = append(errs, r.unreadable(path, err))
		} else {
			texts = append(texts, Text{path, []byte(data)})
		}
	}
	return texts, info.IsDir(), errors.Join(errs...)
}

// Objects reads a text that is no file of its own, such as a member of an archive, as Read reads a file.
func (t Text) Objects(options Options) ([]*manifest.Object, error) {
	return reader{Options: options}.parse(t.Path, string(t.Data))
}
