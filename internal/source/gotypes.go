package source

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/manifest"
)

// ReadTypes adds to options.Go the Go packages behind objects that were read as YAML.
// A pattern is a folder or an import path, and may end in "...".
func ReadTypes(ctx context.Context, patterns []string, objects []*manifest.Object, options Options) error {
	var errs []error
	for _, pattern := range patterns {
		var described *gosource.Generated
		r := reader{Options: options, label: func(path string) string { return path }, generated: &described, described: append([]*manifest.Object{}, objects...)}
		errs = append(errs, r.goPackages(ctx, pattern))
		options.Go.add(described)
	}
	return errors.Join(errs...)
}

func (r reader) goPackages(ctx context.Context, pattern string) (err error) {
	path := r.path(pattern)
	host, _, _ := strings.Cut(pattern, "/")
	switch _, missing := os.Stat(path); {
	case isGoPattern(pattern):
		_, err = r.generate(ctx, pattern)
	case missing != nil && strings.Index(host, ".") > 0:
		_, err = r.runGenerator(ctx, pattern, pattern)
	case missing != nil:
		err = r.unreadable(path, missing)
	default:
		var absolute string
		if absolute, err = filepath.Abs(path); err == nil {
			_, err = r.runGenerator(ctx, absolute, path)
		}
	}
	return err
}
