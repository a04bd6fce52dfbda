package sample

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
)

// outcome returns how a constraint ends at a spot.
func (t *task) outcome(d *draft, c *apiserver.Constraint, p spot) syntax.Outcome {
	value, found := d.read(p)
	if !found {
		return 0
	}
	var earlier any
	if then, ok := d.earlier(p); ok && c.Rule != nil {
		earlier, _ = d.read(then)
	}
	return c.Judge(value, earlier)
}

// earlier returns the spot of the value that an update replaces, as the server pairs them.
func (d *draft) earlier(p spot) (_ spot, found bool) {
	then := spot{view: view{p.root, before}}
	if p.side == before || d.values[before] == nil {
		return then, false
	}
	for depth, step := range p.at {
		if _, isIndex := step.(int); isIndex {
			item, _ := d.read(spot{view: p.view, at: p.at[:depth+1]})
			list, _ := d.read(then)
			step = p.root.At(p.at[:depth]).Partner(item, list)
		}
		then = then.below(step)
	}
	value, _ := d.read(then)
	return then, value != nil
}

// constrain gives a constraint one of the outcomes: for a rule, by making the test true if there is one.
func (t *task) constrain(c *apiserver.Constraint, p spot, want syntax.Outcome, test *syntax.Expr) way {
	if c.Rule != nil {
		return t.rule(c, p, want, test)
	}
	passes := func(d *draft) bool { return t.outcome(d, c, p)&want != 0 }
	isMet := want == syntax.True
	var w way
	switch size, isSize := c.Edge(isMet); {
	case c.Keyword == "required" && isMet:
		w = t.choose(p.below(c.Node.Value), hints{}, passes)
	case c.Keyword == "required":
		w = edit(func(d *draft) *draft { return t.remove(d, p.below(c.Node.Value)) })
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
func (t *task) repeat(schema *apiserver.Schema, p spot, repeats bool) way {
	return given(func(d *draft) way {
		value, _ := d.read(p)
		list, _ := value.([]any)
		if repeats {
			twice := func(d *draft) *draft {
				d = t.ensure(d, p.below(0))
				first, _ := d.written(p.below(0))
				return t.set(d, p.below(max(len(list), 1)), first)
			}
			// A second item that has only its keys in common passes stricter tests of the same list.
			return either(edit(twice), then(edit(twice), t.vary(p.below(max(len(list), 1)))))
		}
		at := schema.Repeat(list)
		if at < 0 {
			return then()
		}
		isNew := func(d *draft) bool {
			value, _ := d.read(p)
			list, _ := value.([]any)
			return schema.Repeat(list) != at
		}
		return then(either(t.until(isNew, t.vary(p.below(at))), edit(func(d *draft) *draft { return t.remove(d, p.below(at)) })), t.repeatsGone(schema, p, len(list)-at))
	})
}

func (t *task) repeatsGone(schema *apiserver.Schema, p spot, rest int) way {
	if rest <= 1 || !t.spend(rest) {
		return then()
	}
	return t.repeat(schema, p, false)
}

// junctor makes as many branches hold as allOf, anyOf, oneOf or not needs, or does not.
func (t *task) junctor(c *apiserver.Constraint, p spot, isMet bool) way {
	only := func(met ...int) way {
		var ways []way
		for at, branch := range c.Branches {
			if !slices.Contains(met, at) {
				ways = append(ways, t.branch(branch, p, false))
			}
		}
		for _, at := range met {
			ways = append(ways, t.branch(c.Branches[at], p, true))
		}
		return then(ways...)
	}
	var ways []way
	for at, branch := range c.Branches {
		switch {
		case isMet == (c.Keyword == "not"):
		case c.Keyword == "oneOf":
			ways = append(ways, only(at), then(t.branch(branch, p, true), only(at)))
		default:
			ways = append(ways, t.branch(branch, p, true))
		}
		for other := at + 1; !isMet && c.Keyword == "oneOf" && other < len(c.Branches); other++ {
			ways = append(ways, then(t.branch(branch, p, true), t.branch(c.Branches[other], p, true)))
		}
	}
	if isMet == (c.Keyword == "not") {
		ways = append([]way{only()}, ways...)
	}
	var h hints
	for _, branch := range c.Branches {
		h = h.and(hintsOf(branch))
	}
	// A string has to pass or fail all the branches at once.
	return either(append(ways, t.choose(p, h, func(d *draft) bool { return t.outcome(d, c, p) == syntax.Truth(isMet) }))...)
}

// branch makes the value at a spot meet a schema, or miss it.
func (t *task) branch(branch *apiserver.Schema, p spot, isMet bool) way {
	passes := func(d *draft) bool {
		value, found := d.read(p)
		return isMet == (!found || branch.IsMetBy(value))
	}
	return t.until(passes, given(func(d *draft) way {
		var ways []way
		for _, c := range branch.Constraints() {
			if isMet {
				ways = append(ways, given(func(d *draft) way {
					if t.outcome(d, c, p) != syntax.False {
						return then()
					}
					return t.constrain(c, p, syntax.True, nil)
				}))
			} else {
				ways = append(ways, t.constrain(c, p, syntax.False, nil))
			}
		}
		below := func(inner *apiserver.Schema, step any) {
			if isMet {
				ways = append(ways, either(t.branch(inner, p.below(step), true), edit(func(d *draft) *draft { return t.remove(d, p.below(step)) })))
			} else {
				ways = append(ways, then(edit(func(d *draft) *draft { return t.ensure(d, p.below(step)) }), t.branch(inner, p.below(step), false)))
			}
		}
		for _, name := range branch.Names {
			below(branch.Fields[name], name)
		}
		if value, _ := d.read(p); branch.Item != nil {
			for index := range max(apiserver.SizeOf(value), 1) {
				below(branch.Item, int(index))
			}
		}
		if isMet {
			return then(ways...)
		}
		return either(ways...)
	}))
}

// resize gives a list or an object that many entries.
func (t *task) resize(p spot, size int64) way {
	return given(func(d *draft) way {
		schema := t.schemaOf(p)
		if schema == nil || size < 0 || size > mostEntries {
			return either()
		}
		d = t.ensure(d, p)
		to := func(value any) way {
			return edit(func(*draft) *draft { return t.set(d, p, value) })
		}
		stored, _ := d.read(p)
		switch value, _ := d.written(p); value := value.(type) {
		case []any:
			if len(value) >= int(size) {
				return either(to(value[:size]), to(value[len(value)-int(size):]))
			}
			first := t.padList(schema, value, 1)[:1]
			return either(to(t.padList(schema, value, int(size))), to(slices.Concat(value, slices.Repeat(first, int(size)-len(value)))))
		case map[string]any:
			// Defaults count too.
			size := int(size) - int(apiserver.SizeOf(stored)) + len(value)
			var ways []way
			for skip := range few {
				ways = append(ways, to(t.resizeObject(schema, value, size, skip)))
			}
			return either(ways...)
		}
		return either()
	})
}
