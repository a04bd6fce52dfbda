package edit

import (
	"slices"
	"sort"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

func (s *step) makeDecodable(current *subject) {
	for at, pattern := range s.Decodable {
		source := s.item("decodable", at)
		s.eachField(current, target{pattern: pattern, source: source}, func(in versionSchema, matched []*manifest.Field) {
			version := in.version
			if version == "" {
				version = current.definition().Storage()
			}
			kind := gotypes.Of(s.run.options.Go, current.definition(), version)
			if !s.need(source, "", "decodable: no selected CRD has a Go type; name its packages under goTypes").try(kind != nil) {
				if current.definition().Serves(version) {
					s.warn(in.site, "Name its package under goTypes, or select only other CRDs.", "decodable: there is no Go type for it, so nothing was added")
				}
				return
			}
			// The schema is read anew for each pass, since the one before has changed it.
			fields := func() (covered []*gotypes.Field) {
				root, _ := schema.OfVersion(current.definition(), version) // a fault in it is reported when the CRD is checked
				for field := range gotypes.Fields(root, kind) {
					if pattern.Covers(field.Path) {
						covered = append(covered, field)
					}
				}
				return covered
			}
			changed := s.addGuards(current, fields())
			for _, field := range fields() {
				// Each list passes a test of a string's length, so this refuses lists, and the empty string that the format refuses anyway.
				if _, takesList := field.StrayList(); takesList && !field.Schema.Accepts("") {
					crd.Constrain(field.Schema.Source, manifest.NewMap().Set("not", manifest.NewMap().Set("maxLength", manifest.NewInt(0))))
					changed[field.Path.String()] = true
					if field.Type.Form == gotypes.Bytes {
						s.did(site{in.object, in.version, field.Path.String()}, "refuses each list, though Go would read a list of small numbers as bytes")
					}
				}
			}
			// One finding is for them all: a pod template alone has hundreds.
			if len(changed) > 0 {
				s.did(in.at(commonParent(matched)), "made %s refuse what Go cannot decode", counted(len(changed), "field"))
			}
			s.warnOfUndecodable(in, fields())
		})
	}
}

// addGuards returns the paths of the fields that it changed.
func (s *step) addGuards(current *subject, fields []*gotypes.Field) map[string]bool {
	changed, rules := map[string]bool{}, map[*gotypes.Field]gotypes.Guard{}
	var ruled []*gotypes.Field
	for _, field := range fields {
		guard, node := field.Guard(), field.Schema.Source
		for _, keyword := range guard.Keywords {
			if keyword.Value == nil {
				node.Delete(keyword.Name)
			} else {
				put(node, keyword.Name, keyword.Value)
			}
		}
		if guard.Pattern != "" {
			crd.Constrain(node, manifest.NewMap().Set("pattern", manifest.NewString(guard.Pattern)))
		}
		if len(guard.Keywords) > 0 || guard.Pattern != "" {
			changed[field.Path.String()] = true
		}
		if guard.Rule != "" {
			ruled, rules[field] = append(ruled, field), guard
		}
	}
	// A rule costs the more, the more lists it lies in. As many are kept as fit the budget, the cheapest first.
	slices.SortStableFunc(ruled, func(a, b *gotypes.Field) int { return unboundedAbove(a) - unboundedAbove(b) })
	var added []*manifest.Node
	keepFirst := func(count int) {
		for at, rule := range added {
			node := ruled[at].Schema.Source
			if list := node.Get(crd.XValidations); list.DeleteFunc(func(other *manifest.Node) bool { return other == rule }) && len(list.Children) == 0 {
				node.Delete(crd.XValidations)
			}
		}
		added = nil
		for _, field := range ruled[:count] {
			added = append(added, Rule{Rule: rules[field].Rule, Message: rules[field].Message}.node())
			appendRule(field.Schema.Source, added[len(added)-1])
		}
	}
	fitting := len(ruled)
	if validate := s.run.options.Validate; validate != nil && len(ruled) > 0 {
		before := len(defectsOf(validate(current.Object)))
		fails := func(count int) bool {
			keepFirst(count)
			return len(defectsOf(validate(current.Object))) > before
		}
		if fails(len(ruled)) {
			fitting = sort.Search(len(ruled), func(at int) bool { return fails(at + 1) })
		}
	}
	keepFirst(fitting)
	for _, field := range ruled[:fitting] {
		changed[field.Path.String()] = true
	}
	return changed
}

// unboundedAbove counts the lists and maps around a field that have no largest size.
func unboundedAbove(field *gotypes.Field) (count int) {
	for ; field.Parent != nil; field = field.Parent {
		if holder := field.Parent.Schema; field.Path.Last().Each && holder.MaxItems == nil && holder.MaxProperties == nil {
			count++
		}
	}
	return count
}

// warnOfUndecodable says what remains, by the judge that check uses.
func (s *step) warnOfUndecodable(in versionSchema, fields []*gotypes.Field) {
	for _, field := range fields {
		at := site{in.object, in.version, field.Path.String()}
		values := field.Undecodable()
		if len(values) == 0 && field.Type != nil {
			if part, ok := field.BadPart(); ok {
				values = append(values, part)
			} else if list, ok := field.StrayList(); ok {
				values = append(values, list)
			}
		}
		switch {
		case field.Type != nil && field.Type.Form == gotypes.Custom:
			s.warn(at, "Give it its constraints with a marker or a schema patch.", "decodable: the Go type %s has marshalling of its own, so nothing was added", field.Type.Name)
		case len(values) > 0:
			hint := "Give the field the schema of its Go type."
			if field.Guard().Rule != "" {
				hint = "The rule that would refuse it does not fit the cost budget. Give the lists and maps around the field a largest size."
			} else if field.Schema.Format == "duration" {
				hint = "No rule can tell an overflow under format: duration, and other rules need that format. Bound the digits with a pattern."
			}
			s.warn(at, hint, "decodable: the server still stores %s, which Go cannot decode as %s", schema.Spell(values[0]), field.Type.Name)
		}
	}
}
