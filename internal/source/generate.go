package source

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/manifest"
)

func isGoPattern(input string) bool { return filepath.Base(input) == "..." }

// generate reads a pattern that ends in "...": below a folder, or else below an import path.
func (r reader) generate(ctx context.Context, input string) ([]*manifest.Object, error) {
	path := r.path(input)
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		if host, _, _ := strings.Cut(input, "/"); strings.Index(host, ".") > 0 {
			return r.runGenerator(ctx, input, input)
		}
		return nil, r.unreadable(filepath.Dir(path), err)
	}
	// Windows would drop the dots from an absolute path.
	absolute, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	return r.runGenerator(ctx, absolute+string(filepath.Separator)+"...", r.label(path))
}

// runGenerator does what `controller-gen crd paths=PATTERN` does.
func (r reader) runGenerator(ctx context.Context, pattern, name string) ([]*manifest.Object, error) {
	options, err := gosource.ReadOptions(r.ControllerGen)
	if err != nil {
		return nil, err
	}
	loaded, err := remember(r.Cache, [3]string{pattern, r.Dir, strings.Join(options.BuildTags, ",")}, func() (*gosource.Packages, error) {
		return gosource.Load(ctx, gosource.Input{Pattern: pattern, Dir: r.Dir, Name: name, Label: r.label, Overlay: r.Overlay}, options.BuildTags)
	})
	if err != nil {
		return nil, err
	}
	if r.described != nil {
		*r.generated, err = loaded.Describe(r.described, r.Gates)
		return nil, err
	}
	if *r.generated, err = loaded.Generate(ctx, options, r.Gates); err != nil {
		return nil, err
	}
	return (*r.generated).Objects, nil
}

// GoSources gathers what the Go inputs of one call gave. Its zero value is ready.
type GoSources struct {
	mu  sync.Mutex
	all []*gosource.Generated
}

func (s *GoSources) add(generated *gosource.Generated) {
	if s != nil && generated != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.all = append(s.all, generated)
	}
}

// All returns what the Go inputs gave, once the call has returned.
func (s *GoSources) All() []*gosource.Generated {
	return slices.DeleteFunc(slices.Clone(s.all), func(each *gosource.Generated) bool { return each.IsYAML })
}

// Types returns those, and then the packages of goTypes. s may be nil.
func (s *GoSources) Types() []*gosource.Generated {
	if s == nil {
		return nil
	}
	return s.all
}

// Origin returns what made a line of a generated CRD.
func (s *GoSources) Origin(file string, line int) (_ gosource.Origin, ok bool) {
	for _, generated := range s.all {
		if origin, ok := generated.Origin(file, line); ok {
			return origin, true
		}
	}
	return gosource.Origin{}, false
}
