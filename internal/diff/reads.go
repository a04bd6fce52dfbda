package diff

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// hasRuleAbove reports whether a rule of the new schema, on the field or above it, passes the test.
// below leads from the rule to the field.
func (p *place) hasRuleAbove(test func(rule *schema.Rule, below manifest.Path) bool) bool {
	for at := p; at != nil; at = at.above {
		if slices.ContainsFunc(at.next.Rules, func(rule *schema.Rule) bool { return test(rule, p.path[len(at.path):]) }) {
			return true
		}
	}
	return false
}

// names reports whether a rule may read a field by its name: it names each field on the way down.
func names(rule *schema.Rule, below manifest.Path) bool {
	isMentioned := schema.Mentions(rule.Rule)
	return !slices.ContainsFunc(below, func(step manifest.Step) bool { return !step.Each && !isMentioned(step.Name) }) || setsTypesAside(rule, below)
}

// setsTypesAside reports whether a rule may compare values of two schemas, which takes dyn().
// Objects of one schema gain a default alike, so only such a rule can see a new one without naming it.
func setsTypesAside(rule *schema.Rule, _ manifest.Path) bool {
	tree := rule.Parsed().Tree
	return tree == nil || tree.Contains(func(e *syntax.Expr) bool { return e.Op == "dyn" })
}

// compares reports whether a rule may use a value that holds the field as a whole, as self == oldSelf does.
func compares(rule *schema.Rule, below manifest.Path) bool {
	if rule.Parsed().Tree == nil {
		return true
	}
	uses := wholeUses{variables: map[string][]manifest.Path{syntax.Self: {nil}, syntax.OldSelf: {nil}}}
	uses.follow(rule.Parsed().Tree)
	return slices.ContainsFunc(uses.paths, func(whole manifest.Path) bool {
		// A rule can read a map's entry as if it were a field.
		return len(whole) < len(below) && slices.EqualFunc(whole, below[:len(whole)], func(a, b manifest.Step) bool { return a == b || b.Each })
	})
}

// wholeUses gathers the values that a rule hands to an operator or a function.
type wholeUses struct {
	variables map[string][]manifest.Path
	paths     []manifest.Path
}

// follow returns the parts of self that an expression may stand for.
func (u *wholeUses) follow(e *syntax.Expr) (paths []manifest.Path) {
	below := func(step manifest.Step) (paths []manifest.Path) {
		for _, path := range u.follow(e.Args[0]) {
			paths = append(paths, path.Below(step))
		}
		return paths
	}
	rest := e.Args
	switch {
	case e.Op == syntax.Variable:
		return u.variables[e.Name]
	case e.Op == syntax.Field:
		return below(manifest.Step{Name: e.Property()})
	case e.Is(syntax.Has, syntax.Size):
		u.follow(e.Args[0])
		return nil
	case e.Op == syntax.Choice:
		u.follow(e.Args[0])
		return slices.Concat(u.follow(e.Args[1]), u.follow(e.Args[2]))
	case e.Op == syntax.Index:
		paths, rest = below(manifest.Step{Each: true}), e.Args[1:]
	case e.IsMacro():
		u.variables[e.Name], rest = below(manifest.Step{Each: true}), e.Args[1:]
		if e.Op == syntax.Filter {
			for _, item := range u.variables[e.Name] {
				paths = append(paths, item.Parent())
			}
		}
	}
	for _, arg := range rest {
		whole := u.follow(arg)
		u.paths = append(u.paths, whole...)
	}
	return paths
}
