package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	generatorModule     = "sigs.k8s.io/controller-tools"
	generatorAnnotation = "controller-gen.kubebuilder.io/version"
	// requiredGenerator is go.mod's version, for a binary that lists no modules, as a test's does not.
	requiredGenerator = "v0.23.0"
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

// runGenerator does what `controller-gen crd paths=PATTERN` does. The loader runs go in a path's own folder, so in its module.
func (r reader) runGenerator(ctx context.Context, pattern, name string) (objects []*manifest.Object, err error) {
	generator, err := newGenerator(r.ControllerGen)
	if err != nil {
		return nil, err
	}
	if _, err := exec.LookPath("go"); err != nil {
		return nil, &report.InputError{File: name, Message: "reading Go packages needs the go command, which is not in PATH"}
	}
	runtime, err := genall.Generators{&generator}.ForRootsWithConfig(&packages.Config{Context: ctx, Dir: r.Dir}, pattern)
	if err != nil {
		return nil, &report.InputError{File: name, Message: "cannot load the Go packages: " + goMessage(err)}
	}
	if len(runtime.Roots) == 0 {
		return nil, &report.InputError{File: name, Message: "it matches no Go package"}
	}
	files := generatedFiles{}
	runtime.OutputRule = files
	err = guarded(func() error { return generator.Generate(&runtime.GenerationContext) })
	// A fault in the packages explains a failure of the generator better than its own error.
	if errs := r.packageFaults(ctx, runtime.Roots, name); errs != nil {
		return nil, errs
	}
	if err != nil {
		return nil, &report.InputError{File: name, Message: "controller-gen failed: " + err.Error()}
	}
	if len(files) == 0 {
		return nil, &report.InputError{
			File: name, Message: "the Go packages have no API types",
			Hint: "An API type embeds metav1.TypeMeta and metav1.ObjectMeta, in a package with a +groupName marker.",
		}
	}
	return inParallel(ctx, slices.Sorted(maps.Keys(files)), func(file string) ([]*manifest.Object, error) {
		return parseGenerated(name, file, files[file].Bytes())
	})
}

// goMessage returns what the go command said, without the loader's wrapping.
func goMessage(err error) string {
	if _, said, found := strings.Cut(err.Error(), "stderr: "); found {
		return strings.TrimSpace(said)
	}
	return strings.TrimSpace(err.Error())
}

func parseGenerated(input, file string, text []byte) ([]*manifest.Object, error) {
	objects, err := manifest.Parse(file, text)
	for _, object := range objects {
		object.SetFile("", "")
		// In process, the generator stamps the version of this program.
		if annotations := object.Root.Get("metadata", "annotations"); annotations.Get(generatorAnnotation) != nil {
			annotations.Set(generatorAnnotation, manifest.NewString(generatorVersion()))
		}
		if spec := object.Root.Get("spec"); spec.Get("group").Text() == "" {
			err = errors.Join(err, &report.InputError{
				File: input, Message: fmt.Sprintf("the type %s has no API group", spec.Get("names", "kind").Text()),
				Hint: "Add a comment such as `// +groupName=example.com` above its package clause.",
			})
		}
	}
	return objects, err
}

func generatorVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == generatorModule {
				return module.Version
			}
		}
	}
	return requiredGenerator
}

// generatedFiles takes the generator's output, by file name.
type generatedFiles map[string]*generatedFile

type generatedFile struct{ bytes.Buffer }

func (*generatedFile) Close() error { return nil }

func (files generatedFiles) Open(_ *loader.Package, name string) (io.WriteCloser, error) {
	files[name] = &generatedFile{}
	return files[name], nil
}
