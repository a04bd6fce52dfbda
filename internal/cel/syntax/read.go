package syntax

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/excerpt"
)

// Fields returns the names in the schema of the fields that the expression reads, each once.
func (e *Expr) Fields() (names []string) {
	for part := range e.Parts() {
		if part.Name != "" && len(part.Args) == 1 {
			names = append(names, part.Property())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Pattern returns, for a test of a string against a constant, the pattern of the strings that pass.
func (e *Expr) Pattern() (_ string, ok bool) {
	if len(e.Args) != 2 || !e.Is("matches", "startsWith", "endsWith", "contains", Equals) {
		return "", false
	}
	text, isText := e.Args[1].Value.(string)
	switch literal := regexp.QuoteMeta(text); e.Op {
	case "matches":
		return text, isText
	case "startsWith":
		return "^" + literal, isText
	case "endsWith":
		return literal + "$", isText
	case "contains":
		return literal, isText
	default:
		return "^" + literal + "$", isText
	}
}

// InnerChoice returns the first ?: whose value an operation works on, at any depth; or nil.
func (e *Expr) InnerChoice() *Expr {
	if e.Is(And, Or, Choice) {
		return nil
	}
	for at, arg := range e.Args {
		if at > 0 && e.IsMacro() {
			break
		} else if arg.Op == Choice {
			return arg
		} else if choice := arg.InnerChoice(); choice != nil {
			return choice
		}
	}
	return nil
}

// Lift returns the test of InnerChoice, and the expression with each of its sides in its place.
func (e *Expr) Lift() (test, then, otherwise *Expr) {
	choice := e.InnerChoice()
	taking := func(side *Expr) *Expr {
		return e.Replace(func(part *Expr) *Expr {
			if part == choice {
				return side
			}
			return nil
		})
	}
	return choice.Args[0], taking(choice.Args[1]), taking(choice.Args[2])
}

// On returns the body of a macro for one item.
func (e *Expr) On(item *Expr) *Expr { return e.Args[1].Substitute(map[string]*Expr{e.Name: item}) }

// Excerpt fits CEL text in a message.
func Excerpt(text string) string { return excerpt.Start(strings.Join(strings.Fields(text), " "), 120) }
