package edit

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func checkAnnotations(p *Patch) error {
	if at := slices.Index(p.In, InSelectors); at >= 0 {
		return manifest.ErrorAt(p.item("in", at), "selectors hold labels, not annotations")
	}
	return nil
}

func (s *step) setLabels(target *subject) {
	// A CRD's labels are validated with the rest of it.
	if !target.IsCRD() {
		s.checkLabels(target)
	}
	s.guardSelector(target, func() { s.setMetadata(target, "labels", s.Labels) })
}

func (s *step) checkLabels(target *subject) {
	for _, label := range s.Labels {
		if label.Value == nil {
			continue
		}
		if errs := slices.Concat(validation.IsQualifiedName(label.Key), validation.IsValidLabelValue(s.text(*label.Value))); len(errs) > 0 {
			message := fmt.Sprintf("a cluster refuses the label %s: %s: %s", label.Key, *label.Value, errs[0])
			s.findings = append(s.findings, s.finding(report.SeverityError, site{object: target.Object}, message))
		}
	}
}

func (s *step) setAnnotations(target *subject) { s.setMetadata(target, "annotations", s.Annotations) }

func (s *step) setMetadata(target *subject, field string, entries Entries[string, *string]) {
	places := s.In
	if places == nil {
		places = []Place{InMetadata}
	}
	anyPlace := s.need(s.Source, "", "%s matches nothing: no selected object has a pod template or a selector to edit", field)
	for _, place := range places {
		path := place.path(target.Object, field)
		if !anyPlace.try(path != nil) {
			continue
		}
		var changes []string
		for _, entry := range entries {
			if entry.Value == nil && s.unset(target, path, entry.Source, place) {
				changes = append(changes, "removed "+entry.Key)
			}
			if entry.Value != nil && s.set(target, path, entry.Key, s.text(*entry.Value)) {
				changes = append(changes, "set "+entry.Key)
			}
		}
		if changes == nil {
			continue
		}
		if last := len(path) - 1; len(target.Root.Get(path...).Entries()) == 0 {
			target.Root.Get(path[:last]...).Delete(path[last])
		}
		s.did(site{object: target.Object}, "%s: %s", strings.Join(path, "."), strings.Join(changes, ", "))
	}
}

// path returns the keys that lead to the place's labels or annotations, or nil where an object lacks it.
func (p Place) path(object *manifest.Object, field string) []string {
	switch template, own := podTemplate(object), ownSelector(object); {
	case p == InMetadata:
		return []string{"metadata", field}
	case p == InTemplates && template != nil:
		return append(template, "metadata", field)
	case p == InSelectors && own != nil:
		return own.labels
	}
	return nil
}

func (s *step) set(target *subject, path []string, key, value string) bool {
	conditional := target.noteCondition(path, key, Branch{If: s.If, Value: &value})
	return put(target.Root.Ensure(path...), key, manifest.NewString(value)) || conditional
}

func (s *step) unset(target *subject, path []string, key *manifest.Node, place Place) bool {
	values := target.Root.Get(path...)
	known := values.Keys()
	removed := target.noteCondition(path, key.Key, Branch{If: s.If})
	removed = values.Delete(key.Key) != nil || removed
	// A condition can guard an entry of a map, and not an item of this list.
	if place == InSelectors && s.If == "" {
		selector := target.Root.Get(path[:len(path)-1]...)
		expressions := selector.Get("matchExpressions")
		if expressions.DeleteFunc(func(item *manifest.Node) bool { return item.Get("key").Text() == key.Key }) {
			removed = true
			if len(expressions.Children) == 0 {
				selector.Delete("matchExpressions")
			}
		}
	}
	return s.need(key, key.Key, "%s: %q matches no key to remove", s.operation.name, key.Key).try(removed, known...)
}
