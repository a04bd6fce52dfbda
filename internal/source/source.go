// Package source turns each kind of INPUT into objects: a file or folder (config/crd), standard input (-),
// Go packages (./api/...), a kustomization, or any of those at a git revision (git:v1.2.0:config/crd).
//
// What it returns is well-formed: each value of a CRD has the JSON type that Kubernetes decodes, and CRDs
// of one name are joined. Whether a server would accept them is for other packages to say.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Options say how inputs are read.
type Options struct {
	// Dir is what relative inputs start from. The default is the working directory.
	Dir string
	// Stdin is read for the input "-". The default is the process's.
	Stdin io.Reader
	// ControllerGen holds options of controller-gen's crd generator, by name.
	ControllerGen *manifest.Node
	// Gates are those that are on in Go packages.
	Gates []string
	// Go, if set, gathers what the Go inputs gave.
	Go *GoSources
	// Samples reads custom resources: folders are searched to any depth, files of other
	// sorts are skipped, and finding no object is no error.
	Samples bool
	// PassedOver, if set, is told of each file in a folder of samples that is no Kubernetes object.
	PassedOver func(path string)
	// KeepStatus leaves a CRD that was dumped from a cluster its status, which lists the stored versions.
	KeepStatus bool
	// SawUnknownKey, if there is one, is set in place of an error where a CRD has an UnknownKey.
	SawUnknownKey *atomic.Bool
	// Overlay has the files whose text is not that on disk.
	Overlay output.Overlay
	// Cache lets several calls read each input once. They then share objects: clone one to edit it.
	Cache *Cache
}

// Read returns the objects of the inputs, in order, with CRDs of one name joined.
// Its error holds every fault that it found.
func Read(ctx context.Context, inputs []string, options Options) ([]*manifest.Object, error) {
	r := reader{Options: options, label: func(path string) string { return path }}
	objects, err := inParallel(ctx, inputs, func(input string) ([]*manifest.Object, error) {
		type reading struct {
			objects   []*manifest.Object
			generated *gosource.Generated
		}
		read, err := remember(options.Cache, r.key(input), func() (read reading, err error) {
			own := r
			own.generated = &read.generated
			read.objects, err = own.input(ctx, input)
			return read, err
		})
		options.Go.add(read.generated)
		return read.objects, err
	})
	if err != nil {
		return nil, err
	}
	if options.Samples {
		return objects, nil
	}
	return join(objects)
}

// reader reads inputs from one tree of files: the user's, or a revision of it.
type reader struct {
	Options
	// label gives the name that a path has in messages.
	label func(path string) string
	// generated receives what the input gave, where it is Go packages.
	generated **gosource.Generated
	// described, if there are any, are CRDs whose types the Go packages hold. The packages then generate nothing.
	described []*manifest.Object
}

func (r reader) input(ctx context.Context, input string) (objects []*manifest.Object, err error) {
	name := input
	switch {
	case input == "":
		return nil, &report.InputError{Message: "an input is the empty string"}
	case input == Cluster:
		return nil, &report.InputError{Message: "cluster: can only be the OLD of diff or impact", Hint: "For other uses, write the CRDs to a file with `kubectl get crd -o yaml`."}
	case input == "-":
		name = stdinName
		objects, err = r.stdin()
	case strings.HasPrefix(input, gitPrefix):
		objects, err = r.revision(ctx, input)
	default:
		name = r.path(input)
		objects, err = r.local(ctx, input)
	}
	if err == nil && len(objects) == 0 && !r.Samples && *r.generated == nil {
		return nil, noObjects(name)
	}
	return objects, err
}

func (r reader) path(input string) string {
	if filepath.IsAbs(input) {
		return input
	}
	return filepath.Join(r.Dir, input)
}

// local reads an input that is a path, or a Go pattern.
func (r reader) local(ctx context.Context, input string) ([]*manifest.Object, error) {
	path := r.path(input)
	if isGoPattern(input) && !r.Samples {
		return r.generate(ctx, input)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, r.unreadable(path, err)
	case r.Samples && info.IsDir():
		return r.sampleFolder(ctx, path)
	case r.Samples:
		return r.file(path)
	case info.IsDir() && hasKustomization(path):
		return r.kustomize(path)
	case info.IsDir():
		return r.folder(ctx, path)
	case isKustomization(path):
		return r.kustomize(filepath.Dir(path))
	case filepath.Ext(path) == ".go":
		return nil, &report.InputError{File: r.label(path), Message: "a Go input is a package, not a file", Hint: "Name its folder."}
	default:
		return r.file(path)
	}
}

func (r reader) unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	fault := &report.InputError{File: r.label(path), Message: err.Error()}
	if errors.Is(err, fs.ErrNotExist) {
		fault.Message = "no such file or folder"
		entries, _ := os.ReadDir(filepath.Dir(path))
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		if nearest := typo.Nearest(filepath.Base(path), names); nearest == filepath.Base(path) {
			fault.Message = "the link points to nothing"
		} else if nearest != "" {
			fault.Hint = fmt.Sprintf("Did you mean %s?", r.label(filepath.Join(filepath.Dir(path), nearest)))
		}
	}
	return fault
}

func noObjects(name string) error {
	fault := &report.InputError{File: name, Message: "the input holds no objects"}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		fault.Hint = "A folder gives its .yaml, .yml and .json files, and none from the folders below it."
	}
	return fault
}

// inParallel reads each name, and returns the objects and errors in the order of the names.
func inParallel(ctx context.Context, names []string, read func(string) ([]*manifest.Object, error)) ([]*manifest.Object, error) {
	objects, errs := make([][]*manifest.Object, len(names)), make([]error, len(names))
	if err := parallel.For(ctx, len(names), func(at int) { objects[at], errs[at] = read(names[at]) }); err != nil {
		return nil, err
	}
	return slices.Concat(objects...), errors.Join(errs...)
}
