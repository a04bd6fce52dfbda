package compile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

import structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

// Some releases find a value unequal to itself, and so to any other. That also lets a rule tell such a value:
// x != x is true just where the server that runs the rule would misjudge x.

// equalityFeatures are the causes.
var equalityFeatures = []compat.Feature{compat.CELNullEquality, compat.CELSetEquality}

// EqualityFeature returns the feature without which a value of this very type may not equal itself, or "".
func (s SchemaType) EqualityFeature() compat.Feature {
	switch {
	case s.HasNullableField():
		return compat.CELNullEquality
	case s.IsSet() && isConverted(s.Schema.Items):
		return compat.CELSetEquality // the members of one set are looked up as JSON, and those of the other as CEL values
	}
	return ""
}

// isConverted reports whether CEL gives a scalar another type than JSON does.
func isConverted(s *structuralschema.Structural) bool {
	hasFormat := s.ValueValidation != nil && slices.Contains([]string{"date", "date-time", "duration", "byte"}, s.ValueValidation.Format)
	return s.Type == "number" || s.Type == "string" && hasFormat
}

// HasNullableField reports whether the type is an object with a property that may be null.
func (s SchemaType) HasNullableField() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Schema.Properties)), func(field structuralschema.Structural) bool { return field.Nullable })
}

// IsSet reports whether the type is a list of x-kubernetes-list-type: set.
func (s SchemaType) IsSet() bool { return s.ListType() == "set" }

// ListType returns x-kubernetes-list-type, or "".
func (s SchemaType) ListType() string { return *cmp.Or(s.Schema.XListType, new("")) }

// IsUnequalToItself reports whether one of the releases finds some value of the type unequal to itself.
func (s SchemaType) IsUnequalToItself(on Releases) bool {
	return s.Holds(func(inner SchemaType) bool { return inner.EqualityFeature() != "" && on.Lack(inner.EqualityFeature()) })
}

// Compared returns the operand that is asked whether it, or one of its items, equals something else.
// It is nil where the term is no such test.
func (t *Term) Compared() *Term {
	switch {
	case t.Calls(operators.In) && !t.Args[1].IsOfType(types.MapKind):
		return t.Args[1]
	case t.Calls(operators.Equals, operators.NotEquals, "includes", "indexOf", "lastIndexOf", "sets.contains", "sets.intersects", "sets.equivalent", "distinct"):
		return t.Operands()[0]
	}
	return nil
}

// compares reports whether the term tests for equality, and looks at a value whose type passes the test.
func (t *Term) compares(test func(SchemaType) bool) bool {
	return slices.ContainsFunc(t.comparedSources(), func(s SchemaType) bool { return s.Holds(test) })
}

func (t *Term) comparedSources() []SchemaType {
	// A comparison with null, or with an empty list, does not look inside.
	isBare := func(operand *Term) bool {
		return operand.IsOfType(types.NullTypeKind) || operand.Calls("optional.none") || operand.Kind == ListTerm && len(operand.Args) == 0
	}
	switch {
	case t.Compared() == nil || slices.ContainsFunc(t.Operands(), isBare):
		return nil
	case t.Calls(operators.Equals, operators.NotEquals):
		return t.Compared().Sources()
	}
	return t.Compared().memberSources()
}

// Miscompares reports whether the term tests for equality, and one of the releases may get that wrong.
func (t *Term) Miscompares(on Releases) bool {
	return slices.ContainsFunc(equalityFeatures, func(feature compat.Feature) bool { return on.Lack(feature) && t.needsEquality(feature) })
}

func (t *Term) needsEquality(feature compat.Feature) bool {
	if t.Compared() == nil || t.passesUpdates() && t.Mentions(syntax.OldSelf) { // there is then no old value to compare
		return false
	}
	return t.compares(func(s SchemaType) bool { return s.EqualityFeature() == feature }) && !t.comparesWithItself() && !t.allowsForMisjudging()
}

func (t *Term) comparesWithItself() bool {
	return t.Calls(operators.NotEquals) && t.Args[0].Code() == t.Args[1].Code()
}

// allowsForMisjudging reports whether a comparison is an alternative to x != x, of its operand or of all that it comes from.
func (t *Term) allowsForMisjudging() bool {
	tested := map[code.Code]bool{}
	for outer := t.Parent; outer != nil; outer = outer.Parent {
		// a != b has the opposite form: a != b && !(a != a && ...).
		isOpposite := outer == t.Parent && t.Calls(operators.NotEquals) && outer.Calls(operators.LogicalAnd)
		if !outer.Calls(operators.LogicalOr) && !isOpposite {
			continue
		}
		for _, alternative := range outer.Args {
			if isOpposite && alternative.Calls(operators.LogicalNot) {
				alternative = alternative.Args[0]
			}
			for _, test := range append([]*Term{alternative}, alternative.Args...) {
				if test.comparesWithItself() {
					tested[test.Args[0].Code()] = true
				}
			}
		}
	}
	return tested[t.Compared().Code()] || !slices.ContainsFunc(t.MisjudgedOrigins(), func(origin *Term) bool { return !tested[origin.Code()] })
}

// MisjudgedOrigins returns those origins of a comparison's operands that some release finds unequal to themselves.
func (t *Term) MisjudgedOrigins() []*Term {
	origins := t.Compared().Origins()
	if t.Calls("sets.intersects", "sets.equivalent") { // these ask both lists
		origins = t.Origins()
	}
	return slices.DeleteFunc(origins, func(origin *Term) bool {
		return !slices.ContainsFunc(origin.Sources(), func(s SchemaType) bool { return s.IsUnequalToItself(EveryRelease()) })
	})
}
