package cost

import (
	"math"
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
	sizes := &schemaSizes{model: Pricings()[len(Pricings())-1].Model, field: e.Field, assumed: assumed, longest: longest, guarded: GuardedSizes(x)}
	// Some releases charge for each has().
	sizes.model.freeHas, sizes.model.items = false, false
	if cost := estimateWith(x, sizes).Cost; cost < math.MaxUint32 {
		return cost
	}
	sizes.model.items = true // the older estimate has met a size that it does not know
	return estimateWith(x, sizes).Cost
}

// GuardedSizes has the n of each `size(s) <= n && ...`, for the uses of s that follow it.
func GuardedSizes(x *compile.Expression) map[int64]uint64 {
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

// RunsOutOfTime reports whether the older spelling can run out of time on an object that the original
// finishes, and returns the length of that object's strings.
func RunsOutOfTime(e compile.Entry, older, original *compile.Expression) (longest uint64, ok bool) {
	for _, longest := range []uint64{LongestString, shortString} {
		if cost := Work(e, older, longest, nil); cost <= RuleWorkLimit {
			break
		} else if before := Work(e, original, longest, nil); before <= RuleWorkLimit {
			return longest, true
		}
	}
	return 0, false
}
