package compile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/antlr4-go/antlr/v4"
	"github.com/google/cel-go/parser/gen"

	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// termSource finds terms in the source. cel-go records only one token of each node, so this takes
// the extent from the grammar's own parse tree.
type termSource struct {
	*Expression
	runes []rune
	// around has, for the offset of each token, the grammar rule that the token belongs to.
	around map[int]antlr.ParserRuleContext
}

func (t *Term) syntax() antlr.ParserRuleContext {
	source := t.Source
	if source.around == nil {
		source.runes, source.around = []rune(source.Text), map[int]antlr.ParserRuleContext{}
		lexer := gen.NewCELLexer(antlr.NewInputStream(source.Text))
		lexer.RemoveErrorListeners()
		parser := gen.NewCELParser(antlr.NewCommonTokenStream(lexer, antlr.TokenDefaultChannel))
		parser.RemoveErrorListeners()
		source.index(parser.Start_())
	}
	offsets, _ := source.Tree().SourceInfo().GetOffsetRange(t.Expr.ID())
	return source.around[int(offsets.Start)]
}

func (t *termSource) index(rule antlr.ParserRuleContext) {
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

func bindingOf(rule antlr.Tree) code.Binding {
	switch rule.(type) {
	case *gen.ExprContext:
		return code.Conditional
	case *gen.ConditionalOrContext:
		return code.Disjunction
	case *gen.ConditionalAndContext:
		return code.Conjunction
	case *gen.RelationContext:
		return code.Relation
	case *gen.CalcContext:
		return code.Arithmetic
	case *gen.LogicalNotContext, *gen.NegateContext, *gen.MemberExprContext:
		return code.Unary
	}
	return code.Member
}

// Code returns the term as the user spelled it, with the edits that lie inside it.
func (t *Term) Code(edits ...Edit) code.Code {
	rule := t.syntax()
	whole := extentOf(rule)
	if len(edits) == 1 && edits[0].extent == whole {
		return edits[0].code
	}
	return code.Code{Text: t.Source.splice(whole, edits), Binding: bindingOf(rule)}
}

// Edit puts code in the place of an extent.
type Edit struct {
	extent
	code code.Code
	// room is the loosest code that the place takes without parentheses.
	room code.Binding
}

func (t *termSource) splice(whole extent, edits []Edit) string {
	slices.SortFunc(edits, func(a, b Edit) int { return cmp.Compare(a.from, b.from) })
	var spliced strings.Builder
	for _, e := range edits {
		spliced.WriteString(string(t.runes[whole.from:e.from]))
		spliced.WriteString(e.code.In(e.room))
		whole.from = e.to
	}
	return spliced.String() + string(t.runes[whole.from:whole.to])
}

// Edited returns the whole source of the term's expression, with the edits made.
func (t *Term) Edited(edits ...Edit) string {
	return t.Source.splice(extent{0, len(t.Source.runes)}, edits)
}

// Renamed returns the edit that gives a selection another field.
func (t *Term) Renamed(name string) Edit {
	at, _ := t.fieldName()
	return Edit{extent: at, code: code.Word(name)}
}

// Becomes returns the edit that replaces the term.
func (t *Term) Becomes(replacement code.Code) Edit {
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
		room = code.Conditional
	}
	return Edit{extent: whole, code: replacement, room: room}
}

// fieldName returns where the name of a selection stands, and whether it is in backticks.
func (t *Term) fieldName() (at extent, quoted bool) {
	rule := t.syntax()
	if t.Kind == HasTerm {
		rule = firstSelection(rule)
	}
	selection, ok := rule.(*gen.SelectContext)
	if !ok {
		return extent{}, false
	}
	at = extentOf(selection.GetId())
	return at, t.Source.runes[at.from] == '`'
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

// InBackticks reports whether the term selects a field whose name is in backticks.
func (t *Term) InBackticks() bool {
	if !t.selects() || !strings.Contains(t.Source.Text, "`") {
		return false
	}
	_, quoted := t.fieldName()
	return quoted
}

// Codes returns the code of each term.
func Codes(terms []*Term) []code.Code {
	all := make([]code.Code, len(terms))
	for at, t := range terms {
		all[at] = t.Code()
	}
	return all
}

// FreshName returns a variable name that the expression does not use.
func (t *Term) FreshName(stem string) code.Code {
	name := stem
	for count := 2; t.root().Mentions(name); count++ {
		name = stem + strconv.Itoa(count)
	}
	return code.Word(name)
}

// Substitute spells body with value in place of a variable. value reads the names that those
// terms and variables do. It fails where a macro in body would capture or hide one of them.
func Substitute(body *Term, variable string, value code.Code, from *Term, reads ...string) (code.Code, bool) {
	var edits []Edit
	for t := range body.All() {
		for _, bound := range t.Variables {
			if bound == variable || slices.Contains(reads, bound) || from != nil && from.Mentions(bound) {
				return code.Code{}, false
			}
		}
		if t.IsName() && t.Name == variable {
			edits = append(edits, t.Becomes(value))
		}
	}
	return body.Code(edits...), true
}
