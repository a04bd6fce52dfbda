package scaffold

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// patch is an entry of the config's patches, taken from a kustomization.
type patch struct {
	node *manifest.Node
	// broken says why the entry is written as a comment.
	broken string
}

// importKustomization turns the kustomization that lists the CRD files into patches. One that
// does more than patch and label them becomes the input instead.
func (p *plan) importKustomization(in *project, crds []*manifest.Object) error {
	folder, files := p.folders[0].path, p.folders[0].files
	// The one above the CRDs' folder comes first: others are its base, or overlays.
	rank := func(name string) int { return slices.Index([]string{folder, path.Dir(folder)}, path.Dir(name)) }
	for _, name := range slices.SortedStableFunc(slices.Values(in.kustomizations), func(a, b string) int { return rank(b) - rank(a) }) {
		root, err := manifest.ParseNode(name, in.read(name))
		if err != nil && rank(name) >= 0 {
			return err
		}
		var resources []string
		for _, resource := range slices.Concat(root.Get("resources").Texts(), root.Get("bases").Texts()) {
			resources = append(resources, path.Join(path.Dir(name), resource))
		}
		isOurs := func(resource string) bool {
			return path.Dir(resource) == folder && path.Ext(resource) != "" && (files == nil || slices.Contains(files, resource))
		}
		if !slices.ContainsFunc(resources, isOurs) && !slices.Contains(resources, folder) {
			continue
		}
		p.Kustomization = name
		patches, unknown := translate(root, path.Dir(name))
		if slices.ContainsFunc(resources, func(resource string) bool { return !isOurs(resource) }) {
			unknown = append(unknown, "other resources")
		}
		switch {
		case unknown != nil && !p.FromGo:
			p.inputs = append([]string{path.Dir(name)}, p.inputs[len(in.asInputs(p.folders[0])):]...)
			p.note("%s has %s, so it is the input as it stands.", name, strings.Join(unknown, " and "))
			return nil
		case unknown != nil:
			p.note("%s has %s, which the config does not take over.", name, strings.Join(unknown, " and "))
		}
		for _, file := range files {
			if !slices.Contains(resources, file) && !slices.Contains(resources, folder) {
				p.note("%s does not list %s; the config includes it.", name, file)
			}
		}
		for _, node := range patches {
			p.adopt(node, crds)
		}
		return nil
	}
	return nil
}

// translate returns a kustomization's edits as patches, in the order in which kustomize makes
// them, and the keys that have no such form.
func translate(root *manifest.Node, dir string) (patches []*manifest.Node, unknown []string) {
	one := func(key string, value *manifest.Node) *manifest.Node {
		return manifest.NewMap().Set(key, value.Clone())
	}
	for _, merge := range root.Get("patchesStrategicMerge").Items() {
		if strings.Contains(merge.Text(), "\n") {
			patches = append(patches, one("patch", merge))
		} else {
			patches = append(patches, one("path", merge))
		}
	}
	for _, entry := range root.Get("patches").Items() {
		if entry.Is(manifest.String) {
			entry = one("path", entry)
		}
		patches = append(patches, entry)
	}
	for _, entry := range root.Get("labels").Items() {
		pairs := entry.Get("pairs")
		if entry.Get("fields") != nil {
			unknown = append(unknown, "labels with fields")
		} else if len(pairs.Entries()) > 0 {
			patches = append(patches, one("labels", pairs))
		}
	}
	for _, keys := range [][2]string{{"commonLabels", "labels"}, {"commonAnnotations", "annotations"}} {
		if pairs := root.Get(keys[0]); len(pairs.Entries()) > 0 {
			patches = append(patches, one(keys[1], pairs))
		}
	}
	patches = append(patches, root.Get("patchesJson6902").Items()...)
	for _, entry := range patches {
		if file := entry.Get("path"); file != nil {
			file.Value = path.Join(dir, file.Value)
		}
	}
	known := []string{
		"apiVersion", "kind", "metadata", "resources", "bases", "configurations",
		"patches", "patchesStrategicMerge", "patchesJson6902", "labels", "commonLabels", "commonAnnotations",
	}
	for _, entry := range root.Entries() {
		if !slices.Contains(known, entry.Key) && !entry.Is(manifest.Null) {
			unknown = append(unknown, entry.Key)
		}
	}
	return patches, unknown
}

// adopt adds a patch that works after those before it. One that kustomize let pass in silence,
// and that would stop the build, is written as a comment.
func (p *plan) adopt(node *manifest.Node, crds []*manifest.Object) {
	p.patches = append(p.patches, patch{node: node})
	loaded, err := p.load(p.render())
	if err == nil && crds != nil {
		run := edit.NewRun(loaded.Outputs[len(loaded.Outputs)-1].Patches, edit.Options{})
		if _, _, err = run.Apply(crds, 0); err == nil {
			err = run.Unmatched()
		}
	}
	if err == nil {
		return
	}
	why := err.Error()
	if input, ok := errors.AsType[*report.InputError](err); ok {
		why = input.Message
	}
	why, _, _ = strings.Cut(why, "\n")
	p.patches[len(p.patches)-1].broken = why
	p.note("A patch of %s is commented out: %s.", p.Kustomization, why)
}
