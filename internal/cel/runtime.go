package cel

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdpatch/crdpatch/report"
)

// A server also stops a rule that takes too long on the object at hand, and refuses that object.
// An older spelling often does more work, so it can refuse a large object that the original takes.

const (
	callLimit   uint64 = celconfig.PerCallLimit
	objectLimit uint64 = celconfig.RuntimeCELCostBudget
	// shortString is the length of the strings in a typical object.
	shortString = 8
)

// work bounds what one evaluation is charged, when no string is longer than longest.
func (e entry) work(x *expression, longest uint64, assumed bounds) uint64 {
	pricings := e.scope.engine.pricings()
	sizes := &schemaSizes{model: pricings[len(pricings)-1].model, field: e.field, assumed: assumed, longest: longest, guarded: x.guardedSizes()}
	// Some releases charge for each has().
	sizes.model.freeHas, sizes.model.items = false, false
	if cost := x.estimateWith(sizes).cost; cost < math.MaxUint32 {
		return cost
	}
	sizes.model.items = true // the older estimate has met a size that it does not know
	return x.estimateWith(sizes).cost
}

// guardedSizes has the n of each `size(s) <= n && ...`, for the uses of s that follow it.
func (x *expression) guardedSizes() map[int64]uint64 {
	sizes := map[int64]uint64{}
	if !strings.Contains(x.text, "size(") {
		return sizes
	}
	for t := range x.terms().all() {
		for at := 0; t.calls(operators.LogicalAnd) && at+1 < len(t.args); at++ {
			operand, operator, other := t.args[at].comparison()
			next := t.args[at+1]
			if operator != operators.LessEquals || operand.measured() == nil || !next.calls("matches") || next.target == nil {
				continue
			}
			if limit, ok := other.literal().(types.Int); ok && limit >= 0 && operand.measured().code() == next.target.code() {
				sizes[next.target.expr.ID()] = uint64(limit)
			}
		}
	}
	return sizes
}

// outruns reports whether the older spelling can run out of time on an object that the original
// finishes, and returns the length of that object's strings.
func (e entry) outruns(older, original *expression) (longest uint64, ok bool) {
	for _, longest := range []uint64{longestString, shortString} {
		if cost := e.work(older, longest, nil); cost <= callLimit {
			break
		} else if before := e.work(original, longest, nil); before <= callLimit {
			return longest, true
		}
	}
	return 0, false
}

// limitedBySize returns a spelling that passes the objects which are too large for the older one,
// and says which those are. It is nil where no one list or map is the cause.
func (e entry) limitedBySize(older *expression, longest uint64) (_ *expression, unchecked string) {
	for _, path := range older.estimate(costModel{}).sized {
		field := fieldAt(e.field, path)
		if field == nil || boundKeyword(field.Schema) == "" || slices.ContainsFunc(path, func(step string) bool { return step[0] == '@' }) {
			continue
		}
		const largest = 1 << 22
		size := sort.Search(largest, func(n int) bool { return e.work(older, longest, bounds{field.Schema: int64(n + 1)}) > callLimit })
		if size == 0 || size == largest {
			continue
		}
		subject, tests := word(selfName), []code{}
		for _, step := range path {
			subject = subject.dot(step)
			tests = append(tests, call("has", subject))
		}
		tooLarge := and(append(tests, compare(call("size", subject), ">", word(strconv.Itoa(size))))...)
		return older.respelled(or(tooLarge, older.terms().code()).text), fmt.Sprintf("objects in which %s is larger than %d", field.Path(), size)
	}
	return nil, ""
}

// timeWarnings tell of the older spellings that stay though they may run out of time sooner:
// the original does so too on the schema's largest objects, so no size is safe to promise.
func (l *lowering) timeWarnings(entries []entry) (findings []report.Finding) {
	var before, after uint64
	warn := func(at entry, message string) {
		finding := at.finding(costRule, ruleKey, message)
		finding.Severity, finding.Hint = report.SeverityWarning, "A server refuses an object on which it runs out. Lower the bounds of the lists and strings that the rule reads."
		findings = append(findings, finding)
	}
	var last *entry
	for _, at := range entries {
		now := at.expression(ruleKey, at.optionalOldSelf())
		if now == nil || now.failure != "" || len(l.changes) == 0 {
			continue
		}
		was, is := at.work(l.meant(at), longestString, nil), at.work(now, longestString, nil)
		if is > callLimit && is > was+was/10 && now.text != l.meant(at).text && len(now.guardedSizes()) == 0 && !l.isLimited[at.node] {
			warn(at, fmt.Sprintf("the older spelling does up to %.1f times the work, so it meets a server's limit of %s for one rule on smaller objects", float64(is)/float64(was), grouped(callLimit)))
		}
		before, after = before+min(saturatingMul(was, at.cardinality), schemaLimit), after+min(saturatingMul(is, at.cardinality), schemaLimit)
		if is > was {
			last = &at
		}
	}
	if before <= objectLimit && after > objectLimit {
		warn(*last, fmt.Sprintf("with the older spellings, the schema's largest objects can pass a server's limit of %s for all rules together", grouped(objectLimit)))
	}
	return findings
}
