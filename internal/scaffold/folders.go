package scaffold

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

// crdFolder is a folder that holds some of the project's own CRDs, or will once they are generated.
type crdFolder struct {
	path  string
	files []string
	crds  []*manifest.Object
	// call is the one that fills it, and zero where no script shows one.
	call generator
	// packages are the Go inputs behind it, and options those of controller-gen for them.
	packages, options []string
}

// findFolders returns the project's folders of CRDs, the main one first. others are those that it passed over,
// though they hold a CRD that no chosen folder has.
func (p *project) findFolders() (folders []*crdFolder, others []string) {
	found := map[string]*crdFolder{}
	at := func(dir string) *crdFolder {
		found[dir] = cmp.Or(found[dir], &crdFolder{path: dir})
		return found[dir]
	}
	for _, name := range slices.Sorted(maps.Keys(p.crdFiles)) {
		folder := at(path.Dir(name))
		folder.files, folder.crds = append(folder.files, name), append(folder.crds, p.crdFiles[name]...)
	}
	// The folders that scripts fill come first, then kubebuilder's, then the fullest.
	candidates := slices.SortedFunc(maps.Values(found), func(a, b *crdFolder) int {
		return cmp.Or(a.distance()-b.distance(), len(b.files)-len(a.files), strings.Compare(a.path, b.path))
	})
	calls := p.findGenerators()
	for _, call := range slices.Backward(calls) {
		if call.folder != "" && (found[call.folder] != nil || p.packages != nil) {
			at(call.folder).call = call
			candidates = slices.Insert(candidates, 0, at(call.folder))
		}
	}
	if p.packages != nil && (len(candidates) == 0 || candidates[0].isAside() && candidates[0].call.folder == "") {
		candidates = slices.Insert(candidates, 0, at(usualCRDs))
	}
	taken := map[string]bool{}
	for _, folder := range candidates {
		isCopy := slices.ContainsFunc(folder.crds, func(crd *manifest.Object) bool { return taken[crd.Name()] })
		switch {
		case slices.Contains(folders, folder) || slices.Contains(others, folder.path):
		case len(folders) == 0 || !isCopy && !folder.isAside():
			folders = append(folders, folder)
			for _, crd := range folder.crds {
				taken[crd.Name()] = true
			}
		case slices.ContainsFunc(folder.crds, func(crd *manifest.Object) bool { return !taken[crd.Name()] }):
			others = append(others, folder.path)
		}
	}
	if len(folders) > 0 && folders[0].call.folder == "" {
		folders[0].call.version = p.versionInModules("")
		if len(calls) > 0 {
			folders[0].call = calls[0]
		}
	}
	p.dividePackages(folders)
	// A call whose folder is empty, and whose packages another has, makes a second copy.
	return slices.DeleteFunc(slices.Clone(folders), func(f *crdFolder) bool { return f != folders[0] && f.files == nil && f.packages == nil }), others
}

// distance is 0 for kubebuilder's folder. It grows with each step that suggests a copy in a chart, or another project's CRDs for tests.
func (f *crdFolder) distance() int {
	if f.path == usualCRDs {
		return 0
	}
	return 1 + len(slices.DeleteFunc(strings.Split(f.path, "/"), func(step string) bool {
		return !slices.Contains([]string{"test", "tests", "e2e", "hack", "third_party", "external", "examples", "chart", "charts", "helm"}, step)
	}))
}

func (f *crdFolder) isAside() bool { return f.distance() > 1 }

// dividePackages gives each API package to the folder that has CRDs of its group, or else whose call reads it, or else to the main one.
func (p *project) dividePackages(folders []*crdFolder) {
	owners := map[string]*crdFolder{}
	for dir, group := range p.groups {
		byGroup := slices.IndexFunc(folders, func(f *crdFolder) bool {
			hasGroup := slices.ContainsFunc(f.crds, func(crd *manifest.Object) bool { return crd.Root.Get("spec", "group").Text() == group })
			return hasGroup && (f.call.paths == nil || f.call.reads(dir))
		})
		if byGroup < 0 {
			byGroup = slices.IndexFunc(folders, func(f *crdFolder) bool { return f.call.reads(dir) })
		}
		owners[dir] = folders[max(byGroup, 0)]
	}
	for _, dir := range slices.Sorted(maps.Keys(owners)) {
		owner := owners[dir]
		// The widest pattern wins that takes in no other folder's package. The narrowest never does.
		patterns := slices.DeleteFunc(packagePatterns(dir), func(pattern string) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(owners)), func(other string) bool { return owners[other] != owner && matchesPackage(pattern, other) })
		})
		if !slices.Contains(owner.packages, patterns[0]) {
			owner.packages = append(owner.packages, patterns[0])
		}
	}
}
