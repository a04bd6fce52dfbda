package edit

import (
	"cmp"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/crdpatch/crdpatch/manifest"
)

// KustomizeTarget is the target of an entry of a kustomization's patches.
type KustomizeTarget struct {
	Group              string `json:"group" doc:"A regular expression for the object's API group."`
	Version            string `json:"version" doc:"A regular expression for the version in the object's apiVersion."`
	Kind               string `json:"kind" doc:"A regular expression for the object's kind."`
	Name               string `json:"name" doc:"A regular expression for the object's name."`
	Namespace          string `json:"namespace" doc:"A regular expression for the object's namespace."`
	LabelSelector      string `json:"labelSelector" doc:"A label selector."`
	AnnotationSelector string `json:"annotationSelector" doc:"A label selector, tested on the annotations."`
}

func (t *KustomizeTarget) selects(root *manifest.Node) (bool, error) {
	selector := types.Selector{
		ResId:              resid.ResId{Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Name: t.Name, Namespace: t.Namespace},
		LabelSelector:      t.LabelSelector,
		AnnotationSelector: t.AnnotationSelector,
	}
	objects := resmap.New()
	if err := objects.Append(header(root)); err != nil {
		return false, err
	}
	selected, err := objects.Select(selector)
	return len(selected) > 0, err
}

// check tries each part of the target on an object that the parts before it let through.
func (t *KustomizeTarget) check(source *manifest.Node) error {
	if t == nil {
		return nil
	}
	for _, part := range []KustomizeTarget{*t, {LabelSelector: t.LabelSelector}, {AnnotationSelector: t.AnnotationSelector}} {
		if _, err := part.selects(manifest.NewMap().Set("kind", manifest.NewString("Any"))); err != nil {
			return manifest.ErrorAt(source, "target: %v", err)
		}
	}
	return nil
}

// header returns the part of an object that says which one it is.
func header(root *manifest.Node) *resource.Resource {
	part := manifest.NewMap()
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		if value := root.Get(key); value != nil {
			part.Children = append(part.Children, value)
		}
	}
	return toResource(part)
}

// targets reports whether the patch's target, if it has one, selects the object.
// As in kustomize, the name that an object had before any patch still finds it.
func (s *step) targets(object *subject) bool {
	if s.Target == nil {
		return true
	}
	source := s.Source.Get("target")
	selected, err := s.Target.selects(object.Root)
	if err == nil && !selected && object.original.Name() != object.Name() {
		selected, err = s.Target.selects(object.original.Root)
	}
	if err != nil {
		s.fail(source, "", "target: %v", err)
	}
	var parts []string
	for _, part := range source.Entries() {
		parts = append(parts, part.Key+": "+part.Text())
	}
	need := s.need(source, cmp.Or(s.Target.Name, s.Target.Kind), "target {%s} matches no object", strings.Join(parts, ", "))
	switch s.Target.Name {
	case "":
		return need.try(selected, object.Kind())
	case object.Name():
		return need.try(selected, identity(object.APIVersion(), object.Kind(), object.Name()))
	}
	return need.try(selected, object.Name())
}

// mergesInto reports whether a strategic merge is for the object: by the target, or else by its own name.
func (s *step) mergesInto(object *subject, merge *resource.Resource) bool {
	if s.Target != nil {
		return s.targets(object)
	}
	wanted := identity(merge.GetApiVersion(), merge.GetKind(), merge.GetName())
	id := merge.OrgId()
	need := s.need(s.Source, wanted, "%s matches no object: it is for %s%s", s.kustomize.name, wanted, inNamespace(id.Namespace))
	matched := id.Equals(header(object.Root).CurId()) || id.Equals(header(object.original.Root).CurId())
	return need.try(matched, identity(object.APIVersion(), object.Kind(), object.Name())+inNamespace(object.Root.Get("metadata", "namespace").Text()))
}

func identity(apiVersion, kind, name string) string {
	return fmt.Sprintf("%s %s/%s", apiVersion, kind, name)
}

func inNamespace(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in " + namespace
}
