package sample

import (
	"math"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/sample/evaluate"
	"github.com/crdpatch/crdpatch/internal/sample/variant"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// CanBreak is false where it is proved that a server refuses no object for a constraint, as for required beside a default.
func CanBreak(root *schema.Schema, path manifest.Path, c *schema.Constraint) bool {
	field := c.Schema
	if c.Rule != nil {
		return newProver(root).Can(c.Rule, path, syntax.False|syntax.Fails, 0)
	}
	switch c.Keyword {
	case "required":
		return !field.Presence(c.Node.Value).Defaulted
	case "minProperties":
		defaulted := slices.DeleteFunc(slices.Clone(field.Names), func(name string) bool { return !field.Presence(name).Defaulted })
		return int64(len(defaulted)) < *field.MinProperties
	case "maxProperties":
		return field.Rest() != nil || int64(len(field.Names)) > *field.MaxProperties
	case "maximum":
		return field.Kinds() != schema.Integer || *field.Maximum < math.MaxInt64
	case "minimum":
		return field.Kinds() != schema.Integer || *field.Minimum > math.MinInt64
	case "enum":
		return field.Kinds() != schema.Boolean || !field.IsMetBy(true) || !field.IsMetBy(false)
	case "pattern":
		_, outcome := regular.Find(regular.Query{Miss: []string{field.Pattern}, MaxLength: math.MaxInt64})
		return outcome != regular.None
	}
	return true
}

func newProver(root *schema.Schema) *logic.Prover {
	prover := logic.NewProver(root, root)
	prover.Splits = proofSplits
	return prover
}

// Branches counts the operands of a rule's &&, ||, ?: and comparisons of booleans that cases have shown to decide it.
// An operand has decided once one case would get another verdict if it were always true, and one if it were always false.
type Branches struct {
	constraint *schema.Constraint
	// open has, for each operand, the variants that no case has told from the rule yet.
	open [][]*syntax.Expr
}

// NewBranches returns the count for a rule, before any case. It leaves out what is proved never to decide.
func NewBranches(root *schema.Schema, path manifest.Path, c *schema.Constraint) *Branches {
	b, prover := &Branches{constraint: c}, newProver(root)
	var last *syntax.Expr
	for at, v := range variant.All(c.Rule) {
		isPossible := func(verdict bool) bool { return at >= maxVariants || v.IsPossible(prover, path, c.Rule, verdict) }
		if !v.IsOperand || !slices.ContainsFunc(v.Verdicts, isPossible) {
			continue
		}
		if v.Part != last {
			b.open, last = append(b.open, nil), v.Part
		}
		b.open[len(b.open)-1] = append(b.open[len(b.open)-1], v.In(c.Rule))
	}
	return b
}

// Note takes in a value of the rule's field, from a write that was accepted or that the rule refused.
func (b *Branches) Note(visit schema.Visit) {
	if !slices.ContainsFunc(b.open, func(open []*syntax.Expr) bool { return len(open) > 0 }) {
		return
	}
	outcome := b.constraint.Judge(visit.Value, visit.Before)
	if outcome == 0 {
		return
	}
	for at, open := range b.open {
		b.open[at] = slices.DeleteFunc(open, func(other *syntax.Expr) bool {
			return (evaluate.On(visit).Value(other).Outcome() == syntax.True) != (outcome == syntax.True)
		})
	}
}

// Count returns how many operands have decided, and how many can.
func (b *Branches) Count() (decided, total int) {
	for _, open := range b.open {
		if len(open) == 0 {
			decided++
		}
	}
	return decided, len(b.open)
}
