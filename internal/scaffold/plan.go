package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Where kubebuilder keeps things.
const (
	usualCRDs    = "config/crd/bases"
	usualTarget  = "manifests"
	usualSamples = "config/samples"
)

// plan is the config to write.
type plan struct {
	Result
	dir     string
	targets []string
	// folders has the main one first, to which the kustomization and the second channel belong.
	folders []*crdFolder
	// inputs are those of the top level. It has none where several folders are generated, each from its own.
	inputs []string
	// hasGoTypes is set where the API packages load, so that they can stand behind CRDs that are read as YAML.
	hasGoTypes bool
	// bundle is the file for the patched CRDs.
	bundle  string
	patches []patch
	samples string
	// splits is set when the target needs several manifests.
	splits bool
	// gates, where the Go source has any, make a second channel.
	gates []string
}

func (p *project) plan(ctx context.Context, options Options) (*plan, error) {
	splits := len(options.Targets) > 1
	for _, text := range options.Targets {
		target, _, err := compat.ParseTarget(text)
		if err != nil && text != "auto" && !strings.HasPrefix(text, "chart:") && !strings.HasPrefix(text, "bundle:") {
			return nil, err
		}
		splits = splits || err == nil && len(target.Manifests()) > 1
	}
	folders, others := p.findFolders()
	hasCRDs := slices.ContainsFunc(folders, func(f *crdFolder) bool { return f.files != nil })
	if p.packages == nil && (options.FromGo || !hasCRDs) {
		problem := "found no CRDs, and no Go package with a +groupName marker and a kind"
		if hasCRDs {
			problem = "--from-go found no Go package with a +groupName marker and a kind"
		}
		return nil, &report.InputError{Message: problem, Hint: "Run init in the project's root, or write " + config.FileName + " by hand."}
	}
	main := folders[0]
	result := &plan{dir: p.dir, targets: options.Targets, bundle: p.freeName(), splits: splits}
	result.Packages, result.MakeTarget, result.FromGo = p.packages, main.call.makeTarget, options.FromGo || !hasCRDs || main.files == nil && main.packages != nil
	for _, folder := range folders {
		result.CRDs = append(result.CRDs, p.asInputs(folder)...)
		folder.options = result.keepOptions(folder.call.options)
		switch {
		case result.FromGo && folder.packages == nil:
			result.note("No API package was found for the CRDs in %s, so the config leaves them out.", folder.path)
		case !result.FromGo && folder.files == nil:
			result.note("%s has no CRDs yet. Add it to inputs once they are generated.", folder.path)
		default:
			result.folders = append(result.folders, folder)
		}
	}
	if others != nil {
		result.note("There are more CRDs in %s, which look like copies or test data. Add those that are yours to inputs.", strings.Join(others, ", "))
	}
	crds := result.chooseInputs(ctx, p.gates)
	if err := result.importKustomization(p, crds); err != nil {
		return nil, err
	}
	if samples, _ := fs.Glob(p.files, usualSamples+"/*.y*ml"); slices.ContainsFunc(samples, func(name string) bool { return !slices.Contains(p.kustomizations, name) }) {
		result.samples = usualSamples
	}
	return result, nil
}

// chooseInputs settles what the config reads, and returns the CRDs that it will give.
func (p *plan) chooseInputs(ctx context.Context, gates []string) (crds []*manifest.Object) {
	main := p.folders[0]
	if !p.FromGo {
		p.inputs, p.ControllerGen = p.CRDs, main.options
		p.tryGoTypes(ctx)
		for _, folder := range p.folders {
			crds = append(crds, folder.crds...)
		}
		return crds
	}
	p.gates = gates
	for _, folder := range p.folders {
		folder.options = append(folder.options, p.keepVersion(cmp.Or(folder.call.version, main.call.version))...)
	}
	p.ControllerGen = main.options
	if len(p.folders) == 1 {
		p.inputs = main.packages
	}
	for at, folder := range p.folders {
		generated := p.tryGenerating(ctx, at)
		if folder.crds != nil && !p.splits {
			p.noteLosses(folder, generated)
		}
		crds = append(crds, generated...)
	}
	return crds
}

// asInputs names the folder, so that new CRDs are picked up, unless it holds more than CRDs.
func (p *project) asInputs(folder *crdFolder) []string {
	entries, _ := fs.ReadDir(p.files, folder.path)
	hasMore := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return manifest.IsFileName(entry.Name()) && !slices.Contains(folder.files, path.Join(folder.path, entry.Name()))
	})
	if hasMore || folder.path == "." || folder.files == nil {
		return folder.files
	}
	return []string{folder.path}
}

// freeName returns a path for the bundle that the first build will not write over.
func (p *project) freeName() string {
	name := "dist/crds.yaml"
	for n := 2; p.exists(name); n++ {
		name = fmt.Sprintf("dist/crds-%d.yaml", n)
	}
	return name
}

// keepOptions leaves out the options that only older controller-gens had: all were about v1beta1.
func (p *plan) keepOptions(options []string) (kept []string) {
	for _, option := range options {
		switch name, value, _ := strings.Cut(option, "="); {
		case name == "trivialVersions" || name == "preserveUnknownFields" || name == "crdVersions" && strings.Contains(value, "v1beta1"):
			p.note("The controller-gen option %s is left out: crdpatch generates v1, and lowers it to the target.", option)
		case strings.Contains(value, "$"):
			p.note("The controller-gen option %s is left out: its value is not known.", option)
		case name != "crdVersions":
			kept = append(kept, option)
		}
	}
	return kept
}

// keepVersion returns the option that lets the project keep its CRDs byte for byte.
func (p *plan) keepVersion(version string) []string {
	switch {
	case version == "":
	case p.gates != nil && version != gosource.LinkedVersion():
		p.note("The project pins controller-gen %s, but gates need the one that crdpatch links, %s.", version, gosource.LinkedVersion())
	case p.gates == nil:
		return []string{"version=" + version}
	}
	return nil
}

func (p *plan) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

func (p *plan) load(text string) (*config.Config, error) {
	root, err := manifest.ParseNode(config.FileName, []byte(text))
	if err != nil {
		return nil, err
	}
	return config.FromNode(root, p.dir, nil)
}
