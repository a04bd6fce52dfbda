package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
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
	inputs  []string
	// folder is where the generated CRDs go, and bundle the file for the patched ones.
	folder, bundle string
	patches        []patch
	samples        string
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
	call := p.findGenerator()
	folder, files := p.findCRDs(call.folder)
	result := &plan{dir: p.dir, targets: options.Targets, folder: folder, bundle: p.freeName(), splits: splits}
	result.Packages, result.MakeTarget, result.FromGo = p.packages, call.makeTarget, options.FromGo || files == nil
	if result.FromGo && p.packages == nil {
		problem := "found no CRDs, and no Go package with a +groupName marker and a kind"
		if files != nil {
			problem = "--from-go found no Go package with a +groupName marker and a kind"
		}
		return nil, &report.InputError{Message: problem, Hint: "Run init in the project's root, or write " + config.FileName + " by hand."}
	}
	if files != nil {
		result.CRDs = p.asInputs(folder, files)
	}
	result.inputs = result.CRDs
	result.keepOptions(call.options)
	var crds []*manifest.Object
	for _, file := range files {
		crds = append(crds, p.crdFiles[file]...)
	}
	if result.FromGo {
		result.inputs, result.gates = p.packages, p.gates
		result.keepVersion(call.version)
		existing := crds
		crds = result.tryGenerating(ctx, existing)
		if existing != nil && !splits {
			result.noteLosses(crds)
		}
	}
	if err := result.importKustomization(p, files, crds); err != nil {
		return nil, err
	}
	if samples, _ := fs.Glob(p.files, usualSamples+"/*.y*ml"); slices.ContainsFunc(samples, func(name string) bool { return !slices.Contains(p.kustomizations, name) }) {
		result.samples = usualSamples
	}
	return result, nil
}

// findCRDs returns the folder that the project's own CRDs are in, or will be in, and its CRD files.
func (p *project) findCRDs(generated string) (folder string, files []string) {
	byFolder := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(p.crdFiles)) {
		byFolder[path.Dir(name)] = append(byFolder[path.Dir(name)], name)
	}
	folder = cmp.Or(generated, usualCRDs)
	if byFolder[folder] != nil || len(byFolder) == 0 || generated != "" && p.packages != nil {
		return folder, byFolder[folder]
	}
	// Other folders with CRDs tend to be copies in charts, or other projects' for tests.
	aside := func(folder string) int {
		return len(slices.DeleteFunc(strings.Split(folder, "/"), func(step string) bool {
			return !slices.Contains([]string{"test", "tests", "e2e", "hack", "third_party", "examples", "chart", "charts", "helm"}, step)
		}))
	}
	folder = slices.MinFunc(slices.Collect(maps.Keys(byFolder)), func(a, b string) int {
		return cmp.Or(aside(a)-aside(b), len(byFolder[b])-len(byFolder[a]), strings.Compare(a, b))
	})
	if aside(folder) > 0 && p.packages != nil {
		return usualCRDs, nil
	}
	return folder, byFolder[folder]
}

// asInputs names the folder, so that new CRDs are picked up, unless it holds more than CRDs.
func (p *project) asInputs(folder string, files []string) []string {
	entries, _ := fs.ReadDir(p.files, folder)
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if folder == "." || manifest.IsFileName(name) && !slices.Contains(files, name) {
			return files
		}
	}
	return []string{folder}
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
func (p *plan) keepOptions(options []string) {
	for _, option := range options {
		switch name, value, _ := strings.Cut(option, "="); {
		case name == "trivialVersions" || name == "preserveUnknownFields" || name == "crdVersions" && strings.Contains(value, "v1beta1"):
			p.note("The controller-gen option %s is left out: crdpatch generates v1, and lowers it to the target.", option)
		case strings.Contains(value, "$"):
			p.note("The controller-gen option %s is left out: its value is not known.", option)
		case name != "crdVersions":
			p.ControllerGen = append(p.ControllerGen, option)
		}
	}
}

// keepVersion lets the project keep its CRDs byte for byte.
func (p *plan) keepVersion(version string) {
	switch {
	case version == "":
	case p.gates != nil && version != gosource.LinkedVersion():
		p.note("The project pins controller-gen %s, but gates need the one that crdpatch links, %s.", version, gosource.LinkedVersion())
	case p.gates == nil:
		p.ControllerGen = append(p.ControllerGen, "version="+version)
	}
}

func (p *plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *plan) load(text string) (*config.Config, error) {
	root, err := manifest.ParseNode(config.FileName, []byte(text))
	if err != nil {
		return nil, err
	}
	return config.FromNode(root, p.dir, nil)
}
