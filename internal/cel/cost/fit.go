package cost

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Factors returns the fields whose bounds could lower a charge, the outermost first.
func (c *Charge) Factors() []*manifest.Field {
	fields := Multipliers(c.Field)
	slices.Reverse(fields)
	// A server heeds the bound on a name only where the schema declares much else beside it.
	return append(fields, slices.DeleteFunc(slices.Clone(c.Sized), isRootName)...)
}

// unknownBound is one bound that a search may set.
type unknownBound struct {
	schema *manifest.Node
	// least leaves room for what the schema demands, and most is below the bound that it has.
	least, most int64
}

const (
	noBound = 1 << 32
	// usefulBound is the least that is worth offering while a bound that the schema has could be lowered instead.
	usefulBound = 16
)

// FindBounds assumes bounds with which the charges fit, none of which could be raised or left out
// alone. They are as even as they can be. A charge that no bounds help is left uncounted.
func (l *Ledger) FindBounds(culprits []*Charge) {
	var missing, present []unknownBound
	seen := map[*manifest.Node]bool{}
	for _, c := range culprits {
		for _, field := range c.Factors() {
			if seen[field.Schema] {
				continue
			}
			seen[field.Schema] = true
			b := unknownBound{field.Schema, leastBound(field), noBound}
			if own := l.Assumed.Of(field.Schema); own == nil {
				missing = append(missing, b)
			} else if b.least < *own {
				b.most = *own - 1
				present = append(present, b)
			}
		}
	}
	all := slices.Concat(present, missing)
	l.level(all, 0)
	for _, c := range slices.Backward(culprits) {
		l.Count(c, true)
		if !l.Fits() {
			l.Count(c, false)
		}
	}
	l.level(present, noBound)
	l.level(missing, usefulBound)
	if l.Fits() {
		all = missing
	}
	// A bound that is not needed goes, which can leave room for the others.
	for before := -1; before != len(all); {
		before = len(all)
		l.level(all, largest(0, noBound, func(n int64) bool { l.level(all, n); return l.Fits() }))
		all = slices.DeleteFunc(all, l.canDoWithout)
	}
	for _, b := range all {
		if !l.canDoWithout(b) {
			l.assume(b.schema, new(largest(l.Assumed[b.schema], b.most, func(n int64) bool { l.assume(b.schema, &n); return l.Fits() })))
		}
	}
}

// level sets each of the bounds to n, as far as its schema allows.
func (l *Ledger) level(all []unknownBound, n int64) {
	for _, b := range all {
		if n > b.most && b.most != noBound {
			l.assume(b.schema, nil)
		} else {
			l.assume(b.schema, new(max(n, b.least)))
		}
	}
}

// canDoWithout gives a schema its own bound again, if all still fits.
func (l *Ledger) canDoWithout(b unknownBound) bool {
	limit, isAssumed := l.Assumed[b.schema]
	l.assume(b.schema, nil)
	if isAssumed && !l.Fits() {
		l.assume(b.schema, &limit)
		return false
	}
	return true
}

// largest returns the last number from low to high that passes. low does.
func largest(low, high int64, passes func(int64) bool) int64 {
	return low + int64(sort.Search(int(high-low), func(step int) bool { return !passes(low + int64(step) + 1) }))
}

// leastBound is the smallest bound that leaves room for the field's minimum, and for its values in defaults and enums.
func leastBound(field *manifest.Field) int64 {
	least := *cmp.Or(compile.WholeNumber(field.Schema.Get("min"+strings.TrimPrefix(BoundKeyword(field.Schema), "max"))), new(int64(1)))
	for _, value := range writtenValues(field) {
		least = max(least, int64(len(value.Children)), int64(utf8.RuneCountInString(value.Value)))
	}
	return max(least, 1)
}

// writtenValues returns those of a field in its own default and enum, and in those of the fields around it.
func writtenValues(field *manifest.Field) (values []*manifest.Node) {
	if field == nil {
		return nil
	}
	for _, outer := range writtenValues(field.Parent) {
		if field.Via == manifest.ViaProperty {
			values = append(values, outer.Get(field.Name))
		} else {
			values = append(values, outer.Children...)
		}
	}
	values = append(append(values, field.Schema.Get("enum").Items()...), crd.DefaultOf(field.Schema))
	return slices.DeleteFunc(values, func(value *manifest.Node) bool { return value == nil })
}
