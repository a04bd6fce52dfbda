package cel

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/report"
)

// lowerOldSelf does without optionalOldSelf where the target must, and reports whether the rule is still there.
// A plain transition rule does not run when there is no old value, so it says the same if the rule always passes then.
func (l *lowering) lowerOldSelf(at entry) bool {
	if at.node.Get(optionalOldSelfKey) == nil || !l.on.lack(compat.CELOptionalOldSelf) {
		return true
	}
	why := fmt.Sprintf("optionalOldSelf needs Kubernetes %s", compat.CELOptionalOldSelf.Since())
	rule := at.expression(ruleKey, true)
	if !at.optionalOldSelf() || !rule.usesOldSelf {
		l.remove(at, optionalOldSelfKey, oldSelfRule, fmt.Sprintf("it needs Kubernetes %s, and changes nothing here", compat.CELOptionalOldSelf.Since()))
		return true
	}
	plain := withPlainOldSelf(rule)
	isWhole := plain != nil && plain.usesOldSelf && rule.passesWithoutOldSelf()
	keywords := at.asKeywords(rule)
	if plain == nil || plain.terms().literal() == types.True || !isWhole && len(keywords.unchecked) == 0 {
		l.salvage(at, oldSelfRule, why, false)
		return false
	}
	if !plain.usesOldSelf {
		plain = plain.onlyOnUpdate()
	}
	if message := at.expression(messageExpressionKey, true); message != nil && message.usesOldSelf {
		if plainMessage := withPlainOldSelf(message); plainMessage != nil {
			l.respell(at, messageExpressionKey, plainMessage.text, oldSelfRule, why)
		} else {
			l.remove(at, messageExpressionKey, oldSelfRule, why)
		}
	}
	l.respell(at, ruleKey, plain.text, oldSelfRule, why)
	at.node.Delete(optionalOldSelfKey)
	l.meanings[at.node] = plain
	if half := &l.changes[at.node][len(l.changes[at.node])-1].finding; !isWhole && !rule.passesWithoutOldSelf() {
		keywords.apply()
		l.addedKeywords = l.addedKeywords || len(keywords.demands) > 0
		half.Effect, half.Impact, half.Severity = report.Weakened, report.Validation, report.SeverityWarning
		half.Message = why + "; no longer checked: a value that is new, and replaces no stored one; the rule now reads: " + oneLine(plain.text)
	}
	return true
}

// passesWithoutOldSelf evaluates the rule with no old value and an unknown new one.
func (x *expression) passesWithoutOldSelf() bool {
	program, err := x.env.Program(x.checked, cel.EvalOptions(cel.OptPartialEval))
	if err != nil {
		return false
	}
	partial, err := cel.PartialVars(map[string]any{oldSelfName: types.OptionalNone}, cel.AttributePattern(selfName))
	if err != nil {
		return false
	}
	result, _, _ := program.Eval(partial)
	return result == types.True
}

// withPlainOldSelf returns the expression for updates only, or nil.
func withPlainOldSelf(x *expression) *expression {
	root := x.terms()
	var edits []edit
	for t := range root.all() {
		if slices.Contains(t.variables, oldSelfName) {
			return nil
		}
		if t.isName() && t.name == oldSelfName {
			edits = append(edits, t.becomes(call("optional.of", word(oldSelfName))))
		}
	}
	plain := x.scope.compile(source{text: root.text.edited(edits...), isMessage: x.isMessage})
	if plain.failure != "" {
		return nil
	}
	return rewriteWhile(plain, []rewriter{presentOldSelf, foldBooleans}, func(*expression) bool { return true })
}

// presentOldSelf simplifies what is done to optional.of(oldSelf).
func presentOldSelf(t *term) []edit {
	if t.target == nil || !t.target.calls("optional.of") || t.target.args[0].code() != word(oldSelfName) {
		return nil
	}
	switch {
	case t.calls("hasValue"):
		return t.rewrittenAs(always())
	case t.calls("value", "orValue"):
		return t.rewrittenAs(word(oldSelfName))
	case t.kind == optFieldTerm:
		return t.target.rewrittenAs(word(oldSelfName))
	}
	return nil
}

func foldBooleans(t *term) []edit {
	switch {
	case t.calls(operators.LogicalNot) && t.args[0].literal() != nil:
		return t.rewrittenAs(word(fmt.Sprint(t.args[0].literal() == types.False)))
	case t.calls(operators.Conditional) && t.args[0].literal() == types.True:
		return t.rewrittenAs(t.args[1].code())
	case t.calls(operators.Conditional) && t.args[0].literal() == types.False:
		return t.rewrittenAs(t.args[2].code())
	case t.calls(operators.LogicalAnd):
		return without(t, types.True, "&&", conjunction)
	case t.calls(operators.LogicalOr):
		return without(t, types.False, "||", disjunction)
	}
	return nil
}

// without leaves the neutral operands out of a chain, or gives its value where one operand decides it.
func without(t *term, neutral types.Bool, operator string, level binding) []edit {
	if slices.ContainsFunc(t.args, func(operand *term) bool { return operand.literal() == !neutral }) {
		return t.rewrittenAs(word(fmt.Sprint(!bool(neutral))))
	}
	rest := slices.DeleteFunc(slices.Clone(t.args), func(operand *term) bool { return operand.literal() == neutral })
	if len(rest) == 0 || len(rest) == len(t.args) {
		return nil
	}
	return t.rewrittenAs(chain(operator, level, codes(rest)...))
}
