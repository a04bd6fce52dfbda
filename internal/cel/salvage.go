package cel

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// salvage keeps what it can of a rule that the target cannot take whole: the same check as keywords,
// or else, for each side of its &&, the first of these that there is: older CEL, keywords, weaker CEL,
// weaker keywords.
func (l *lowering) salvage(at entry, rule, why string, mayKeepCEL bool) {
	x := l.meant(at)
	keywords := at.asKeywords(x)
	var kept []code
	if len(keywords.unchecked) > 0 && mayKeepCEL {
		keywords = placement{}
		for _, part := range x.conjuncts() {
			stays, moves := l.salvagePart(at, part, x.usesOldSelf)
			// The test that a string parses may be left of several sides.
			if stays != nil && !slices.Contains(kept, stays.terms().code()) {
				kept = append(kept, stays.terms().code())
			}
			keywords.demands, keywords.unchecked = append(keywords.demands, moves.demands...), append(keywords.unchecked, moves.unchecked...)
		}
	}
	keywords.apply()
	l.addedKeywords = l.addedKeywords || len(keywords.demands) > 0
	finding := at.finding(rule, ruleKey, keywords.describe(why, oneLine(x.text), len(kept) > 0))
	finding.Effect, finding.Impact, finding.Severity = report.Weakened, keywords.impact(), report.SeverityWarning
	if rule == costRule && finding.Impact == report.Validation {
		finding.Hint = costHint
	}
	if len(kept) == 0 {
		at.delete()
		// What was given up of its meaning before still stands, where keywords check only the rest.
		l.changes[at.node] = slices.DeleteFunc(l.changes[at.node], func(c change) bool {
			return c.finding.Impact != report.Validation || finding.Impact == report.Validation
		})
	} else {
		left := x.respelled(and(kept...).text)
		if x.usesOldSelf && !left.usesOldSelf {
			left = left.onlyOnUpdate()
		}
		at.node.Get(ruleKey).Value, l.meanings[at.node] = left.text, left
		finding.Message += "; the rule now reads: " + oneLine(left.text)
		l.changes[at.node] = slices.DeleteFunc(l.changes[at.node], func(c change) bool { return c.key == ruleKey && c.finding.Effect == report.Lossless })
	}
	l.changes[at.node] = append(l.changes[at.node], change{ruleKey, why, finding})
}

// salvagePart returns what stays CEL of one side of a rule's &&, if anything, and what becomes keywords.
func (l *lowering) salvagePart(at entry, part *expression, isTransition bool) (stays *expression, moves placement) {
	older := part.spelledFor(l.on)
	longest, outruns := at.outruns(older, part)
	usable := func(x *expression) *expression {
		if x == nil || x.failure != "" || len(x.lacking(l.on)) > 0 {
			return nil
		}
		return l.affordable(at, x)
	}
	if stays = usable(older); stays != nil && !outruns {
		return stays, placement{}
	}
	if moves = (placement{unchecked: []string{oneLine(part.text)}}); !isTransition || part.optionalOldSelf {
		moves = at.asKeywords(part)
	}
	if len(moves.unchecked) == 0 {
		return nil, moves
	}
	if stays != nil {
		if limited, unchecked := at.limitedBySize(stays, longest); usable(limited) != nil {
			l.isLimited[at.node] = true
			return limited, placement{unchecked: []string{unchecked}}
		}
	}
	// The patterns may be what is too costly, so the second try does without them.
	for _, keepsPatterns := range []bool{true, false} {
		weaker, unchecked := part.weakened(l.on, keepsPatterns)
		if stays = usable(weaker); stays == nil {
			continue
		}
		if _, outruns := at.outruns(stays, part); outruns {
			continue
		}
		if keepsPatterns {
			moves.demands = nil
		}
		return stays, placement{moves.demands, unchecked}
	}
	return nil, moves
}

func (p placement) impact() report.Impact {
	if len(p.unchecked) > 0 {
		return report.Validation
	}
	return report.Display
}

// describe says what became of a rule.
func (p placement) describe(why, rule string, someStays bool) string {
	switch {
	case len(p.unchecked) == 0 && someStays:
		return why + ", so keywords check that part, without the rule's message"
	case len(p.unchecked) == 0:
		return why + ", so keywords check the same, without the rule's message: " + rule
	case len(p.demands) == 0 && !someStays:
		return why + "; removed the rule: " + rule
	case !someStays:
		why += "; keywords check a part of the rule"
	}
	return why + "; no longer checked: " + strings.Join(p.unchecked, ", ")
}

// conjuncts returns the sides of the expression's &&, each as a rule of its own.
func (x *expression) conjuncts() []*expression {
	root := x.terms()
	if !root.calls(operators.LogicalAnd) {
		return []*expression{x}
	}
	parts := make([]*expression, len(root.args))
	for at, side := range root.args {
		if parts[at] = x.respelled(side.code().text); parts[at].failure != "" {
			return []*expression{x}
		}
	}
	return parts
}

// onlyOnUpdate keeps a rule that no longer needs oldSelf from running on new objects.
func (x *expression) onlyOnUpdate() *expression {
	if x.optionalOldSelf {
		return x.respelled(and(x.terms().code(), compare(call("size", word("["+oldSelfName+"]")), "==", word("1"))).text)
	}
	return x.respelled(or(x.terms().code(), compare(call("size", word("["+oldSelfName+"]")), "==", word("0"))).text)
}

// weakened returns the strongest rule that the expression implies by its logic alone, when it may not
// use what the releases lack, and the tests that it does without. It is nil where nothing is left.
func (x *expression) weakened(on releases, keepsPatterns bool) (_ *expression, unchecked []string) {
	rewriters := syntaxRewrites(on)
	if keepsPatterns {
		rewriters = rewritesBeforePatterns(on)
	}
	partly := rewrite(x, rewriters)
	lacking := map[int64]bool{}
	for _, u := range partly.lacking(on) {
		lacking[u.id] = true
	}
	var isLost func(t *term) bool
	isLost = func(t *term) bool {
		if test, ok := t.newerStringTest(); ok && keepsPatterns && test.parser == "" {
			return isLost(test.text)
		}
		return lacking[t.expr.ID()] || slices.ContainsFunc(slices.Collect(t.operands()), isLost)
	}
	w := weakener{isLost: isLost, keepsPatterns: keepsPatterns}
	left := w.loosen(partly.terms(), true)
	if left == always() || len(w.unchecked) == 0 {
		return nil, nil
	}
	if weaker := x.respelled(left.text); weaker.failure == "" {
		return weaker.spelledFor(on), w.unchecked
	}
	return nil, nil
}

type weakener struct {
	isLost        func(*term) bool
	keepsPatterns bool
	unchecked     []string
}

// loosen returns code that has the value want wherever the term has.
func (w *weakener) loosen(t *term, want bool) code {
	either, anything := or, always()
	if !want {
		either, anything = and, never()
	}
	each := func(terms []*term) (loosened []code) {
		for _, operand := range terms {
			loosened = append(loosened, w.loosen(operand, want))
		}
		return loosened
	}
	switch {
	case !w.isLost(t):
		return t.code()
	case t.calls(operators.LogicalNot):
		return not(w.loosen(t.args[0], !want))
	case t.calls(operators.LogicalAnd):
		return and(each(t.args)...)
	case t.calls(operators.LogicalOr):
		return or(each(t.args)...)
	case t.calls(operators.Conditional) && w.isLost(t.args[0]):
		w.unchecked = append(w.unchecked, oneLine(t.args[0].code().text))
		return either(each(t.args[1:])...)
	case t.calls(operators.Conditional):
		if sides := each(t.args[1:]); sides[0] != anything || sides[1] != anything {
			return choose(t.args[0].code(), sides[0], sides[1])
		}
		return anything
	case t.isMacro("all", "exists") && len(t.variables) == 1 && !w.isLost(t.target):
		if body := w.loosen(t.args[0], want); body != anything || t.isMacro("all") != want {
			return t.target.code().method(t.name, word(t.variables[0]), body)
		}
		return anything
	}
	w.unchecked = append(w.unchecked, oneLine(t.code().text))
	if parses := w.parsedIn(t, t); want {
		return and(parses...)
	} else if len(parses) > 0 {
		return not(and(parses...))
	}
	return anything
}

// parsedIn returns a test for each string that must parse for the whole not to fail, and that no guard tests already.
func (w *weakener) parsedIn(t, whole *term) (tests []code) {
	if !w.keepsPatterns || t.kind == macroTerm || t.calls(operators.LogicalAnd, operators.LogicalOr, operators.Conditional, "or", "orValue") {
		return nil
	}
	if t.parserOf() != "" && t.args[0].literal() == nil && !w.isLost(t.args[0]) {
		if test := call(t.parserOf(), t.args[0].code()); !whole.isGuardedBy(test) {
			return []code{test}
		}
	}
	for inner := range t.operands() {
		tests = append(tests, w.parsedIn(inner, whole)...)
	}
	return tests
}

// delete takes the entry out of its schema.
func (e entry) delete() {
	e.node.Delete(ruleKey)
	list := e.field.Schema.Get(crd.XValidations)
	list.DeleteFunc(func(node *manifest.Node) bool { return node == e.node })
	if len(list.Children) == 0 {
		e.field.Schema.Delete(crd.XValidations)
	}
}

// Replace takes the rules off one field, for a target without CEL, and says with keywords what it can of them.
func (e *Engine) Replace(field *manifest.Field, hasStatus bool, rule, why string) (findings []report.Finding) {
	at := e.newSite(field, hasStatus)
	for _, node := range field.Schema.Delete(crd.XValidations).Items() {
		own := entry{at, node}
		keywords, text := placement{unchecked: []string{""}}, oneLine(node.Get(ruleKey).Text())
		if x := own.expression(ruleKey, own.optionalOldSelf()); x != nil {
			keywords = own.asKeywords(x)
		}
		keywords.apply()
		finding := own.finding(rule, ruleKey, keywords.describe(why, text, false))
		finding.Effect, finding.Impact, finding.Severity = report.Weakened, keywords.impact(), report.SeverityWarning
		findings = append(findings, finding)
	}
	return findings
}

// Imply adds to a schema the keywords that its rules imply, and leaves the rules.
func (e *Engine) Imply(schema *manifest.Node, isRoot bool) {
	if !isRoot {
		schema = manifest.NewMap().Set("type", manifest.NewString("object")).Set("properties", manifest.NewMap().Set("field", schema))
	}
	for _, at := range e.survey(schema, false) {
		if x := at.expression(ruleKey, at.optionalOldSelf()); x != nil {
			keywords := at.asKeywords(x)
			keywords.apply()
		}
	}
}

// Respells reports whether lowering, for some target, turns the first of a field's rules into the second,
// or the second into the first. Both are then true of the same values.
func (e *Engine) Respells(schema *manifest.Node, isRoot bool, a, b *manifest.Node, same func(a, b string) bool) bool {
	field := &manifest.Field{Schema: withOnly(schema, a, b)}
	if !isRoot {
		field = (&manifest.Field{Schema: manifest.NewMap()}).Child(field.Schema, manifest.ViaItems, "")
	}
	at := e.newSite(field, false)
	gives := func(from, to entry) bool {
		x := from.expression(ruleKey, from.optionalOldSelf())
		if x != nil && x.failure == "" && from.optionalOldSelf() != to.optionalOldSelf() {
			if !x.optionalOldSelf || !x.passesWithoutOldSelf() {
				return false
			}
			x = withPlainOldSelf(x)
		}
		if x == nil || x.failure != "" {
			return false
		}
		isIt := func(x *expression) bool {
			return same(x.text, to.node.Get(ruleKey).Text()) || same(rewrite(x, costRewrites()).text, to.node.Get(ruleKey).Text())
		}
		return isIt(x) || slices.ContainsFunc(everyRelease().versions(), func(first compat.Version) bool {
			return isIt(x.spelledFor(release(first))) || isIt(x.spelledFor(releasesOf(compat.Target{From: first, To: compat.Newest})))
		})
	}
	return gives(entry{at, a}, entry{at, b}) || gives(entry{at, b}, entry{at, a})
}

// withOnly returns a schema with other rules. It shares all else.
func withOnly(schema *manifest.Node, rules ...*manifest.Node) *manifest.Node {
	copied := *schema
	copied.Children = slices.Clone(schema.Children)
	return copied.Set(crd.XValidations, &manifest.Node{Kind: manifest.List, Children: rules})
}
