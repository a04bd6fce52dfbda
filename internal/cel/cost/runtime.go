package cost

import (
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
)

// A server also stops a rule that takes too long on the object at hand, and refuses that object: at RuleWorkLimit
// for one evaluation, and at ObjectWorkLimit for all together. An older spelling often does more work than the original.
const (
	RuleWorkLimit   uint64 = celconfig.PerCallLimit
	ObjectWorkLimit uint64 = celconfig.RuntimeCELCostBudget
	// shortString is the length of the strings in a typical object.
	shortString = 8
)

// Work bounds what one evaluation is charged, when no string is longer than longest.
func Work(e compile.Entry, x *compile.Expression, longest uint64, assumed Bounds) uint64 {
	sizes := &schemaSizes{model: Pricings()[len(Pricings())-1].Model, field: e.Field, assumed: assumed, longest: longest, guarded: guardedSizes(x)}
	// Some releases charge for each has().
	sizes.model.freeHas, sizes.model.items, sizes.model.selections = false, false, false
	if cost := estimateWith(x, sizes).Cost; cost < math.MaxUint32 {
		return cost
	}
	sizes.model.items = true // the older estimate has met a size that it does not know
	return estimateWith(x, sizes).Cost
}

// guardedSizes has the n of each `size(s) <= n && ...`, for the uses of s that follow it.
func guardedSizes(x *compile.Expression) map[int64]uint64 {
	sizes := map[int64]uint64{}
	if !strings.Contains(x.Text, "size(") {
		return sizes
	}
	for t := range x.Root().All() {
		for at := 0; t.Calls(operators.LogicalAnd) && at+1 < len(t.Args); at++ {
			operand, operator, other := t.Args[at].Comparison()
			next := t.Args[at+1]
			if operator != operators.LessEquals || operand.Measured() == nil || !next.Calls("matches") || next.Target == nil {
				continue
			}
			if limit, ok := other.Literal().(types.Int); ok && limit >= 0 && operand.Measured().Code() == next.Target.Code() {
				sizes[next.Target.Expr.ID()] = uint64(limit)
			}
		}
	}
	return sizes
}

// RunsOutOfTime reports whether an older spelling can do more work than the limit, and than the original.
// There is then an object that the original finishes and it does not, even if the original does not finish the largest.
func RunsOutOfTime(e compile.Entry, older, original *compile.Expression, limit uint64) bool {
	return older != original && slices.ContainsFunc([]uint64{LongestString, shortString}, func(longest uint64) bool {
		after := Work(e, older, longest, nil)
		return after > limit && after > Work(e, original, longest, nil)
	})
}

// ObjectWork bounds what a rule is charged for one object, however often its field occurs there.
func ObjectWork(e compile.Entry, x *compile.Expression) uint64 {
	// Past these, the object is refused anyway, and a sum of such numbers could overflow.
	return min(SaturatingMul(min(Work(e, x, LongestString, nil), RuleWorkLimit), Cardinality(e, nil)), math.MaxUint32)
}
