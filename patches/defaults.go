package patches

import (
	"math"
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var defaultRule = rule{
	name: "default",
	inSchema: func(_ definition, f *manifest.Field) []use {
		value := crd.DefaultOf(f.Schema)
		if value == nil {
			return nil
		}
		uses := []use{{feature: compat.Defaulting, node: value}}
		walkValue(f.Schema, value, func(schema, inner *manifest.Node) {
			if isBigInteger(schema, inner) {
				uses = append(uses, use{feature: compat.BigIntegerDefault, node: value})
			}
		})
		return uses
	},
	lower: (*lowering).dropDefaults,
}

var incompleteDefaultRule = rule{
	name: "incomplete-default",
	inSchema: func(_ definition, f *manifest.Field) []use {
		value := crd.DefaultOf(f.Schema)
		if value == nil || !complete(f.Schema, value.Clone()) {
			return nil
		}
		return []use{{feature: compat.IncompleteDefault, node: value}}
	},
	lower: each(func(l *lowering, u use) {
		complete(u.holder, u.node)
		l.lossless(u, "default spelt out")
	}),
}

// complete gives a value each required field that has a default, and reports whether it lacked any.
func complete(schema, value *manifest.Node) (lacked bool) {
	walkValue(schema, value, func(schema, value *manifest.Node) {
		for _, name := range schema.Get("required").Texts() {
			if inner := crd.DefaultOf(schema.Get("properties", name)); inner != nil && value.Is(manifest.Map) && value.Get(name) == nil {
				value.Set(name, inner.Clone())
				lacked = true
			}
		}
	})
	return lacked
}

// isBigInteger reports whether a value is an integer that a float cannot hold.
func isBigInteger(schema, value *manifest.Node) bool {
	const largestExactFloat = 1<<53 - 1
	holdsIntegers := schema.Get("type").Text() == "integer" || schema.Get(crd.XIntOrString).IsTrue()
	return holdsIntegers && value.Is(manifest.Number) && math.Abs(float(value)) > largestExactFloat
}

// getsDefault reports whether its own default, or one above it, gives the field a number.
func getsDefault(f *manifest.Field) (found bool) {
	for above := f; above != nil; above = above.Parent {
		walkValue(above.Schema, crd.DefaultOf(above.Schema), func(schema, value *manifest.Node) {
			found = found || schema == f.Schema && value.Is(manifest.Number)
		})
	}
	return found
}

// defaultsHoldIntegers is false of the releases that read each number in a default as a float.
func defaultsHoldIntegers(v compat.Version, api compat.API) bool {
	return compat.BigIntegerDefault.On(v, api) == compat.Works
}

func float(number *manifest.Node) float64 {
	// A literal out of range gives an infinity, which compares as it should.
	value, _ := strconv.ParseFloat(number.Text(), 64)
	return value
}

// dropDefaults removes the defaults together, since what relies on one is judged with all in place.
func (l *lowering) dropDefaults(uses []use) {
	replicas := map[*manifest.Node][]manifest.Path{}
	for _, schema := range l.Schemas() {
		replicas[schema.Root] = l.scalePaths(schema.Versions, "specReplicasPath")
	}
	lost := lostDefaults{own: map[*manifest.Node]bool{}, below: map[*manifest.Node]bool{}}
	var ancestors []use
	uses = slices.DeleteFunc(uses, func(u use) bool {
		seen := lost.own[u.holder]
		lost.own[u.holder] = true
		for f := u.field.Parent; f != nil && !lost.below[f.Schema]; f = f.Parent {
			lost.below[f.Schema] = true
			ancestors = append(ancestors, use{field: f, holder: f.Schema, version: u.version})
		}
		return seen
	})
	for _, ancestor := range ancestors {
		l.loosenAround(ancestor, lost)
	}
	for _, u := range uses {
		u.holder.Delete("default")
		what := "default " + abridge(string(u.node.JSON())) + " removed"
		if u.field.Via == manifest.ViaProperty && crd.SetRequired(u.field.Parent.Schema, u.field.Name, false) {
			what += ", and the field is no longer required"
		}
		if above := u.field.Parent; u.field.Via == manifest.ViaProperty && (u.field.Name == "kind" || u.field.Name == "apiVersion") {
			l.unembed(use{field: above, holder: above.Schema, version: u.version})
		}
		if isAmong(u.field, replicas[rootOf(u.field).Schema]) {
			what += "; /scale can fail for an object that omits it"
		}
		l.weakened(u, report.Defaulting, what)
	}
}

func abridge(text string) string { return excerpt.Start(text, 40) }
