package variant

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/sample/evaluate"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

const (
	// proofSplits keeps short each proof that no case can be found.
	proofSplits = 40
	// maxProofs bounds the variants of one rule that proofs are tried on.
	maxProofs = 256
)

// NewProver returns one that soon gives up, since a proof only spares a search.
func NewProver(root *schema.Schema) *logic.Prover {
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
	b, prover := &Branches{constraint: c}, NewProver(root)
	var last *syntax.Expr
	for at, v := range All(c.Rule) {
		isPossible := func(verdict bool) bool { return at >= maxProofs || v.IsPossible(prover, path, c.Rule, verdict) }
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
