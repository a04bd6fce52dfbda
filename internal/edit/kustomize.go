package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/crdpatch/crdpatch/manifest"
)

// KustomizeOptions is the options of an entry of a kustomization's patches.
type KustomizeOptions struct {
	AllowNameChange bool `json:"allowNameChange" doc:"Lets a strategic merge change the object's name."`
	AllowKindChange bool `json:"allowKindChange" doc:"Lets a strategic merge change the object's kind."`
}

// kustomizePatch holds the operations of a JSON 6902 patch, or the documents of a strategic merge.
type kustomizePatch struct {
	name       string
	operations jsonpatch.Patch
	merges     []*resource.Resource
}

func (p *Patch) loadKustomize(dir string) error {
	source, name, text := p.Source.Get(p.operation.name), "the patch", []byte(p.Patch)
	if p.Path != "" {
		file := filepath.FromSlash(p.Path)
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		var err error
		if text, err = os.ReadFile(file); err != nil {
			if cause, ok := errors.AsType[*fs.PathError](err); ok {
				err = cause.Err
			}
			return manifest.ErrorAt(source, "cannot read the patch %s: %v", p.Path, err)
		}
		name = p.Path
	}
	patch, err := parseKustomize(bytes.TrimPrefix(text, []byte("\ufeff")))
	switch {
	case err != nil:
		return manifest.ErrorAt(source, "%s is neither a JSON 6902 patch nor a strategic merge: %v", name, err)
	case patch.operations != nil && p.Target == nil && p.CRD == nil && p.Object == nil:
		return hinted(manifest.ErrorAt(source, "%s is a JSON 6902 patch, which needs a target", name), "Add target, crd or object.")
	case len(patch.merges) > 1 && p.Target != nil:
		return manifest.ErrorAt(source, "%s holds several strategic merges, so it cannot have a target", name)
	}
	for _, merge := range patch.merges {
		if p.Options != nil && p.Options.AllowNameChange {
			merge.AllowNameChange()
		}
		if p.Options != nil && p.Options.AllowKindChange {
			merge.AllowKindChange()
		}
	}
	patch.name, p.kustomize = name, patch
	return p.Target.check(p.Source.Get("target"))
}

func parseKustomize(text []byte) (*kustomizePatch, error) {
	patch := &kustomizePatch{}
	asJSON, err := yaml.YAMLToJSON(text)
	if err == nil && bytes.HasPrefix(asJSON, []byte("[")) {
		patch.operations, err = jsonpatch.DecodePatch(asJSON)
	} else {
		patch.merges, err = resource.NewFactory(nil).SliceFromBytes(text)
	}
	if err == nil && len(patch.operations)+len(patch.merges) == 0 {
		err = errors.New("it is empty")
	}
	return patch, err
}

func (s *step) runKustomize(target *subject) {
	if s.kustomize.operations != nil {
		if s.targets(target) {
			patched, err := applyOperations(target.Root, s.kustomize.operations)
			s.adopt(target, patched, err)
		}
		return
	}
	for _, merge := range s.kustomize.merges {
		if target.dropped || !s.mergesInto(target, merge) {
			continue
		}
		patched, err := applyMerge(target.Object, merge)
		if err == nil && patched != nil && target.IsCRD() {
			kept := (&manifest.Object{Root: patched}).VersionNames()
			lost := slices.DeleteFunc(target.VersionNames(), func(name string) bool { return slices.Contains(kept, name) })
			// A merge that names only spec.version leaves the list alone.
			if len(lost) > 0 && target.Root.Get("spec", "versions") != nil {
				s.fail(s.Source, "A strategic merge replaces the whole list. Use versions, schema or a JSON 6902 patch.",
					"%s would drop %s from spec.versions of %s", s.kustomize.name, strings.Join(lost, ", "), target.Name())
				continue
			}
		}
		s.adopt(target, patched, err)
	}
}

// adopt carries a patched copy back onto the object. A nil one means that the patch deleted it.
func (s *step) adopt(target *subject, patched *manifest.Node, err error) {
	switch {
	case err != nil:
		s.fail(s.Source, "", "%s does not apply to %s: %v", s.kustomize.name, kindAndName(target.Object), err)
	case patched == nil:
		s.drop(target)
	case !target.Root.Equal(patched):
		// An entry that this patch sets or removes no longer depends on an earlier `if`.
		target.conditionals = slices.DeleteFunc(target.conditionals, func(c Conditional) bool {
			return !target.Root.Get(c.Map...).Get(c.Key).Equal(patched.Get(c.Map...).Get(c.Key))
		})
		s.guardSelector(target, func() { target.Root.Adopt(patched.Detached(s.Source)) })
		s.did(site{object: target.Object}, "applied %s", s.kustomize.name)
	}
}

// ApplyJSONPatch returns a copy of an object after a list of JSON 6902 operations.
func ApplyJSONPatch(object *manifest.Object, operations *manifest.Node) (*manifest.Object, error) {
	patch, err := jsonpatch.DecodePatch(operations.JSON())
	if err != nil {
		return nil, err
	}
	object = object.Clone()
	patched, err := applyOperations(object.Root, patch)
	if err == nil {
		object.Root.Adopt(patched)
	}
	return object, err
}

// applyOperations uses the library that kustomize uses. Its own filter around it would
// round every whole number above 2^53, in all of the object.
func applyOperations(root *manifest.Node, operations jsonpatch.Patch) (*manifest.Node, error) {
	// kustomize keeps notes of its own in annotations, so its patches count on the map being there.
	lent := root.Get("metadata").Is(manifest.Map) && root.Get("metadata", "annotations") == nil
	if lent {
		root.Ensure("metadata", "annotations")
		defer root.Get("metadata").Delete("annotations")
	}
	text, err := operations.Apply(root.JSON())
	if err != nil {
		return nil, err
	}
	parsed, err := manifest.ParseNode("the patched object", text)
	if err != nil {
		return nil, err
	}
	if !parsed.Is(manifest.Map) {
		return nil, fmt.Errorf("the result is not an object: %.40s", text)
	}
	patched := parsed.Detached(nil)
	annotations := textAnnotations(patched)
	if lent && len(annotations.Entries()) == 0 {
		patched.Get("metadata").Delete("annotations")
	}
	return patched, nil
}

func applyMerge(object *manifest.Object, merge *resource.Resource) (*manifest.Node, error) {
	target, patch := toResource(object.Root), merge.DeepCopy()
	kind := patch.GetKind()
	patch.SetGvk(target.GetGvk())
	patch.SetKind(kind)
	if err := target.ApplySmPatch(patch); err != nil {
		return nil, err
	}
	if target.IsNilOrEmpty() {
		return nil, nil
	}
	patched, err := fromYAML(target.YNode())
	if err != nil {
		return nil, err
	}
	annotations := textAnnotations(patched)
	isNote := func(entry *manifest.Node) bool {
		return slices.Contains(resource.BuildAnnotations, entry.Key) && object.Root.Get("metadata", "annotations", entry.Key) == nil
	}
	if annotations.DeleteFunc(isNote) && len(annotations.Children) == 0 {
		patched.Get("metadata").Delete("annotations")
	}
	return patched, nil
}

// textAnnotations returns an object's annotations, with a bare true or 1 made text, as kustomize writes them.
func textAnnotations(root *manifest.Node) *manifest.Node {
	annotations := root.Get("metadata", "annotations")
	for _, annotation := range annotations.Entries() {
		if annotation.Is(manifest.Bool) || annotation.Is(manifest.Number) {
			annotation.Kind = manifest.String
		}
	}
	return annotations
}
