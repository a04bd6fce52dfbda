// Package fix tries the fixes that findings propose, and writes them where the author would.
//
// A fix is a list of edits to a CRD, as data. The same edit has three spellings:
//
//	maxItems: 16                                                      in the YAML file
//	- {crd: widgets.example.com, schema: {spec.hosts: {maxItems: 16}}}  as a patch of crdpatch.yaml
//	// +kubebuilder:validation:MaxItems=16                            as a marker in Go source
//
// A [Trial] applies each fix to a copy of its CRD, and keeps those after which the CRD installs and the
// finding is gone. A [Draft] then makes the edits in the text of the user's files, in memory.
package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// step is an edit with its place looked up in one copy of a CRD. Looking all places up before the
// first change keeps a removal from shifting the indexes of the other edits.
type step struct {
	report.Edit
	// field and its schema are set for an edit inside a schema, and owner is the schema of the object that has the field.
	field         manifest.Path
	schema, owner *manifest.Node
	// place leads from the schema, or else from the CRD's root, as far as the keys exist. missing are the others.
	place   crd.Place
	missing []string
	value   *manifest.Node
}

// Applied returns a copy of the CRD with the edits made.
func Applied(d crd.Definition, edits []report.Edit) (crd.Definition, error) {
	d = crd.Of(d.Clone())
	return d, apply(d, edits)
}

func apply(d crd.Definition, edits []report.Edit) error {
	steps, err := locate(d, edits)
	for _, s := range steps {
		s.apply()
	}
	return err
}

func locate(d crd.Definition, edits []report.Edit) (steps []step, err error) {
	for _, e := range edits {
		s := step{Edit: e, place: crd.Place{d.Root}}
		if e.Value != nil {
			if s.value, err = manifest.ParseNode("", e.Value); err != nil {
				return nil, err
			}
			s.value = s.value.Detached(nil)
		}
		if e.Path != "" {
			if s.field, err = manifest.ParsePath(e.Path); err != nil {
				return nil, err
			}
			s.schema = d.Schema(cmp.Or(e.Version, d.Storage()))
			for _, next := range s.field {
				s.owner, s.schema = s.schema, crd.Below(s.schema, next)
			}
			s.place = crd.Place{s.schema}
		}
		s.follow()
		if !s.isPossible() {
			return nil, fmt.Errorf("%s has no place for the edit %s %s %v", d.Name(), e.Op, e.Path, e.Keys)
		}
		steps = append(steps, s)
	}
	return steps, nil
}

func (s *step) follow() {
	for s.missing = s.Keys; len(s.missing) > 0; s.missing = s.missing[1:] {
		next := s.place.End().Get(s.missing[0])
		if index, err := strconv.Atoi(s.missing[0]); err == nil && index >= 0 && index < len(s.place.End().Items()) {
			next = s.place.End().Items()[index]
		}
		if next == nil {
			return
		}
		s.place = append(s.place, next)
	}
}

func (s step) isPossible() bool {
	switch {
	case s.place[0] == nil:
		return false
	case len(s.Keys) == 0:
		return s.removesField() && len(s.field) > 0 && s.field.Last().IsName()
	case s.Op == report.Set || s.Op == report.Append:
		return s.value != nil && (s.node() != nil || s.place.End().Is(manifest.Map))
	}
	return s.node() != nil
}

// node returns what is at the edit's place now, or nil.
func (s step) node() *manifest.Node {
	if len(s.missing) > 0 {
		return nil
	}
	return s.place.End()
}

func (s step) removesField() bool { return s.Op == report.Remove && len(s.Keys) == 0 }

// keyword returns the keyword of a schema that the edit sets or removes as a whole, or "".
func (s step) keyword() string {
	if s.schema == nil || len(s.Keys) != 1 {
		return ""
	}
	return s.Keys[0]
}

// rule returns the entry of x-kubernetes-validations that the edit changes or removes, or nil.
func (s step) rule() *manifest.Node {
	if s.schema == nil || len(s.place) < 3 || s.Keys[0] != crd.XValidations {
		return nil
	}
	return s.place[2]
}

// isDone reports whether the CRD is already as the edit would leave it.
func (s step) isDone() bool {
	switch {
	case s.removesField():
		return s.owner.Get("properties", s.field.Last().Name) == nil
	case s.Op == report.Set:
		return s.node().Equal(s.value)
	case s.Op == report.Append:
		return slices.ContainsFunc(s.node().Items(), s.value.Equal)
	}
	// An earlier edit may have removed the node, or one above it.
	for at, node := range s.place[1:] {
		if !slices.Contains(s.place[at].Children, node) {
			return true
		}
	}
	return false
}

// rest returns the list that a removal takes an item out of, without that item.
func (s step) rest() *manifest.Node {
	list := s.place[len(s.place)-2].Detached(nil)
	list.DeleteFunc(s.node().Equal)
	return list
}

// removed returns the place that a removal takes out. A list goes with its last item: a server omits an
// empty one, which GitOps tools then take for drift.
func (s step) removed() crd.Place {
	holder := s.place[:len(s.place)-1]
	if len(holder) > 1 && len(holder.End().Children) == 1 && (holder.End().Is(manifest.List) || holder.End().Key == "subresources") {
		return holder
	}
	return s.place
}

func (s step) apply() {
	switch {
	case s.isDone():
	case s.removesField():
		edit.RemoveProperty(s.owner, s.field.Last().Name)
	case s.Op == report.Remove:
		gone := s.removed()
		gone[len(gone)-2].DeleteFunc(func(child *manifest.Node) bool { return child == gone.End() })
	case s.Op == report.Respell:
		s.node().Respell()
	case s.node() != nil && s.Op == report.Set:
		s.node().Adopt(s.value)
	case s.node() != nil:
		s.node().Append(s.value)
	default:
		holder, key := s.place.End().Ensure(s.missing[:len(s.missing)-1]...), s.missing[len(s.missing)-1]
		if s.Op == report.Set {
			holder.Set(key, s.value)
		} else if !slices.ContainsFunc(holder.Get(key).Items(), s.value.Equal) {
			crd.AppendTo(holder, key, s.value)
		}
	}
}

// clash reports whether two edits ask different things of one place, or one changes what the other rests on.
func clash(a, b report.Edit) bool {
	shared := min(len(a.Keys), len(b.Keys))
	if a.Path != b.Path || a.Path != "" && a.Version != b.Version || !slices.Equal(a.Keys[:shared], b.Keys[:shared]) {
		return false
	}
	return a.Op != report.Append && b.Op != report.Append && !sameEdit(a, b)
}

func sameEdit(a, b report.Edit) bool {
	return a.Op == b.Op && a.Version == b.Version && a.Path == b.Path && slices.Equal(a.Keys, b.Keys) && slices.Equal(a.Value, b.Value)
}

// Joined returns the edits of two fixes of one CRD, each once. ok is false where two of them clash.
func Joined(edits, more []report.Edit) (_ []report.Edit, ok bool) {
	joined := slices.Clone(edits)
	for _, e := range more {
		if slices.ContainsFunc(edits, func(other report.Edit) bool { return clash(e, other) }) {
			return edits, false
		}
		if !slices.ContainsFunc(edits, func(other report.Edit) bool { return sameEdit(e, other) }) {
			joined = append(joined, e)
		}
	}
	return joined, true
}
