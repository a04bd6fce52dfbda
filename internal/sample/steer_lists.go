package sample

import (
	"github.com/google/cel-go/common/operators"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// members is a macro over a list or a map of the object.
type members struct {
	steering
	macro *syntax.Expr
	over  spot
}

// membersOf sees through filter() and map() to what a macro ranges over.
func (s steering) membersOf(d *draft, macro *syntax.Expr) (_ members, ok bool) {
	const item = "item"
	for inner := macro.Args[0]; inner.IsMacro() && inner.Is(syntax.Filter, syntax.Transform); inner = macro.Args[0] {
		body := macro.On(inner.On(syntax.Named(item)))
		if inner.Op == syntax.Filter {
			body = syntax.Call(syntax.Choice, inner.On(syntax.Named(item)), macro.On(syntax.Named(item)), syntax.Constant(macro.Op == syntax.All))
		}
		macro = syntax.Macro(macro.Op, inner.Args[0], item, body)
	}
	over, ok := s.spotOf(d, macro.Args[0])
	return members{s, macro, over}, ok && s.schemaOf(over) != nil
}

func (m members) spots(d *draft) (spots []spot) {
	value, _ := d.read(m.over)
	for _, step := range stepsInto(nil, value) {
		p := m.over.below(step)
		p.isKey = step.IsName()
		spots = append(spots, p)
	}
	return spots
}

// having returns the members on which the macro's body has one of the outcomes.
func (m members) having(d *draft, outcomes syntax.Outcome) (spots []spot) {
	for _, p := range m.spots(d) {
		if m.binding(m.macro.Name, p).outcome(d, m.macro.Args[1])&outcomes != 0 {
			spots = append(spots, p)
		}
	}
	return spots
}

// change gives the body an outcome on one member.
func (m members) change(p spot, want syntax.Outcome) strategy {
	if !p.isKey {
		return m.binding(m.macro.Name, p).to(m.macro.Args[1], want)
	}
	// A key that changes is at another spot.
	return given(func(d *draft) strategy {
		had := len(m.having(d, want))
		passes := func(d *draft) bool { return len(m.having(d, want)) > had }
		inner := m.binding(m.macro.Name, p)
		rename := m.choose(p, inner.hintsFor(d, m.macro.Args[1], nil), passes)
		if m.macro.Args[1].Contains(func(e *syntax.Expr) bool { return e.Op == syntax.Index && e.Args[1].Text == m.macro.Name }) {
			return either(inner.to(m.macro.Args[1], want), rename)
		}
		return rename
	})
}

// add gives the body an outcome on one more member: one that is there, or a new one.
func (m members) add(want syntax.Outcome) strategy {
	grown := given(func(d *draft) strategy {
		size := len(m.spots(d))
		return then(atMost(2, m.resize(m.over, int64(size+1))), given(func(next *draft) strategy {
			for _, p := range m.spots(next) {
				if _, had := d.read(p); !had {
					return m.change(p, want)
				}
			}
			return either()
		}))
	})
	return given(func(d *draft) strategy {
		var strategies []strategy
		others := m.having(d, (syntax.Gives|syntax.Fails)&^want)
		for _, p := range others[max(len(others)-2, 0):] {
			strategies = append(strategies, m.change(p, want))
		}
		// A new member undoes nothing. One that is there only for minItems is better put to use.
		strategies = append([]strategy{grown}, strategies...)
		if least, _ := m.schemaOf(m.over).Sizes(); len(others) > 1 && int64(len(others)) <= least {
			broken := m.broken(d)
			for _, p := range others[:min(len(others), editsPerStrategy)] {
				strategies = append([]strategy{m.until(func(next *draft) bool { return next != d && m.broken(next) < broken }, atMost(1, m.change(p, want)))}, strategies...)
			}
		}
		return either(strategies...)
	})
}

// broken counts the constraints of the list itself that a draft breaks.
func (m members) broken(d *draft) (count int) {
	for _, c := range m.schemaOf(m.over).Constraints() {
		if m.task.outcome(d, c, m.over)&^syntax.True != 0 {
			count++
		}
	}
	return count
}

// only gives the body an outcome on that many members, and the opposite on the rest.
func (m members) only(count int, want syntax.Outcome) strategy {
	return given(func(d *draft) strategy {
		d = m.ensure(d, m.over)
		strategies := []strategy{edit(func(*draft) *draft { return d })}
		have := m.having(d, want)
		surplus := append(m.having(d, syntax.Fails), have[min(count, len(have)):]...)
		for at := range surplus {
			p := surplus[len(surplus)-1-at]
			strategies = append(strategies, either(m.change(p, want.Negated()), edit(func(d *draft) *draft { return m.remove(d, p) })))
		}
		for range min(count-len(have), maxEntries) {
			strategies = append(strategies, m.add(want))
		}
		return then(strategies...)
	})
}

func (s steering) quantify(macro *syntax.Expr, want syntax.Outcome) strategy {
	return given(func(d *draft) strategy {
		m, ok := s.membersOf(d, macro)
		decisive := syntax.Truth(macro.Op != syntax.All)
		switch {
		case !ok:
			return either()
		case want == syntax.Fails:
			return m.add(want)
		case macro.Op == syntax.ExistsOne && want == syntax.True:
			return m.only(1, syntax.True)
		case macro.Op == syntax.ExistsOne:
			return either(m.only(2, syntax.True), m.only(0, syntax.True))
		case want == decisive:
			return m.add(want)
		}
		return m.only(0, decisive)
	})
}

// isCount reports whether an expression is a size or a sum, which no single value of a field settles.
func isCount(e *syntax.Expr) bool { return e.Is(syntax.Size, syntax.Add, operators.Subtract) }

// compareCounts moves one side of a comparison to, or just past, the other.
func (s steering) compareCounts(e *syntax.Expr, want syntax.Outcome) strategy {
	var strategies []strategy
	for side, operand := range e.Args {
		offsets := []int64{0}
		switch {
		case operand.Op == syntax.Literal:
			offsets = nil
		case e.Op == syntax.Equals && want == syntax.False:
			offsets = []int64{1, -1}
		case e.Op == syntax.Less && want == syntax.True:
			offsets = []int64{int64(2*side - 1)}
		}
		for _, offset := range offsets {
			strategies = append(strategies, then(s.evaluable(e), given(func(d *draft) strategy {
				if other, ok := s.value(d, e.Args[1-side]).Value.(int64); ok {
					return s.toward(operand, other+offset)
				}
				return either()
			})))
		}
	}
	return either(strategies...)
}

// evaluable puts in what a failing expression reads.
func (s steering) evaluable(e *syntax.Expr) strategy {
	return edit(func(d *draft) *draft {
		for _, p := range s.reads(d, e) {
			if s.value(d, e).Fails() {
				d = s.ensure(d, p)
			}
		}
		return d
	})
}

// toward brings an integer to a target, or as near as the schema lets it.
func (s steering) toward(e *syntax.Expr, target int64) strategy {
	return given(func(d *draft) strategy {
		current, ok := s.value(d, e).Value.(int64)
		switch {
		case !ok || !s.spend(1):
			return either()
		case current == target || e.Op == syntax.Literal:
			return then()
		case e.Is(syntax.Add, operators.Subtract):
			return either(then(s.share(e, 0, target), s.share(e, 1, target)), then(s.share(e, 1, target), s.share(e, 0, target)))
		case e.Op == syntax.Choice:
			side := func(truth syntax.Outcome, value *syntax.Expr) strategy {
				return then(s.to(e.Args[0], truth), s.evaluable(value), s.toward(value, target))
			}
			isNearer := func(d *draft) bool {
				value, ok := s.value(d, e).Value.(int64)
				return ok && max(value-target, target-value) < max(current-target, target-current)
			}
			return either(s.until(isNearer, either(side(syntax.True, e.Args[1]), side(syntax.False, e.Args[2]))), then())
		case e.Op == syntax.Size && e.Args[0].IsMacro() && e.Args[0].Op == syntax.Filter:
			if m, ok := s.membersOf(d, e.Args[0]); ok && target >= 0 {
				return m.only(int(target), syntax.True)
			}
		case e.Op == syntax.Size:
			if p, ok := s.spotOf(d, e.Args[0]); ok && s.schemaOf(p) != nil && s.schemaOf(p).Kinds()&(schema.List|schema.Object) != 0 {
				least, most := s.schemaOf(p).Sizes()
				return s.resize(p, min(max(target, least), most))
			}
		}
		return either(s.leaf(syntax.Call(syntax.Equals, e, syntax.Constant(target)), syntax.True), then())
	})
}

// share brings one operand of a sum or a difference toward what the other leaves for it.
func (s steering) share(e *syntax.Expr, side int, target int64) strategy {
	return given(func(d *draft) strategy {
		other, _ := s.value(d, e.Args[1-side]).Value.(int64)
		switch {
		case e.Op == syntax.Add:
			return s.toward(e.Args[side], target-other)
		case side == 0:
			return s.toward(e.Args[0], target+other)
		}
		return s.toward(e.Args[1], other-target)
	})
}
