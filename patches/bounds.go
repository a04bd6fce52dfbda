package patches

import (
	"math"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

var boundsRule = rule{
	name:     "bounds",
	inSchema: findAwkwardNumbers,
	lower:    each(lowerAwkwardNumber),
}

var wholeNumberRule = rule{
	name: "whole-numbers",
	inSchema: func(_ definition, f *manifest.Field) []use {
		var uses []use
		if factor := f.Schema.Get("multipleOf"); isFractional(factor) {
			uses = append(uses, use{feature: compat.FractionalMultiple, node: factor})
		}
		if bound := f.Schema.Get("maximum"); bound != nil && overflows(bound) && typeOf(f) == "number" {
			uses = append(uses, use{feature: compat.HugeNumberBound, node: bound})
		}
		return uses
	},
}

func findAwkwardNumbers(_ definition, f *manifest.Field) []use {
	var uses []use
	for _, entry := range f.Schema.Children {
		var feature compat.Feature
		switch entry.Key {
		case "minimum", "maximum":
			feature = awkwardBound(f, entry)
		case "multipleOf":
			if exceedsFormat(f.Schema, entry) {
				feature = compat.BoundBeyondFormat
			}
		case "default":
			walkValue(f.Schema, entry, func(schema, value *manifest.Node) {
				if exceedsFormat(schema, value) {
					feature = compat.DefaultBeyondFormat
				}
			})
		}
		if feature != "" {
			uses = append(uses, use{feature: feature, node: entry, defaulted: entry.Key != "default" && getsDefault(f)})
		}
	}
	return uses
}

func awkwardBound(f *manifest.Field, bound *manifest.Node) compat.Feature {
	if !bound.Is(manifest.Number) {
		return ""
	}
	holdsIntegers := typeOf(f) == "integer" || declared(f).Get(crd.XIntOrString).IsTrue()
	switch {
	case holdsIntegers && overflows(bound):
		return compat.BoundBeyondInt64
	case exceedsFormat(f.Schema, bound):
		return compat.BoundBeyondFormat
	case f.Schema.Get("type").Text() == "integer" && isFractional(bound):
		return compat.FractionalBound
	}
	return ""
}

// overflows reports whether a bound that allows every integer wraps round as the server turns it into one.
func overflows(bound *manifest.Node) bool {
	return bound.Key == "maximum" && float(bound) >= math.MaxInt64 || bound.Key == "minimum" && float(bound) < math.MinInt64
}

func isFractional(number *manifest.Node) bool {
	return number.Is(manifest.Number) && float(number) != math.Trunc(float(number))
}

func exceedsFormat(schema, number *manifest.Node) bool {
	if !number.Is(manifest.Number) {
		return false
	}
	switch value := float(number); schema.Get("type").Text() + " " + schema.Get("format").Text() {
	case "integer int32":
		return value > math.MaxInt32 || value < math.MinInt32
	case "number float":
		return math.Abs(value) > math.MaxFloat32
	}
	return false
}

func lowerAwkwardNumber(l *lowering, u use) {
	schema, name := u.holder, u.node.Key+" "+abridge(u.node.Value)
	exclusive, round := crd.ExclusiveOf(u.node.Key), math.Floor
	if u.node.Key == "minimum" {
		round = math.Ceil
	}
	switch u.feature {
	case compat.BoundBeyondInt64:
		schema.Delete(u.node.Key)
		schema.Delete(exclusive)
		l.lossless(u, name+" removed, as no integer lies beyond it")
	case compat.FractionalBound:
		schema.Set(u.node.Key, manifest.NewInt(int64(round(float(u.node)))))
		schema.Delete(exclusive)
		l.lossless(u, name+" rounded to the nearest integer that it allows")
	default:
		walkValue(schema, u.node, func(schema, value *manifest.Node) {
			if !exceedsFormat(schema, value) {
				return
			}
			format := schema.Get("format")
			format.Value = map[string]string{"int32": "int64", "float": "double"}[format.Value]
			l.lossless(u, "format widened to "+format.Value+", to hold its "+u.node.Key)
		})
	}
}
