package cel

import (
	"slices"

	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/crd"
)

// lowerOldSelf does without optionalOldSelf where the target lacks or misreads it, and reports whether the rule is still there.
// A plain transition rule does not run when there is no old value, so it says the same if the rule always passes then.
func (l *ruleLowerer) lowerOldSelf(at compile.Entry) bool {
	if at.Node.Get(compile.OptionalOldSelfKey) == nil {
		return true
	}
	c, targetHasIt := needs("optionalOldSelf", compat.CELOptionalOldSelf), !l.on.Lack(compat.CELOptionalOldSelf)
	if targetHasIt {
		if !l.misreadsOldSelf(at) {
			return true
		}
		c = lacks(compile.Use{Feature: compat.CELOptionalSelect, What: "reading this oldSelf as an optional"})
	}
	rule := at.ExpressionWith(compile.RuleKey, true)
	if !at.OptionalOldSelf() || !rule.UsesOldSelf {
		c = needs("it", compat.CELOptionalOldSelf)
		c.why += ", and changes nothing here"
		l.remove(at, compile.OptionalOldSelfKey, c)
		return true
	}
	plain := rewrite.WithPlainOldSelf(rule)
	isWhole := plain != nil && plain.UsesOldSelf && rule.PassesWithoutOldSelf()
	moved := asKeywords(at, rule)
	if plain == nil || plain.Root().Literal() == types.True || !isWhole && len(moved.Unchecked) == 0 {
		l.salvage(at, c, false)
		return false
	}
	if !plain.UsesOldSelf {
		plain = rewrite.OnlyOnUpdate(plain)
	}
	keepsNewValues := targetHasIt && !rule.PassesWithoutOldSelf()
	if keepsNewValues {
		l.addRuleForNewValues(at)
		c.why += "; a second rule judges a value that is new"
	}
	if message := at.ExpressionWith(compile.MessageExpressionKey, true); message != nil && message.UsesOldSelf {
		if plainMessage := rewrite.WithPlainOldSelf(message); plainMessage != nil {
			l.respell(at, compile.MessageExpressionKey, plainMessage.Text, c)
		} else {
			l.remove(at, compile.MessageExpressionKey, c)
		}
	}
	at.Node.Delete(compile.OptionalOldSelfKey)
	l.meanings[at.Node] = plain
	if keepsNewValues || rule.PassesWithoutOldSelf() {
		l.respell(at, compile.RuleKey, plain.Text, c)
		return true
	}
	moved.Apply()
	l.addedKeywords = l.addedKeywords || len(moved.Demands) > 0
	l.weaken(at, plain.Text, c, "a value that is new, and replaces no stored one")
	return true
}

// misreadsOldSelf reports whether the target would give the rule, in its older spelling, JSON that differs from oldSelf's value.
func (l *ruleLowerer) misreadsOldSelf(at compile.Entry) bool {
	return at.OptionalOldSelf() && l.on.Lack(compat.CELOptionalSelect) &&
		rewrite.For(at.Rule(), l.on).Root().Contains(func(t *compile.Term) bool { return t.IsName() && t.MisreadsJSON() })
}

// addRuleForNewValues puts a copy of an entry with optionalOldSelf after it, which passes where there is an old value.
func (l *ruleLowerer) addRuleForNewValues(at compile.Entry) {
	forNew := at
	forNew.Node = at.Node.Clone()
	forNew.Node.Get(compile.RuleKey).Value = code.Or(code.Word(syntax.OldSelf).Method("hasValue"), at.Rule().Root().Code()).Text
	list := at.Field.Schema.Get(crd.XValidations)
	list.Children = slices.Insert(list.Children, slices.Index(list.Children, at.Node)+1, forNew.Node)
	l.meanings[forNew.Node], l.added = forNew.Rule(), append(l.added, forNew)
	l.lowerEntry(forNew)
}
