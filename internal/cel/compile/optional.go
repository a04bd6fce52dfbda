package compile

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
)

import apiservercel "k8s.io/apiserver/pkg/cel"

// Where a variable holds an optional, as oldSelf does under optionalOldSelf, some releases give the object's JSON in place
// of its CEL value. So they do where a selection starts at any other optional, as in l.first().?a. They then find no escaped
// name, take a null for a value, and give a date as a string and a set as a plain list. self.?a.b is not affected: it starts at self.

// Selections returns the selections that end in the term, the first one first, if they start at an optional. It is nil
// for any other term, and for a selection that is not the last.
func (t *Term) Selections() (steps []*Term) {
	if t.Parent != nil && t.Parent.container() == t {
		return nil
	}
	start := t
	for ; start.container() != nil; start = start.container() {
		steps = slices.Insert(steps, 0, start)
	}
	if !start.IsOptional() {
		return nil
	}
	return steps
}

// container returns what the term selects a field or member of, or nil.
func (t *Term) container() *Term {
	if t.selects() || t.Calls(operators.Index, operators.OptIndex) {
		return t.Operands()[0]
	}
	return nil
}

// MisreadsJSON reports whether a release that reads JSON may refuse a good object for the term,
// which then is an optional oldSelf or ends such selections.
func (t *Term) MisreadsJSON() bool {
	if !t.isOptionalOldSelf() {
		steps := t.Selections()
		return steps != nil && !steps[0].container().isOptionalOldSelf() && t.differsInJSON(steps)
	}
	// A scalar survives the trip, and a rule that passes each update never looks at the value.
	self := t.Source.Scope.Decl
	if t.passesUpdates() || !self.IsObject() && !self.IsList() && !self.IsMap() || t.presenceTest() != nil {
		return false
	}
	var steps []*Term
	last := t
	for last.Parent != nil && (last.Parent.container() == last || last.Parent.Calls("value", "orValue") && last.Parent.Target == last) {
		last = last.Parent
		steps = append(steps, last)
	}
	return last.differsInJSON(steps)
}

// passesUpdates reports whether the term's rule starts with `oldSelf.hasValue() ||`.
func (t *Term) passesUpdates() bool {
	root := t.root()
	return root.Calls(operators.LogicalOr) && root.Args[0].Calls("hasValue") && root.Args[0].Target.isOptionalOldSelf()
}

func (t *Term) isOptionalOldSelf() bool {
	return t.IsName() && t.Name == syntax.OldSelf && t.IsOptional() && t.binder() == nil
}

// differsInJSON reports whether what the rule asks of the term, which some steps lead to, may have a worse answer in JSON.
func (t *Term) differsInJSON(steps []*Term) bool {
	switch {
	case slices.ContainsFunc(steps, (*Term).selectsEscapedName):
		return true
	case t.presenceTest() != nil:
		return t.selectsNullable() && t.presenceTest().Polarity() <= 0
	case t.Parent != nil && t.Parent.Measured() == t:
		return t.selectsNullable()
	}
	return t.selectsNullable() || slices.ContainsFunc(t.Sources(), func(s SchemaType) bool { return s.Holds(differsFromJSON) })
}

// FindsNull reports whether the term ends such selections, and a release that reads JSON passes more objects for it:
// the rule asks for the field to be there, and a null will do. A rewrite keeps that, or it would refuse what those releases took.
func (t *Term) FindsNull() bool {
	return t.Selections() != nil && t.selectsNullable() && t.presenceTest() != nil && t.presenceTest().Polarity() > 0
}

// LastSelection returns the outermost of the selections that start at the term, or the term itself.
func (t *Term) LastSelection() *Term {
	for t.Parent != nil && t.Parent.container() == t {
		t = t.Parent
	}
	return t
}

// presenceTest returns the has() or hasValue() that is all that the rule asks of the term, or nil.
func (t *Term) presenceTest() *Term {
	switch {
	case t.Kind == HasTerm:
		return t
	case t.Parent != nil && t.Parent.Calls("hasValue"):
		return t.Parent
	}
	return nil
}

func (t *Term) selectsEscapedName() bool {
	name, _ := apiservercel.Unescape(t.Name)
	return t.selects() && t.Target.HeldType().Kind() == types.StructKind && name != t.Name
}

func (t *Term) selectsNullable() bool {
	return slices.ContainsFunc(t.Sources(), func(s SchemaType) bool { return s.Schema.Nullable && !s.isMember })
}

func differsFromJSON(s SchemaType) bool {
	for name := range s.Schema.Properties {
		if escaped, _ := apiservercel.Escape(name); escaped != name {
			return true
		}
	}
	return isConverted(s.Schema) || s.HasNullableField() || s.IsSet() || s.ListType() == "map"
}
