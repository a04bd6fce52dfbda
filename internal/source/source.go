// Package source turns each kind of INPUT into objects: files, folders, standard input,
// Go packages, kustomizations and git revisions.
package source

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Options say how inputs are read.
type Options struct {
	// Dir is what relative inputs start from. The default is the working directory.
	Dir string
	// Stdin is read for the input "-".
	Stdin io.Reader
	// ControllerGen holds options of controller-gen's crd generator, by name.
	ControllerGen *manifest.Node
	// Samples reads custom resources: folders are searched to any depth, and files of other sorts are skipped.
	Samples bool
}

// Read returns the objects of the inputs, in order. Its error holds every fault that it found.
func Read(ctx context.Context, inputs []string, options Options) ([]*manifest.Object, error) {
	var objects []*manifest.Object
	var faults []error
	for _, input := range inputs {
		if input == "-" {
			data, _ := io.ReadAll(io.LimitReader(options.Stdin, manifest.MaxFileSize+1))
			read, err := manifest.Parse("<stdin>", data)
			for _, object := range read {
				object.SetFile("", "")
			}
			objects, faults = append(objects, read...), append(faults, err)
			continue
		}
		if !filepath.IsAbs(input) {
			input = filepath.Join(options.Dir, input)
		}
		faults = append(faults, filepath.WalkDir(input, func(path string, entry os.DirEntry, err error) error {
			if err != nil {
				return &report.InputError{File: path, Message: errors.Unwrap(err).Error()}
			}
			if entry.IsDir() && path != input && !options.Samples {
				return filepath.SkipDir
			}
			if ext := filepath.Ext(path); entry.IsDir() || path != input && ext != ".yaml" && ext != ".yml" && ext != ".json" {
				return nil
			}
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			read, err := manifest.Parse(path, data)
			objects, faults = append(objects, read...), append(faults, err)
			return ctx.Err()
		}))
	}
	return objects, errors.Join(faults...)
}
