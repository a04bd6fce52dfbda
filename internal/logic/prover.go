package logic

import (
	"slices"
	"strings"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Prover reasons about the objects that one schema accepts, as the rules of another, or the same, see them.
type Prover struct {
	// Splits is how many choices one question may take apart before it is given up.
	Splits int
	// GivenUp counts the questions that ran out of splits or of work.
	GivenUp int

	root view
	// premises has the sides of each rule's && by the fields that they read, and under "" those that read none.
	premises map[*schema.Schema]map[string][]premise
	strings  regular.Memo
}

type premise struct {
	rule *schema.Rule
	test *syntax.Expr
}

// NewProver returns a prover for the objects of old under the rules of next. Both are roots.
func NewProver(old, next *schema.Schema) *Prover {
	return &Prover{Splits: mostSplits, root: view{old: old, next: next}, premises: map[*schema.Schema]map[string][]premise{}}
}

// Can is false where it is proved that the rule at the path never has one of the outcomes. The old
// schema's keywords are taken to hold, and each of its other rules to have one of the given outcomes, if any.
func (p *Prover) Can(rule *schema.Rule, path manifest.Path, outcomes, given syntax.Outcome) bool {
	tree := treeOf(rule)
	if tree == nil {
		return true
	}
	if outcomes == syntax.Fails && !rule.IsTransition() {
		q, _, _ := p.ask(nil, 0)
		// A rule does not run on a null.
		q.views[syntax.Self] = viewOf(p.root.old.At(path), p.root.next.At(path), false)
		unconstrained := &branch{question: q}
		if unconstrained.isGuarded(tree, nil) {
			return false
		}
	}
	parts := []*syntax.Expr{tree}
	if outcomes&syntax.True == 0 && outcomes&syntax.False != 0 {
		parts = tree.Operands(syntax.And)
	}
	return slices.ContainsFunc(parts, func(part *syntax.Expr) bool {
		q, field, there := p.ask(path, given)
		q.except = rule
		claims := append(there, claim{q.applied(premise{rule, part}, field), outcomes}, q.applies(rule, field))
		var fields []string
		for _, c := range claims {
			fields = append(fields, c.Fields()...)
		}
		return q.isPossible(claims, fields)
	})
}

// treeOf returns a rule's tree, or nil where that may not say what the server does. A field that is selected from an
// optional oldSelf is read as raw JSON: its name is not unescaped, a null is there, a time is text, and a set has an order.
func treeOf(rule *schema.Rule) *syntax.Expr {
	if rule.OptionalOldSelf == nil {
		return rule.Parsed().Tree
	}
	isMentioned := schema.Mentions(rule.Rule)
	isOdd := func(s *schema.Schema) bool { return s.Nullable || IsConverted(s) || s.ListType() != "atomic" }
	for path, field := range rule.Self().Paths() {
		name := crd.LastName(path)
		if escaped, _ := apiservercel.Escape(name); name != "" && isMentioned(name) && (escaped != name || field.Contains(isOdd)) {
			return nil
		}
	}
	return rule.Parsed().Tree
}

// CanHold is false where it is proved that no object has the field at the path; or, with a value, has it with that value.
// It consults only the rules that name that field, or none.
func (p *Prover) CanHold(path manifest.Path, value any) bool {
	q, field, there := p.ask(path, syntax.True)
	if value != nil {
		there = append(there, claim{syntax.Call(syntax.Equals, field, syntax.Constant(value)), syntax.True})
	}
	// This is asked of each field, so it gets a part of the effort.
	q.splits, q.work, q.skipsFilters = q.splits/4, q.work/4, true
	return q.isPossible(there, []string{crd.LastName(path)})
}

// question is one search for a contradiction.
type question struct {
	*Prover
	given  syntax.Outcome
	except *schema.Rule
	// fields are those that the question reads. Only rules that read one of them are consulted.
	fields []string
	views  map[string]view
	// earlier has, for a variable, the one that stands for its value before an update.
	earlier map[string]*syntax.Expr
	// passes says of a filter whether any item can pass it.
	passes map[string]bool
	// skipsFilters takes each filter that is not in passes to pass some item.
	skipsFilters bool
	// splits and work are what is left of the bounds.
	splits, work int
}

// Few splits can be much work, as on a sum of hundreds of tests. Work is counted in expressions looked at.
const mostSplits, workPerSplit = 1500, 2000

func (q *question) isGivenUp() bool { return q.splits < 0 || q.work < 0 }

// ask returns the field at the path as an expression on the root, and the claims that it is there.
func (p *Prover) ask(path manifest.Path, given syntax.Outcome) (q *question, field *syntax.Expr, there []claim) {
	q = &question{
		Prover: p, given: given, splits: p.Splits, work: p.Splits * workPerSplit, passes: map[string]bool{},
		views: map[string]view{syntax.Self: p.root, syntax.OldSelf: p.root}, earlier: map[string]*syntax.Expr{syntax.Self: syntax.Named(syntax.OldSelf)},
	}
	field = syntax.Named(syntax.Self)
	for _, step := range path {
		if !step.Each {
			field = field.Select(syntax.Field, step.Name)
			continue
		}
		item, isMember := q.memberOf(field)
		there = append(there, isMember...)
		if q.viewOf(field).isMap() {
			field, q.earlier[item.Name] = syntax.Call(syntax.Index, field, item), item
			continue
		}
		// A rule does not run on a null.
		own := q.views[item.Name]
		own.nullable = false
		field, q.earlier[item.Name] = item, syntax.Named("old"+item.Name)
		q.views[item.Name], q.views["old"+item.Name] = own, own
	}
	return q, field, append(there, claim{field, syntax.Gives})
}

// before returns a field as it was before an update, or nil where the server would not know that.
func (q *question) before(field *syntax.Expr) *syntax.Expr {
	if field.Contains(func(e *syntax.Expr) bool {
		return e.Op == syntax.Literal || e.Op == syntax.Variable && q.earlier[e.Name] == nil
	}) {
		return nil
	}
	return field.Substitute(q.earlier)
}

// existed is the test that a field from before is there.
func existed(field *syntax.Expr) *syntax.Expr {
	switch {
	case field.Op == syntax.Field:
		return syntax.Call(syntax.And, existed(field.Args[0]), field.Presence())
	case field.Op == syntax.Index:
		return syntax.Call(syntax.And, existed(field.Args[0]), syntax.Call(syntax.In, field.Args[1], field.Args[0]))
	case field.Name == syntax.OldSelf:
		return syntax.Named(syntax.HasOldSelf)
	}
	return syntax.Named("has" + field.Name)
}

// applied returns a rule's test as an expression on the root, or nil.
func (q *question) applied(p premise, field *syntax.Expr) *syntax.Expr {
	values := map[string]*syntax.Expr{syntax.Self: field}
	if p.rule.IsTransition() {
		before := q.before(field)
		if before == nil {
			return nil
		}
		values[syntax.OldSelf], values[syntax.HasOldSelf] = before, existed(before)
	}
	return p.test.Substitute(values)
}

// applies is the claim that the server runs the rule.
func (q *question) applies(rule *schema.Rule, field *syntax.Expr) claim {
	if rule.OnCreate() {
		return claim{field, syntax.Gives}
	}
	return claim{existed(q.before(field)), syntax.True}
}

// rulesOn returns what the old schema's rules say of a field that is there.
func (q *question) rulesOn(field *syntax.Expr) (claims []claim) {
	own := q.viewOf(field)
	isBefore := func(e *syntax.Expr) bool { return e.Op == syntax.Variable && strings.HasPrefix(e.Name, "old") }
	if q.given == 0 || own.old == nil || own.nullable || len(own.old.Rules) == 0 || field.Contains(isBefore) {
		return nil
	}
	if q.premises[own.old] == nil {
		q.premises[own.old] = premisesOf(own.old)
	}
	for _, name := range q.fields {
		for _, p := range q.premises[own.old][name] {
			test := q.applied(p, field)
			if test == nil || p.rule == q.except {
				continue
			}
			if !p.rule.OnCreate() {
				test = syntax.Call(syntax.Or, syntax.Call(syntax.Not, existed(q.before(field))), test)
			}
			claims = append(claims, claim{test, q.given})
		}
	}
	return claims
}

func premisesOf(s *schema.Schema) map[string][]premise {
	byField := map[string][]premise{}
	for _, rule := range s.Rules {
		tree := treeOf(rule)
		if tree == nil {
			continue
		}
		for _, test := range tree.Operands(syntax.And) {
			names := test.Fields()
			if len(names) == 0 {
				names = []string{""}
			}
			for _, name := range names {
				byField[name] = append(byField[name], premise{rule, test})
			}
		}
	}
	return byField
}

func (q *question) isPossible(claims []claim, fields []string) bool {
	q.fields = slices.Compact(slices.Sorted(slices.Values(append(fields, ""))))
	b := &branch{question: q, facts: map[string]syntax.Outcome{}}
	isPossible := b.assume(claims) && b.isOpen()
	if isPossible && q.isGivenUp() {
		q.GivenUp++
	}
	return isPossible
}
