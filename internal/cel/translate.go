package cel

import (
	"maps"
	"slices"
	"strconv"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// verdicts are the conditions on a value under which a term is true, and under which it is false.
// Where neither holds, it fails.
type verdicts struct {
	yes, no condition
	// total is set where the term never fails, and nothing is unknown.
	total bool
}

func (v verdicts) negated() verdicts { return verdicts{v.no, v.yes, v.total} }

func certain(yes condition) verdicts { return verdicts{yes, negate(yes), true} }

// translator reads terms as conditions on one value: self, or the item of a macro.
type translator struct {
	variable string
	shape    shape
	// present are the fields that a has() on the way has found, as their path's text.
	present []string
	// chosen has the side taken of each conditional inside the term at hand.
	chosen map[*term]*term
	// only is the type that an int-or-string is taken to have.
	only types.Kind
}

// translate returns what must hold of self for the rule to be true.
func (x *expression) translate() condition {
	plain := rewrite(x, syntaxRewrites(everyRelease()))
	tr := translator{variable: selfName, shape: x.scope.shape}
	if !x.scope.schema.XIntOrString {
		return tr.test(plain.terms()).yes
	}
	// A keyword for one of the two types lets the other pass, so the two translations can stand side by side.
	var both []condition
	for _, tr.only = range []types.Kind{types.IntKind, types.StringKind} {
		for _, part := range tr.test(plain.terms()).yes.operands(allKind) {
			if part.kind != keywordKind || part.name == "enum" || part.name == "format" {
				part = condition{kind: unknownKind, name: oneLine(x.text)}
			}
			both = append(both, part)
		}
	}
	return allOf(both...)
}

func (tr translator) test(t *term) verdicts {
	switch {
	case t.literal() == types.True, t.literal() == types.False:
		return certain(holds(t.literal() == types.True))
	case t.calls(operators.LogicalNot):
		return tr.test(t.args[0]).negated()
	case t.calls(operators.LogicalAnd):
		return tr.each(t.args, true)
	case t.calls(operators.LogicalOr):
		return tr.each(t.args, false).negated()
	case t.calls(operators.Conditional):
		return tr.branches(t.args[0], func(tr translator, side int) verdicts { return tr.test(t.args[side]) })
	case t.isMacro("exists_one") && t.trueItems() != nil:
		return tr.count(t, t.trueItems(), func(count int64) bool { return count == 1 })
	case t.isMacro("all", "exists") && len(t.variables) == 1 && t.eachPiece() == nil:
		return tr.items(t)
	}
	operand, operator, other := t.comparison()
	if operand != nil {
		if number, isNumber := other.literal().(types.Int); isNumber && operand.counted() != nil {
			return tr.count(t, operand.counted(), func(count int64) bool { return relates(count, operator, int64(number)) })
		}
		if operand.is(types.BoolKind) && other.is(types.BoolKind) && other.literal() == nil && t.calls(operators.Equals, operators.NotEquals) {
			return tr.alike(tr.test(operand), tr.test(other), operator == operators.Equals)
		}
	}
	// A choice inside an operand, as orValue() leaves, is a choice between two tests.
	const mostChoices = 4
	if choice := tr.openChoice(t); choice != nil && len(tr.chosen) < mostChoices {
		return tr.branches(choice.args[0], func(tr translator, side int) verdicts {
			tr.chosen = maps.Collect(maps.All(tr.chosen))
			tr.chosen[choice] = choice.args[side]
			return tr.test(t)
		})
	}
	return tr.atom(t)
}

// each translates the operands of && where want is true, and the negated ones of || where it is false.
func (tr translator) each(operands []*term, want bool) verdicts {
	var yes, no []condition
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
func (tr translator) given(t *term, truth bool) translator {
	switch {
	case t.calls(operators.LogicalNot):
		return tr.given(t.args[0], !truth)
	case t.calls(operators.LogicalAnd) && truth, t.calls(operators.LogicalOr) && !truth:
		for _, operand := range t.args {
			tr = tr.given(operand, truth)
		}
	case t.kind == hasTerm && truth:
		if path, _, ok := tr.path(t); ok && tr.reaches(path[:len(path)-1]).is(true) {
			tr.present = append(slices.Clip(tr.present), path.String())
		}
	}
	return tr
}

// branches translates a conditional. side is 1 for its then, and 2 for its else.
func (tr translator) branches(test *term, branch func(tr translator, side int) verdicts) verdicts {
	when, then, otherwise := tr.test(test), branch(tr.given(test, true), 1), branch(tr.given(test, false), 2)
	either := func(then, otherwise condition) condition {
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
	return verdicts{anyOf(allOf(a.yes, b.yes), allOf(a.no, b.no)), anyOf(allOf(a.yes, b.no), allOf(a.no, b.yes)), a.total && b.total}
}

func (tr translator) openChoice(t *term) *term {
	if t = tr.resolve(t); t.calls(operators.Conditional) {
		return t
	}
	if t.kind == macroTerm {
		return nil
	}
	for inner := range t.operands() {
		if choice := tr.openChoice(inner); choice != nil {
			return choice
		}
	}
	return nil
}

func (tr translator) resolve(t *term) *term {
	for tr.chosen[t] != nil {
		t = tr.chosen[t]
	}
	return t
}

// count translates a test of how many members of a union are set. It tells none, one and more apart.
func (tr translator) count(t *term, members []*term, takes func(int64) bool) verdicts {
	var set []condition
	for at, member := range members {
		v := tr.test(member)
		if set = append(set, v.yes); !v.total || at > 0 && takes(int64(at+1)) != takes(2) {
			return unknown(t)
		}
	}
	one, none := condition{kind: oneKind, parts: set}, negate(anyOf(set...))
	atMostOne := condition{kind: oneKind, parts: append(slices.Clip(set), none)}
	if len(set) == 2 {
		atMostOne = negate(allOf(set...))
	}
	few := map[[2]bool]condition{{false, false}: holds(false), {true, false}: none, {false, true}: one, {true, true}: atMostOne}
	if takes(2) {
		return certain(negate(few[[2]bool{!takes(0), !takes(1)}]))
	}
	return certain(few[[2]bool{takes(0), takes(1)}])
}

// items translates all() and exists() over a list.
func (tr translator) items(t *term) verdicts {
	path, list, ok := tr.path(t.target)
	if !ok || !list.decl.IsList() || list.schema.Items.Nullable || list.schema.Items.XIntOrString {
		return unknown(t)
	}
	item, _ := list.at(itemsStep)
	body := translator{variable: t.variables[0], shape: item}.test(t.args[0])
	if t.isMacro("exists") {
		body = body.negated()
	}
	v := verdicts{condition{kind: eachKind}.with(body.yes), condition{kind: someKind}.with(body.no), body.total}
	if t.isMacro("exists") {
		v = v.negated()
	}
	return tr.at(path, v)
}

func unknown(t *term) verdicts {
	c := condition{kind: unknownKind, name: oneLine(t.code().text)}
	return verdicts{yes: c, no: c}
}

// fieldPath leads from the translator's value to a field of it.
type fieldPath []fieldStep

type fieldStep struct {
	name             string
	nullable, always bool
}

func (p fieldPath) String() (text string) {
	for _, step := range p {
		text += strconv.Quote(step.name)
	}
	return text
}

// path reads a term that names the value, or a declared field of it at any depth.
func (tr translator) path(t *term) (fieldPath, shape, bool) {
	if t = tr.resolve(t); t.isName() {
		return nil, tr.shape, t.name == tr.variable
	}
	if t.kind != fieldTerm && t.kind != hasTerm {
		return nil, shape{}, false
	}
	path, owner, ok := tr.path(t.target)
	if !ok || !owner.decl.IsObject() {
		return nil, shape{}, false
	}
	field, ok := owner.at(t.escapedName())
	if !ok {
		return nil, shape{}, false
	}
	step := fieldStep{name: propertyName(owner.schema.Properties, t.escapedName()), nullable: field.schema.Nullable}
	required := owner.schema.ValueValidation != nil && slices.Contains(owner.schema.ValueValidation.Required, step.name)
	// Only the root is sure to have metadata, and a name in it.
	isOwn := tr.shape.isRoot && (len(path) == 0 && step.name == "metadata" || len(path) == 1 && path[0].name == "metadata" && step.name == "name")
	step.always = required && !step.nullable || isOwn
	return append(slices.Clip(path), step), field, true
}

// reaches returns the condition under which the field at a path is there.
func (tr translator) reaches(path fieldPath) condition { return tr.at(path, certain(holds(true))).yes }

// at turns the verdicts on a field into those on the value that holds it. Reading an absent field fails.
func (tr translator) at(path fieldPath, v verdicts) verdicts {
	for depth, step := range slices.Backward(path) {
		there := holds(true)
		if !step.always && !slices.Contains(tr.present, path[:depth+1].String()) {
			there, v.total = condition{kind: hasKind, name: step.name, nullable: step.nullable}, false
		}
		within := func(c condition) condition {
			if c.is(false) {
				return c
			}
			return allOf(there, condition{kind: fieldKind, name: step.name, nullable: step.nullable}.with(c))
		}
		v.yes, v.no = within(v.yes), within(v.no)
	}
	return v
}
