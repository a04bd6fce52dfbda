package keywords

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// verdicts are the conditions on a value under which a term is true, and under which it is false.
// Where neither holds, it fails.
type verdicts struct {
	yes, no Condition
	// total is set where the term never fails, and nothing is unknown.
	total bool
}

func (v verdicts) negated() verdicts { return verdicts{v.no, v.yes, v.total} }

func certain(yes Condition) verdicts { return verdicts{yes, Negate(yes), true} }

// translator reads terms as conditions on one value: self, or the item of a macro.
type translator struct {
	variable string
	self     compile.SchemaType
	// present are the fields that a has() on the way has found, as their path's text.
	present []string
	// chosen has the side taken of each conditional inside the term at hand.
	chosen map[*compile.Term]*compile.Term
	// only is the type that an int-or-string is taken to have.
	only types.Kind
}

// translate returns what must hold of self for the rule to be true.
// plain is x in the oldest syntax.
func translate(x, plain *compile.Expression) Condition {
	tr := translator{variable: syntax.Self, self: x.Scope.SchemaType}
	if !x.Scope.Schema.XIntOrString {
		return tr.test(plain.Root()).yes
	}
	// A keyword for one of the two types lets the other pass, so the two translations can stand side by side.
	var both []Condition
	for _, tr.only = range []types.Kind{types.IntKind, types.StringKind} {
		for _, part := range tr.test(plain.Root()).yes.operands(allKind) {
			if part.kind != keywordKind || part.name == "enum" || part.name == "format" {
				part = Condition{kind: unknownKind, name: x.Excerpt()}
			}
			both = append(both, part)
		}
	}
	return allOf(both...)
}

// test gives up on a term whose keywords would be out of proportion. Each ? : repeats its test, so nested ones double.
func (tr translator) test(t *compile.Term) verdicts {
	const mostForAnyTerm, mostForEachPart = 200, 8
	most := mostForAnyTerm
	for range t.All() {
		most += mostForEachPart
	}
	v := tr.unbounded(t)
	if v.yes.isLarger(most) || v.no.isLarger(most) {
		return unknown(t)
	}
	return v
}

func (tr translator) unbounded(t *compile.Term) verdicts {
	switch {
	case t.Literal() == types.True, t.Literal() == types.False:
		return certain(Holds(t.Literal() == types.True))
	case t.Calls(operators.LogicalNot):
		return tr.test(t.Args[0]).negated()
	case t.Calls(operators.LogicalAnd):
		return tr.each(t.Args, true)
	case t.Calls(operators.LogicalOr):
		return tr.each(t.Args, false).negated()
	case t.Calls(operators.Conditional):
		return tr.branches(t.Args[0], func(tr translator, side int) verdicts { return tr.test(t.Args[side]) })
	case t.IsMacro("exists_one") && t.TrueItems() != nil:
		return tr.count(t, t.TrueItems(), func(count int64) bool { return count == 1 })
	case t.IsMacro("all", "exists") && len(t.Variables) == 1 && eachPiece(t) == nil:
		return tr.items(t)
	}
	operand, operator, other := t.Comparison()
	if operand != nil {
		if number, isNumber := other.Literal().(types.Int); isNumber && operand.Counted() != nil {
			return tr.count(t, operand.Counted(), func(count int64) bool { return relates(count, operator, int64(number)) })
		}
		if operand.IsOfType(types.BoolKind) && other.IsOfType(types.BoolKind) && other.Literal() == nil && t.Calls(operators.Equals, operators.NotEquals) {
			return tr.alike(tr.test(operand), tr.test(other), operator == operators.Equals)
		}
	}
	// A choice inside an operand, as orValue() leaves, is a choice between two tests.
	const mostChoices = 4
	if choice := tr.openChoice(t); choice != nil && len(tr.chosen) < mostChoices {
		return tr.branches(choice.Args[0], func(tr translator, side int) verdicts {
			tr.chosen = maps.Collect(maps.All(tr.chosen))
			tr.chosen[choice] = choice.Args[side]
			return tr.test(t)
		})
	}
	return tr.atom(t)
}

// each translates the operands of && where want is true, and the negated ones of || where it is false.
func (tr translator) each(operands []*compile.Term, want bool) verdicts {
	var yes, no []Condition
	total := true
	for _, operand := range operands {
		v := tr.test(operand)
		if !want {
			v = v.negated()
		}
		yes, no, total = append(yes, v.yes), append(no, v.no), total && v.total
		tr = tr.given(operand, want)
	}
	return verdicts{allOf(yes...), anyOf(no...), total}
}

// given adds the fields that are present where the term has that truth.
func (tr translator) given(t *compile.Term, truth bool) translator {
	for test := range logic.Implied(t, truth, (*compile.Term).Operation) {
		if path, _, ok := tr.path(test); ok && test.Kind == compile.HasTerm && tr.reaches(path.Parent()).is(true) {
			tr.present = append(slices.Clip(tr.present), path.String())
		}
	}
	return tr
}

// branches translates a conditional. side is 1 for its then, and 2 for its else.
func (tr translator) branches(test *compile.Term, branch func(tr translator, side int) verdicts) verdicts {
	when, then, otherwise := tr.test(test), branch(tr.given(test, true), 1), branch(tr.given(test, false), 2)
	either := func(then, otherwise Condition) Condition {
		switch {
		case when.total && otherwise.is(true):
			return anyOf(when.no, then)
		case when.total && then.is(true):
			return anyOf(when.yes, otherwise)
		}
		return anyOf(allOf(when.yes, then), allOf(when.no, otherwise))
	}
	return verdicts{either(then.yes, otherwise.yes), either(then.no, otherwise.no), when.total && then.total && otherwise.total}
}

func (translator) alike(a, b verdicts, want bool) verdicts {
	if !want {
		b = b.negated()
	}
	// The plain form names each side twice, which doubles with each link of a chain. oneOf names it once.
	const mostRepeated = 12
	if a.total && b.total && (a.yes.isLarger(mostRepeated) || b.yes.isLarger(mostRepeated)) {
		return certain(Condition{kind: oneKind, parts: []Condition{a.yes, b.no}})
	}
	return verdicts{anyOf(allOf(a.yes, b.yes), allOf(a.no, b.no)), anyOf(allOf(a.yes, b.no), allOf(a.no, b.yes)), a.total && b.total}
}

func (tr translator) openChoice(t *compile.Term) *compile.Term {
	t = tr.resolve(t)
	if t.Calls(operators.Conditional) {
		return t
	}
	if t.Kind == compile.MacroTerm {
		return nil
	}
	for _, inner := range t.Operands() {
		if choice := tr.openChoice(inner); choice != nil {
			return choice
		}
	}
	return nil
}

func (tr translator) resolve(t *compile.Term) *compile.Term {
	for tr.chosen[t] != nil {
		t = tr.chosen[t]
	}
	return t
}

// count translates a test of how many members of a union are set. It tells none, one and more apart.
func (tr translator) count(t *compile.Term, members []*compile.Term, takes func(int64) bool) verdicts {
	var set []Condition
	for at, member := range members {
		v := tr.test(member)
		set = append(set, v.yes)
		if !v.total || at > 0 && takes(int64(at+1)) != takes(2) {
			return unknown(t)
		}
	}
	one, none := Condition{kind: oneKind, parts: set}, Negate(anyOf(set...))
	atMostOne := Condition{kind: oneKind, parts: append(slices.Clip(set), none)}
	if len(set) == 2 {
		atMostOne = Negate(allOf(set...))
	}
	byCount := map[[2]bool]Condition{{false, false}: Holds(false), {true, false}: none, {false, true}: one, {true, true}: atMostOne}
	if takes(2) {
		return certain(Negate(byCount[[2]bool{!takes(0), !takes(1)}]))
	}
	return certain(byCount[[2]bool{takes(0), takes(1)}])
}

// items translates all() and exists() over a list.
func (tr translator) items(t *compile.Term) verdicts {
	path, list, ok := tr.path(t.Target)
	if !ok || !list.Decl.IsList() || list.Schema.Items.Nullable || list.Schema.Items.XIntOrString {
		return unknown(t)
	}
	item, _ := list.At(compile.ItemsStep)
	body := translator{variable: t.Variables[0], self: item}.test(t.Args[0])
	if t.IsMacro("exists") {
		body = body.negated()
	}
	v := verdicts{Condition{kind: eachKind}.with(body.yes), Condition{kind: someKind}.with(body.no), body.total}
	if t.IsMacro("exists") {
		v = v.negated()
	}
	return tr.at(path, v)
}

func unknown(t *compile.Term) verdicts {
	c := Condition{kind: unknownKind, name: syntax.Excerpt(t.Code().Text)}
	return verdicts{yes: c, no: c}
}

// path reads a term that names the value, or a declared field of it at any depth.
func (tr translator) path(t *compile.Term) (manifest.Path, compile.SchemaType, bool) {
	t = tr.resolve(t)
	if t.IsName() {
		return nil, tr.self, t.Name == tr.variable
	}
	if t.Kind != compile.FieldTerm && t.Kind != compile.HasTerm {
		return nil, compile.SchemaType{}, false
	}
	path, owner, ok := tr.path(t.Target)
	if !ok || !owner.Decl.IsObject() {
		return nil, compile.SchemaType{}, false
	}
	field, ok := owner.At(t.EscapedName())
	if !ok {
		return nil, compile.SchemaType{}, false
	}
	return path.Field(compile.PropertyName(owner.Schema.Properties, t.EscapedName())), field, true
}

// has returns the condition under which the last field of a path is there, given that its owner is, and whether it may be null.
func (tr translator) has(path manifest.Path) (there Condition, nullable bool) {
	owner := tr.self
	for _, step := range path.Parent() {
		owner, _ = owner.Field(step.Name)
	}
	// An older target loses its defaults. Only the root is sure to have metadata, and a name in it.
	presence := schema.PresenceInStructural(owner.Schema, path.Last().Name).WithoutDefault()
	isOwn := tr.self.IsRoot && path.Covers(manifest.PathOf("metadata", "name"))
	if presence.HasValue() || isOwn || slices.Contains(tr.present, path.String()) {
		return Holds(true), presence.Nullable
	}
	return Condition{kind: hasKind, name: path.Last().Name, nullable: presence.Nullable}, presence.Nullable
}

// reaches returns the condition under which the field at a path is there.
func (tr translator) reaches(path manifest.Path) Condition {
	return tr.at(path, certain(Holds(true))).yes
}

// at turns the verdicts on a field into those on the value that holds it. Reading an absent field fails.
func (tr translator) at(path manifest.Path, v verdicts) verdicts {
	for depth, step := range slices.Backward(path) {
		there, nullable := tr.has(path[:depth+1])
		v.total = v.total && there.is(true)
		within := func(c Condition) Condition {
			if c.is(false) {
				return c
			}
			return allOf(there, Condition{kind: fieldKind, name: step.Name, nullable: nullable}.with(c))
		}
		v.yes, v.no = within(v.yes), within(v.no)
	}
	return v
}
