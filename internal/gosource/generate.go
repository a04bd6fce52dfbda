package gosource

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/guard"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	generatorModule     = "sigs.k8s.io/controller-tools"
	generatorAnnotation = "controller-gen.kubebuilder.io/version"
	// requiredGenerator is go.mod's version, for a binary that lists no modules, as a test's does not.
	requiredGenerator = "v0.23.0"
)

// Generated is the CRDs of one set of packages, options and gates.
type Generated struct {
	Packages *Packages
	Objects  []*manifest.Object
	// IsYAML is set where the objects were read from files, and only matched with the packages.
	IsYAML bool
	// Findings are the markers that do nothing, and what still names a field that is gated off.
	Findings []report.Finding
	// Gates has the first marker that names each gate.
	Gates map[string]report.Source

	index func() *index
}

// Generate does what `controller-gen crd` does, with these gates on.
func (p *Packages) Generate(ctx context.Context, options Options, gates []string) (*Generated, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	channel, err := p.newChannel(gates)
	if err != nil {
		return nil, err
	}
	var files map[string][]byte
	var pinned *pinnedRelease
	// Another program would read the disk, and miss the edits that are being tried.
	if options.isPinned() && !p.isEdited {
		files, pinned, err = p.runPinned(ctx, options, channel)
	} else {
		files, err = p.runLinked(options, channel)
	}
	if err != nil {
		return nil, err
	}
	g := &Generated{Packages: p, Gates: channel.named, Findings: p.idleMarkers(pinned)}
	if g.Objects, err = p.parse(ctx, files, options); err != nil {
		return nil, err
	}
	if len(channel.named) > 0 && p.newIndex(channel, g.Objects).overrideNamedTypes() {
		// The new keywords need lines of their own.
		for _, object := range g.Objects {
			name, _ := object.Root.Position()
			files[name] = manifest.Write([]*manifest.Object{object})
		}
		if g.Objects, err = p.parse(ctx, files, options); err != nil {
			return nil, err
		}
	}
	if len(g.Objects) == 0 && len(channel.off) == 0 {
		problem := &report.InputError{
			File: p.Name, Message: "the Go packages have no API types",
			Hint: "An API type embeds metav1.TypeMeta and metav1.ObjectMeta, in a package with a +groupName marker.",
		}
		if at := slices.IndexFunc(g.Findings, func(f report.Finding) bool { return f.Rule == finding.BuildTag }); at >= 0 {
			problem.Hint = g.Findings[at].File + ": " + leftOutByTag + ". " + buildTagHint(g.Findings[at].Subject)
		}
		return nil, problem
	}
	g.index = sync.OnceValue(func() *index { return p.newIndex(channel, g.Objects) })
	if len(channel.off) > 0 {
		g.Findings = append(g.Findings, g.index().dangling...)
	}
	return g, nil
}

func (p *Packages) runLinked(options Options, channel *channel) (map[string][]byte, error) {
	files := generatedFiles{}
	run := p.runtime.GenerationContext
	run.Collector, run.OutputRule = &markers.Collector{Registry: p.registry()}, files
	restore := channel.apply()
	err := guard.Run(func() error { return options.generator.Generate(&run) })
	restore()
	if failure := p.failure(err); failure != nil {
		return nil, failure
	}
	texts := map[string][]byte{}
	for name, file := range files {
		texts[name] = file.Bytes()
	}
	// A kind whose every version is gated off leaves an empty CRD.
	delete(texts, "_.yaml")
	return texts, nil
}

func (p *Packages) parse(ctx context.Context, files map[string][]byte, options Options) ([]*manifest.Object, error) {
	names := slices.Sorted(maps.Keys(files))
	objects, errs := make([][]*manifest.Object, len(names)), make([]error, len(names))
	if err := parallel.For(ctx, len(names), func(at int) { objects[at], errs[at] = manifest.Parse(names[at], files[names[at]]) }); err != nil {
		return nil, err
	}
	all, err := slices.Concat(objects...), errors.Join(errs...)
	for _, object := range all {
		object.SetFile("", "")
		// In process, the generator stamps the version of this program.
		if annotations := object.Root.Get("metadata", "annotations"); annotations.Get(generatorAnnotation) != nil && !options.isPinned() {
			annotations.Set(generatorAnnotation, manifest.NewString(LinkedVersion()))
		}
		if spec := object.Root.Get("spec"); spec.Get("group").Text() == "" {
			err = errors.Join(err, &report.InputError{
				File: p.Name, Message: fmt.Sprintf("the type %s has no API group", spec.Get("names", "kind").Text()),
				Hint: "Add a comment such as `// +groupName=example.com` above its package clause.",
			})
		}
	}
	return all, err
}

// LinkedVersion returns the release of controller-gen that this program holds.
func LinkedVersion() string {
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
