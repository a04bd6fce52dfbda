package patches

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// lostDefaults marks the schemas that lose their default, and those that have such a schema below them.
type lostDefaults struct {
	own, below map[*manifest.Node]bool
}

// loosenAround adjusts the constraints of one schema that saw the lost defaults below it filled in.
func (l *lowering) loosenAround(at use, lost lostDefaults) {
	s := at.holder
	at.node = s.Get("enum")
	if at.node != nil {
		l.remove(at, report.Validation, "it does not demand fields that have lost their default")
	}
	at.node = s.Get("minProperties")
	if at.node != nil && lost.count(s) > 0 {
		if least := int64(float(at.node)) - lost.count(s); least > 0 {
			s.Set("minProperties", manifest.NewInt(least))
		} else {
			s.Delete("minProperties")
		}
		l.weakened(at, report.Validation, "minProperties lowered by the fields that have lost their default")
	}
	for _, key := range crd.Junctors {
		at.node = s.Get(key)
		if at.node == nil {
			continue
		}
		before := at.node.Clone()
		inexact := func(branch *manifest.Node) bool { return !lost.restate(branch, s) }
		switch {
		case key == "allOf" && at.node.DeleteFunc(inexact):
			if crd.IsZero(at.node) {
				s.Delete(key)
			}
			l.weakened(at, report.Validation, "the branches of allOf that counted on a default removed")
		case key != "allOf" && slices.ContainsFunc(branches(at.node), inexact):
			l.remove(at, report.Validation, "it does not count on a default")
		case !at.node.Equal(before):
			l.lossless(at, key+" restated, to judge an absent field as it judged its default")
		}
	}
}

func branches(junctor *manifest.Node) []*manifest.Node {
	if junctor.Is(manifest.Map) {
		return []*manifest.Node{junctor}
	}
	return junctor.Items()
}

func (lost lostDefaults) count(s *manifest.Node) (count int64) {
	for _, property := range s.Get("properties").Entries() {
		if lost.own[property] {
			count++
		}
	}
	return count
}

// restate edits a branch so that it judges a value without the lost defaults as it judged
// that value with them. It returns false where no such branch can be written.
func (lost lostDefaults) restate(branch, declared *manifest.Node) bool {
	if !branch.Is(manifest.Map) || !lost.below[declared] {
		return true
	}
	countsFields := branch.Get("minProperties") != nil || branch.Get("maxProperties") != nil
	if branch.Get("enum") != nil || countsFields && lost.count(declared) > 0 {
		return false
	}
	for _, property := range declared.Get("properties").Entries() {
		if !lost.own[property] {
			continue
		}
		passes, err := accepts(branch.Get("properties", property.Key), filledDefault(property))
		switch {
		case err != nil:
			return false
		case passes:
			crd.SetRequired(branch, property.Key, false)
		default:
			crd.SetRequired(branch, property.Key, true)
		}
	}
	exact := lost.restate(branch.Get("items"), declared.Get("items"))
	for _, constraint := range branch.Get("properties").Entries() {
		exact = exact && lost.restate(constraint, crd.Child(declared, constraint.Key))
	}
	for _, key := range crd.Junctors {
		for _, inner := range branches(branch.Get(key)) {
			exact = exact && lost.restate(inner, declared)
		}
	}
	return exact
}

// filledDefault returns the value that an absent field gets: its default, with those below it.
func filledDefault(s *manifest.Node) *manifest.Node {
	filled := crd.DefaultOf(s).Clone()
	walkValue(s, filled, func(s, value *manifest.Node) {
		for _, property := range s.Get("properties").Entries() {
			if inner := crd.DefaultOf(property); inner != nil && value.Is(manifest.Map) && value.Get(property.Key) == nil {
				value.Set(property.Key, inner.Clone())
			}
		}
	})
	return filled
}

// accepts asks the server's own validator whether a value meets a constraint.
func accepts(constraint, value *manifest.Node) (bool, error) {
	s, err := schema.Read(constraint)
	return err == nil && s.Matches(schema.ValueOf(value)), err
}

// unembed lets an embedded resource do without a kind or apiVersion that has lost its default.
// It declares the fields that the mark kept from being pruned.
func (l *lowering) unembed(at use) {
	s := at.holder
	at.node = s.Get(crd.XEmbedded)
	if !at.node.IsTrue() {
		return
	}
	for _, name := range []string{"apiVersion", "kind"} {
		if s.Get("properties", name) == nil {
			s.Ensure("properties").Set(name, typed("string"))
		}
	}
	s.Ensure("properties", "metadata").Set("type", manifest.NewString("object")).Set(crd.XPreserve, manifest.NewBool(true))
	l.remove(at, report.Validation, "it does not demand a field that has lost its default, and metadata is not checked")
}
