package cel

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/cost"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
)

// A server stops the rules of an object when they have done too much work, and refuses the object. An older spelling often
// does more work than the original, so it has to give way on the objects that only the original would finish.

// runsOutOfTime reports whether an older spelling of a rule, or of a part of it, may do more work than the entry can spare.
func (l *ruleLowerer) runsOutOfTime(at compile.Entry, older, original *compile.Expression) bool {
	return cost.RunsOutOfTime(at, older, original, l.workLimit(at, original))
}

func (l *ruleLowerer) workLimit(at compile.Entry, original *compile.Expression) uint64 {
	if l.mayAddNoWork[at.Node] {
		return min(cost.Work(at, original, cost.LongestString, nil), cost.RuleWorkLimit)
	}
	return cost.RuleWorkLimit
}

// fitWork keeps the older spellings from taking an object over the limit for all rules together. Those that keywords
// can replace give way first, and then those that add most.
func (l *ruleLowerer) fitWork() {
	type addition struct {
		compile.Entry
		work uint64
	}
	var additions []addition
	var before, added uint64
	entries := l.entries()
	if !slices.ContainsFunc(entries, func(at compile.Entry) bool { return at.Rule().Text != l.meant(at).Text }) {
		return
	}
	for _, at := range entries {
		was, is := cost.ObjectWork(at, l.meant(at)), cost.ObjectWork(at, at.Rule())
		before += min(was, is)
		if is > was {
			additions, added = append(additions, addition{at, is - was}), added+is-was
		}
	}
	// Where the original's largest objects are over the limit too, no addition is safe from an object just below it.
	// A small one is left, since the price would be the whole rule.
	spare := cost.ObjectWorkLimit / 10
	if before <= cost.ObjectWorkLimit {
		spare = cost.ObjectWorkLimit - before
	}
	if added <= spare {
		return
	}
	unchecked := func(a addition) int { return min(len(asKeywords(a.Entry, l.meant(a.Entry)).Unchecked), 1) }
	slices.SortStableFunc(additions, func(a, b addition) int { return cmp.Or(unchecked(a)-unchecked(b), cmp.Compare(b.work, a.work)) })
	for ; added > spare; additions = additions[1:] {
		added -= additions[0].work
		l.mayAddNoWork[additions[0].Node] = true
		l.salvage(additions[0].Entry, l.blame(additions[0].Entry, compile.RuleKey, cause{rule: finding.CELCost, why: "the rule may run out of time"}), true)
	}
}

// limitedBySize returns a spelling that passes the objects which are too large for the older one to finish within
// a limit, and says which those are. It is nil where the size of no one field decides that.
func limitedBySize(at compile.Entry, older *compile.Expression, limit uint64) (_ *compile.Expression, unchecked string) {
	const largest = 1 << 22
	var paths [][]string
	for _, path := range cost.EstimateOf(older, cost.Model{}).Sized {
		field := cost.FieldAt(at.Field, path)
		isNew := !slices.ContainsFunc(paths, func(known []string) bool { return slices.Equal(known, path) })
		if isNew && field != nil && cost.BoundKeyword(field.Schema) != "" && !field.Schema.Get(crd.XIntOrString).IsTrue() {
			paths = append(paths, path)
		}
	}
	// One small field is enough to keep the work down, so the rule passes only where each of them is large.
	guarded := func(tests []code.Code) *compile.Expression {
		return older.Respelled(code.Or(code.And(tests...), older.Root().Code()).Text)
	}
	slices.SortStableFunc(paths, func(a, b []string) int { return memberSteps(a) - memberSteps(b) })
	var tests []code.Code
	var sizes []string
	for _, path := range paths {
		field := cost.FieldAt(at.Field, path)
		trial := guarded(append(slices.Clip(tests), isLarger(at.Scope.SchemaType, code.Word(syntax.Self), path, 0)))
		if trial.Failure != "" {
			continue
		}
		size := sort.Search(largest, func(n int) bool {
			return cost.Work(at, trial, cost.LongestString, cost.Bounds{field.Schema: int64(n + 1)}) > limit
		})
		// A test inside a list does work for each item, so it is the last resort.
		if size == 0 || size == largest || memberSteps(path) > 0 && len(tests) > 0 {
			continue
		}
		tests = append(tests, isLarger(at.Scope.SchemaType, code.Word(syntax.Self), path, size))
		sizes = append(sizes, fmt.Sprintf("%s is larger than %d", field.Path(), size))
	}
	if len(tests) == 0 {
		return nil, ""
	}
	return guarded(tests), "objects in which " + strings.Join(sizes, " and ")
}

func memberSteps(path []string) int {
	return len(slices.DeleteFunc(slices.Clone(path), func(step string) bool { return step[0] != '@' }))
}

// isLarger returns the test that some value at the path of a cost estimate is larger than a size.
func isLarger(s compile.SchemaType, value code.Code, path []string, size int) code.Code {
	if len(path) == 0 {
		return code.Compare(code.Call("size", value), ">", code.Word(strconv.Itoa(size)))
	}
	inner, _ := s.At(path[0])
	if path[0][0] != '@' {
		return code.And(code.Call("has", value.Dot(path[0])), isLarger(inner, value.Dot(path[0]), path[1:], size))
	}
	variable := code.Word("x" + strconv.Itoa(len(path)))
	member := variable
	if s.Decl.IsMap() {
		member = value.Index(variable)
	}
	test := isLarger(inner, member, path[1:], size)
	if inner.Schema.Nullable {
		test = code.And(compile.NotNull(member, inner.Decl.CelType().Kind()), test)
	}
	return value.Method("exists", variable, test)
}
