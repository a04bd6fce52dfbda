package sample

import (
	"hash/maphash"
	"iter"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/sample/evaluate"
	"github.com/crdpatch/crdpatch/internal/sample/texts"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// explorer collects values on which one rule runs in different ways. Steering reaches one test at a time, and so
// seldom gets two items of a list to differ in just the right field. The explorer edits each value that it has in
// each field that the rule reads, and keeps an edit if the rule's tests then end in a way that it has not seen.
type explorer struct {
	*Search
	constraint *schema.Constraint
	// names are the fields that the rule reads, and constants its literals.
	names     []string
	constants []any
	// found has the values, of which the first edited have been edited. seen has how the rule ran on each.
	found  []explored
	edited int
	seen   map[uint64]bool
	seed   maphash.Seed
	// spare has other values that may matter, though the rule's tests end alike on them: texts, which it may split in
	// another way, and updates that change nothing, at which it may stop early.
	spare []explored
	// patience is how many more values may be edited before one of them gives a case.
	patience int
}

// explored is a value as it is sent, with the one that it replaces, and as the rule sees those.
type explored struct {
	sent    [2]any
	visit   schema.Visit
	outcome syntax.Outcome
}

func (s *Search) newExplorer(c *schema.Constraint) *explorer {
	tree := c.Rule.Parsed().Tree
	x := &explorer{Search: s, constraint: c, names: tree.Fields(), seen: map[uint64]bool{}, seed: maphash.MakeSeed(), patience: maxExplored}
	for part := range tree.Parts() {
		if part.Value != nil && !slices.Contains(x.constants, part.Value) {
			x.constants = append(x.constants, part.Value)
		}
	}
	return x
}

// add keeps a value if the rule runs on it in a new way.
func (x *explorer) add(sent [2]any) {
	field := x.constraint.Schema
	if sent[now] == nil || sent[before] == nil && !x.constraint.Rule.OnCreate() {
		return
	}
	visit := schema.Visit{Schema: field, Value: field.StoredView(sent[now]), Before: field.StoredView(sent[before])}
	run := evaluate.On(visit)
	run.Trace = map[evaluate.Ending]bool{}
	outcome := run.Value(x.constraint.Rule.Parsed().Tree).Outcome()
	x.work += weigh(visit.Value)/entriesPerEffort + run.Steps/stepsPerValue + len(run.Trace)/entriesPerEffort + 1
	var way uint64
	for step := range run.Trace {
		way += maphash.Comparable(x.seed, step)
	}
	mayMatter := schema.KindOf(sent[now]) == schema.String || isSame(sent[now], sent[before])
	if !x.seen[way] {
		x.seen[way] = true
		x.found = append(x.found, explored{sent, visit, outcome})
	} else if mayMatter && len(x.spare) < maxExplored && !slices.ContainsFunc(x.spare, func(other explored) bool { return isSame(other.sent, sent) }) {
		x.spare = append(x.spare, explored{sent, visit, outcome})
	}
}

// values yields those that have been found, and then looks for more.
func (x *explorer) values() iter.Seq[explored] {
	return func(yield func(explored) bool) {
		for at := 0; ; at++ {
			for at == len(x.found) && x.edited < len(x.found) && x.patience > 0 && !x.isStopped() {
				x.edit(x.found[x.edited].sent)
				x.edited, x.patience = x.edited+1, x.patience-1
			}
			if at == len(x.found) {
				break
			} else if !yield(x.found[at]) {
				return
			}
		}
		slices.Values(x.spare)(yield)
	}
}

func (x *explorer) edit(sent [2]any) {
	field := x.constraint.Schema
	for _, value := range x.edits(field, sent[now]) {
		x.add([2]any{value, sent[before]})
	}
	if x.constraint.Rule.IsTransition() {
		x.add([2]any{sent[now], sent[now]})
		x.add([2]any{sent[before], sent[now]})
		for _, value := range x.edits(field, sent[before]) {
			x.add([2]any{sent[now], value})
		}
	}
}

// edits returns the values that are one edit away. Each scalar in them is valid, unless it is the rule that refuses it.
func (x *explorer) edits(field *schema.Schema, value any) (edits []any) {
	least, most := field.Sizes()
	switch value := value.(type) {
	case map[string]any:
		for _, name := range x.names {
			inner, at := field.Fields[name], manifest.PathOf(name)
			if inner == nil || x.isTooLarge(inner) {
				continue
			}
			old, has := value[name]
			if !has {
				old = x.plainest(inner)
				edits = append(edits, with(value, name, old))
			} else if !field.Requires(name) {
				edits = append(edits, schema.Without(value, at))
			}
			for _, other := range x.edits(inner, old) {
				edits = append(edits, with(value, name, other))
			}
		}
	case []any:
		item, size := x.item(field), len(value)
		if int64(size) < most {
			edits = append(edits, x.padList(field, value, size+1), append(slices.Clip(value), value[max(size-1, 0):]...))
		}
		if int64(size) > least {
			edits = append(edits, value[:size-1], value[1:])
		}
		// The ends of a list stand for the rest.
		for at := range value {
			if at == 0 || at >= size-2 {
				for _, other := range x.edits(item, value[at]) {
					edits = append(edits, schema.With(value, manifest.Path{}.Item(at), other))
				}
			}
		}
	case nil:
	default:
		others := x.scalars(field)
		edits = slices.Clone(x.constants)
		if text, isText := value.(string); isText {
			for _, longer := range texts.Extended(text, x.constants) {
				edits = append(edits, longer)
			}
		}
		edits = slices.DeleteFunc(edits, func(edit any) bool { return !x.fitsScalar(field, edit) && !x.isRefused(field, edit) })
		edits = append(edits, others[:min(len(others), editsPerStep)]...)
	}
	return edits
}

// isRefused reports whether the value is the rule's own, and is refused by the rule but by no keyword.
func (x *explorer) isRefused(field *schema.Schema, value any) bool {
	breaksKeyword := func(c *schema.Constraint) bool { return c.Rule == nil && c.Judge(value, nil) == syntax.False }
	return field == x.constraint.Schema && !hasHugeExponent(value) && !slices.ContainsFunc(field.Constraints(), breaksKeyword) &&
		x.judge(x.constraint, value, nil) == syntax.False
}

// fitsScalar is fits, for the few values that are asked of again and again.
func (s *Search) fitsScalar(field *schema.Schema, value any) bool {
	known := s.about(field)
	fits, isKnown := known.fits[value]
	if !isKnown {
		fits = s.fits(field, value)
		known.fits[value] = fits
	}
	return fits
}
