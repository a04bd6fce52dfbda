package sample

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample/evaluate"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// outcome returns how a constraint ends at a spot.
func (t *task) outcome(d *draft, c *schema.Constraint, p spot) syntax.Outcome {
	value, found := d.read(p)
	if !found {
		return 0
	}
	var earlier any
	if then, ok := d.earlier(p); ok && c.Rule != nil {
		earlier, _ = d.read(then)
	}
	return t.judge(c, value, earlier)
}

// judge is the constraint's Judge, which for a rule is quicker here.
func (s *Search) judge(c *schema.Constraint, value, before any) syntax.Outcome {
	if c.Rule == nil || value == nil || c.Rule.Parsed().Tree == nil || before == nil && !c.Rule.OnCreate() {
		return c.Judge(value, before)
	}
	run := evaluate.On(schema.Visit{Schema: c.Schema, Value: value, Before: before})
	defer func() { s.work += run.Steps / stepsPerValue }()
	return run.Value(c.Rule.Parsed().Tree).Outcome()
}

// earlier returns the spot of the value that an update replaces, as the server pairs them.
func (d *draft) earlier(p spot) (_ spot, found bool) {
	then := spot{view: view{p.root, before}}
	if p.side == before || d.values[before] == nil {
		return then, false
	}
	for depth, step := range p.at {
		if step.IsItem {
			item, _ := d.read(spot{view: p.view, at: p.at[:depth+1]})
			list, _ := d.read(then)
			step.Index = p.root.At(p.at[:depth]).Partner(item, list)
		}
		then = then.below(step)
	}
	value, _ := d.read(then)
	return then, value != nil
}

// constrain gives a constraint one of the outcomes: for a rule, by making the test true if there is one.
func (t *task) constrain(c *schema.Constraint, p spot, want syntax.Outcome, test *syntax.Expr) strategy {
	if c.Rule != nil {
		return t.rule(c, p, want, test)
	}
	passes := func(d *draft) bool { return t.outcome(d, c, p)&want != 0 }
	isMet := want == syntax.True
	var w strategy
	switch size, isSize := c.Edge(isMet); {
	case c.Keyword == "required" && isMet:
		w = t.choose(p.field(c.Node.Value), hints{}, passes)
	case c.Keyword == "required":
		w = edit(func(d *draft) *draft { return t.remove(d, p.field(c.Node.Value)) })
	case c.Keyword == crd.XListType, c.Keyword == "uniqueItems":
		w = t.repeat(c.Schema, p, !isMet)
	case isSize && !strings.HasSuffix(c.Keyword, "Length"):
		w = t.resize(p, size)
	case c.Branches != nil:
		w = t.junctor(c, p, isMet)
	default:
		w = t.choose(p, hintsOf(c.Schema), passes)
	}
	return t.until(passes, w)
}

// repeat gives a list a repeated item, or takes its repeats away.
func (t *task) repeat(s *schema.Schema, p spot, repeats bool) strategy {
	return given(func(d *draft) strategy {
		value, _ := d.read(p)
		list, _ := value.([]any)
		if repeats {
			twice := func(d *draft) *draft {
				d = t.ensure(d, p.item(0))
				first, _ := d.written(p.item(0))
				return t.set(d, p.item(max(len(list), 1)), first)
			}
			// A second item that has only its keys in common passes stricter tests of the same list.
			return either(edit(twice), then(edit(twice), t.vary(p.item(max(len(list), 1)))))
		}
		at := s.Repeat(list)
		if at < 0 {
			return then()
		}
		isNew := func(d *draft) bool {
			value, _ := d.read(p)
			list, _ := value.([]any)
			return s.Repeat(list) != at
		}
		return then(either(t.until(isNew, t.vary(p.item(at))), edit(func(d *draft) *draft { return t.remove(d, p.item(at)) })), t.repeatsGone(s, p, len(list)-at))
	})
}

func (t *task) repeatsGone(s *schema.Schema, p spot, rest int) strategy {
	if rest <= 1 || !t.spend(rest) {
		return then()
	}
	return t.repeat(s, p, false)
}

// junctor makes as many branches hold as allOf, anyOf, oneOf or not needs, or does not.
func (t *task) junctor(c *schema.Constraint, p spot, isMet bool) strategy {
	only := func(met ...int) strategy {
		var strategies []strategy
		for at, branch := range c.Branches {
			if !slices.Contains(met, at) {
				strategies = append(strategies, t.branch(branch, p, false))
			}
		}
		for _, at := range met {
			strategies = append(strategies, t.branch(c.Branches[at], p, true))
		}
		return then(strategies...)
	}
	var strategies []strategy
	for at, branch := range c.Branches {
		switch {
		case isMet == (c.Keyword == "not"):
		case c.Keyword == "oneOf":
			strategies = append(strategies, only(at), then(t.branch(branch, p, true), only(at)))
		default:
			strategies = append(strategies, t.branch(branch, p, true))
		}
		for other := at + 1; !isMet && c.Keyword == "oneOf" && other < len(c.Branches); other++ {
			strategies = append(strategies, then(t.branch(branch, p, true), t.branch(c.Branches[other], p, true)))
		}
	}
	if isMet == (c.Keyword == "not") {
		strategies = append([]strategy{only()}, strategies...)
	}
	var h hints
	for _, branch := range c.Branches {
		h = h.and(hintsOf(branch))
	}
	// A string has to pass or fail all the branches at once.
	return either(append(strategies, t.choose(p, h, func(d *draft) bool { return t.outcome(d, c, p) == syntax.Truth(isMet) }))...)
}

// branch makes the value at a spot meet a schema, or miss it.
func (t *task) branch(branch *schema.Schema, p spot, isMet bool) strategy {
	passes := func(d *draft) bool {
		value, found := d.read(p)
		return isMet == (!found || branch.IsMetBy(value))
	}
	return t.until(passes, given(func(d *draft) strategy {
		var strategies []strategy
		for _, c := range branch.Constraints() {
			if isMet {
				strategies = append(strategies, given(func(d *draft) strategy {
					if t.outcome(d, c, p) != syntax.False {
						return then()
					}
					return t.constrain(c, p, syntax.True, nil)
				}))
			} else {
				strategies = append(strategies, t.constrain(c, p, syntax.False, nil))
			}
		}
		below := func(inner *schema.Schema, at spot) {
			if isMet {
				strategies = append(strategies, either(t.branch(inner, at, true), edit(func(d *draft) *draft { return t.remove(d, at) })))
			} else {
				strategies = append(strategies, then(edit(func(d *draft) *draft { return t.ensure(d, at) }), t.branch(inner, at, false)))
			}
		}
		for _, name := range branch.Names {
			below(branch.Fields[name], p.field(name))
		}
		if branch.Item != nil {
			value, _ := d.read(p)
			for index := range max(schema.SizeOf(value), 1) {
				below(branch.Item, p.item(int(index)))
			}
		}
		if isMet {
			return then(strategies...)
		}
		return either(strategies...)
	}))
}

// resize gives a list or an object that many entries.
func (t *task) resize(p spot, size int64) strategy {
	return given(func(d *draft) strategy {
		s := t.schemaOf(p)
		if s == nil || size < 0 {
			return either()
		}
		if size > maxEntries || isList(s) && t.roomFor(int(size), t.item(s)) < int(size) {
			t.wasCut = true
			return either()
		}
		d = t.ensure(d, p)
		to := func(value any) strategy {
			return edit(func(*draft) *draft { return t.set(d, p, value) })
		}
		stored, _ := d.read(p)
		switch value, _ := d.written(p); value := value.(type) {
		case []any:
			if len(value) >= int(size) {
				return either(to(value[:size]), to(value[len(value)-int(size):]))
			}
			first := append(slices.Clip(value), t.plainest(t.item(s)))[:1]
			return either(to(t.padList(s, value, int(size))), to(slices.Concat(value, slices.Repeat(first, int(size)-len(value)))))
		case map[string]any:
			// Defaults count too.
			size := int(size) - int(schema.SizeOf(stored)) + len(value)
			var strategies []strategy
			for skip := range editsPerStep {
				strategies = append(strategies, to(t.resizeObject(s, value, size, skip)))
			}
			return either(strategies...)
		}
		return either()
	})
}
