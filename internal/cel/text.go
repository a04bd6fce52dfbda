package cel

import (
	"cmp"
	"slices"
	"strings"

	"github.com/antlr4-go/antlr/v4"
	"github.com/google/cel-go/parser/gen"
)

// binding is how tightly a piece of CEL holds together. Looser ones are greater.
type binding uint8

const (
	member binding = iota
	unary
	arithmetic
	relation
	conjunction
	disjunction
	conditional
)

// code is a piece of CEL.
type code struct {
	text    string
	binding binding
}

// in spells the code for a place that takes nothing looser than limit.
func (c code) in(limit binding) string {
	if c.binding > limit {
		return "(" + c.text + ")"
	}
	return c.text
}

// text finds terms in the source. cel-go records only one token of each node, so this takes
// the extent from the grammar's own parse tree.
type text struct {
	*expression
	runes []rune
	// around has, for the offset of each token, the grammar rule that the token belongs to.
	around map[int]antlr.ParserRuleContext
}

func (t *term) syntax() antlr.ParserRuleContext {
	source := t.text
	if source.around == nil {
		source.runes, source.around = []rune(source.text), map[int]antlr.ParserRuleContext{}
		lexer := gen.NewCELLexer(antlr.NewInputStream(source.text))
		lexer.RemoveErrorListeners()
		parser := gen.NewCELParser(antlr.NewCommonTokenStream(lexer, antlr.TokenDefaultChannel))
		parser.RemoveErrorListeners()
		source.index(parser.Start_())
	}
	offsets, _ := source.tree().SourceInfo().GetOffsetRange(t.expr.ID())
	return source.around[int(offsets.Start)]
}

func (t *text) index(rule antlr.ParserRuleContext) {
	for _, child := range rule.GetChildren() {
		switch child := child.(type) {
		case antlr.TerminalNode:
			t.around[child.GetSymbol().GetStart()] = rule
		case antlr.ParserRuleContext:
			t.index(child)
		}
	}
}

// extent is a run of the source, in runes.
type extent struct{ from, to int }

func extentOf(rule antlr.ParserRuleContext) extent {
	return extent{rule.GetStart().GetStart(), rule.GetStop().GetStop() + 1}
}

func bindingOf(rule antlr.Tree) binding {
	switch rule.(type) {
	case *gen.ExprContext:
		return conditional
	case *gen.ConditionalOrContext:
		return disjunction
	case *gen.ConditionalAndContext:
		return conjunction
	case *gen.RelationContext:
		return relation
	case *gen.CalcContext:
		return arithmetic
	case *gen.LogicalNotContext, *gen.NegateContext, *gen.MemberExprContext:
		return unary
	}
	return member
}

// code returns the term as the user spelled it, with the edits that lie inside it.
func (t *term) code(edits ...edit) code {
	rule := t.syntax()
	whole := extentOf(rule)
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	if len(edits) == 1 && edits[0].extent == whole {
		return edits[0].code
	}
	return code{t.text.splice(whole, edits), bindingOf(rule)}
}

// edit puts code in the place of an extent.
type edit struct {
	extent
	code code
	// room is the loosest code that the place takes without parentheses.
	room binding
}

func (t *text) splice(whole extent, edits []edit) string {
	var spliced strings.Builder
	for _, e := range edits {
		spliced.WriteString(string(t.runes[whole.from:e.from]))
		spliced.WriteString(e.code.in(e.room))
		whole.from = e.to
	}
	return spliced.String() + string(t.runes[whole.from:whole.to])
}

// edited returns the whole source with the edits made.
func (t *text) edited(edits ...edit) string {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	return t.splice(extent{0, len(t.runes)}, edits)
}

// becomes returns the edit that replaces the term.
func (t *term) becomes(replacement code) edit {
	rule := t.syntax()
	whole := extentOf(rule)
	for {
		parent, ok := rule.GetParent().(antlr.ParserRuleContext)
		if !ok || parent.GetChildCount() > 1 {
			break
		}
		rule = parent
	}
	room := bindingOf(rule)
	switch rule.(type) {
	case *gen.RelationContext, *gen.CalcContext: // these nest in themselves, where order counts
		if parent := rule.GetParent(); bindingOf(parent) == room {
			room--
		}
	case *gen.OptExprContext, *gen.ExprListContext, *gen.ListInitContext:
		room = conditional
	}
	return edit{extent: whole, code: replacement, room: room}
}

// fieldName returns where the name of a selection stands, and whether it is in backticks.
func (t *term) fieldName() (at extent, quoted bool) {
	rule := t.syntax()
	if t.kind == hasTerm {
		rule = firstSelection(rule)
	}
	selection, ok := rule.(*gen.SelectContext)
	if !ok {
		return extent{}, false
	}
	at = extentOf(selection.GetId())
	return at, t.text.runes[at.from] == '`'
}

func firstSelection(rule antlr.ParserRuleContext) antlr.ParserRuleContext {
	if _, found := rule.(*gen.SelectContext); found {
		return rule
	}
	for _, child := range rule.GetChildren() {
		if inner, ok := child.(antlr.ParserRuleContext); ok {
			return firstSelection(inner)
		}
	}
	return rule
}

func (t *term) inBackticks() bool {
	if !t.selects() || !strings.Contains(t.text.text, "`") {
		return false
	}
	_, quoted := t.fieldName()
	return quoted
}
