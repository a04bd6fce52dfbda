package scaffold

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/manifest"
)

// project is what a walk through a project's files shows. Its paths are relative to dir, with slashes.
type project struct {
	dir      string
	files    fs.FS
	packages []string
	// crdFiles holds the CRDs of each file that has any.
	crdFiles       map[string][]*manifest.Object
	kustomizations []string
	// scripts holds the text of each file that may run controller-gen, by its name.
	scripts map[string]string
	// groups holds the +groupName of each API package, by its folder. withKind has the folders with a type that can be a kind.
	groups   map[string]string
	withKind []string
	// pins holds the release of controller-tools in each module file that is there to run it.
	pins map[string]string
	// gates are those that markers name.
	gates []string
}

var (
	groupMarker = regexp.MustCompile(`(?m)^//\s*\+groupName="?([\w.-]*)`)
	gateMarker  = regexp.MustCompile(`(?m)^\s*//\s*\+crdpatch:(?:gate=|if:)["!]*([\w.-]+)`)
)

func survey(dir string) (*project, error) {
	p := &project{
		dir: dir, files: os.DirFS(dir), crdFiles: map[string][]*manifest.Object{},
		scripts: map[string]string{}, groups: map[string]string{}, pins: map[string]string{},
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	err := fs.WalkDir(p.files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case err != nil: // what cannot be read is not the project's API
		case entry.IsDir() && name != "." && isForeign(entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular():
			p.look(name)
		}
		return nil
	})
	// bingo keeps a module file for each tool in a hidden folder.
	p.notePin(".bingo/controller-gen.mod")
	maps.DeleteFunc(p.groups, func(folder, _ string) bool { return !slices.Contains(p.withKind, folder) })
	for folder := range p.groups {
		p.packages = append(p.packages, packagePatterns(folder)[0])
	}
	slices.Sort(p.packages)
	slices.Sort(p.gates)
	p.packages, p.gates = slices.Compact(p.packages), slices.Compact(p.gates)
	return p, err
}

// isForeign reports whether a folder holds others' code, test data or what a build made.
func isForeign(name string) bool {
	return name[0] == '.' || name[0] == '_' || slices.Contains([]string{"vendor", "testdata", "node_modules", "bin", "dist"}, name)
}

func (p *project) look(name string) {
	base, extension := path.Base(name), path.Ext(name)
	switch {
	case base == "kustomization.yaml" || base == "kustomization.yml" || base == "Kustomization":
		p.kustomizations = append(p.kustomizations, name)
	case base == "Makefile" || base == "GNUmakefile" || extension == ".mk" || extension == ".sh":
		p.scripts[name] = string(p.read(name))
	case extension == ".mod":
		p.notePin(name)
	case extension == ".go" && !strings.HasSuffix(base, "_test.go"):
		text := p.read(name)
		if match := groupMarker.FindSubmatch(text); match != nil {
			p.groups[path.Dir(name)] = string(match[1])
		}
		if gosource.HasKind(string(text)) {
			p.withKind = append(p.withKind, path.Dir(name))
		}
		for _, match := range gateMarker.FindAllSubmatch(text, -1) {
			p.gates = append(p.gates, string(match[1]))
		}
		if bytes.Contains(text, []byte("//go:generate")) {
			p.scripts[name] = string(text)
		}
	case manifest.IsFileName(name):
		if crds := wholeCRDs(name, p.read(name)); len(crds) > 0 {
			p.crdFiles[name] = crds
		}
	}
}

// notePin passes over a module that needs controller-tools only for the sake of another.
func (p *project) notePin(name string) {
	const tools = "sigs.k8s.io/controller-tools"
	text := p.read(name)
	module, err := modfile.ParseLax(name, text, nil)
	if err != nil {
		return
	}
	for _, required := range module.Require {
		isWanted := !required.Indirect || bytes.Contains(text, []byte("cmd/controller-gen"))
		if required.Mod.Path == tools && isWanted && release.MatchString(required.Mod.Version) {
			p.pins[name] = required.Mod.Version
		}
	}
}

func (p *project) read(name string) []byte {
	text, _ := fs.ReadFile(p.files, name)
	return text
}

func (p *project) exists(name string) bool {
	_, err := fs.Stat(p.files, name)
	return err == nil
}

// wholeCRDs leaves out templates, which do not parse, and the parts of CRDs that patches are.
func wholeCRDs(name string, text []byte) []*manifest.Object {
	if !bytes.Contains(text, []byte("CustomResourceDefinition")) {
		return nil
	}
	objects, _ := manifest.Parse(name, text)
	return slices.DeleteFunc(objects, func(object *manifest.Object) bool {
		spec := object.Root.Get("spec")
		return !object.IsCRD() || spec.Get("group") == nil || spec.Get("names", "kind") == nil || object.VersionNames() == nil
	})
}

var versionFolder = regexp.MustCompile(`^v\d+((alpha|beta)\d*)?$`)

// packagePatterns returns the inputs that would read a package, the widest first. A wide one also covers the packages to come.
func packagePatterns(dir string) (patterns []string) {
	steps := strings.Split(dir, "/")
	if at := slices.IndexFunc(steps, func(step string) bool { return step == "api" || step == "apis" }); at >= 0 {
		patterns = append(patterns, "./"+path.Join(steps[:at+1]...)+"/...")
	}
	// Versions of one kind must be generated together, or the first is taken for the stored one.
	if len(steps) > 1 && versionFolder.MatchString(steps[len(steps)-1]) {
		patterns = append(patterns, "./"+path.Dir(dir)+"/...")
	}
	return append(patterns, strings.TrimSuffix("./"+dir, "/."))
}

// matchesPackage reports whether a pattern such as ./api/... takes in the package in a folder.
func matchesPackage(pattern, dir string) bool {
	above, isWide := strings.CutSuffix("/"+path.Clean(pattern), "/...")
	return above == "/"+dir || isWide && strings.HasPrefix("/"+dir, above+"/")
}
