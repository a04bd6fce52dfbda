// Package cost estimates what a rule costs on each release, and finds bounds with which it fits.
//
// A server takes a CRD only if the worst case of each rule is within a limit, and their sum within another. The worst case
// follows from maxItems, maxProperties and maxLength, of what the rule reads and of the lists above it. Without them,
// a field is as large as a request:
//
//	self.all(x, x.matches('^a'))  // too costly on any list of strings; fits with maxItems: 100 and maxLength: 64
//
// Releases estimate differently, and a [Model] says what one of them knows. A [Ledger] holds a schema's rules as [Charge]s,
// and tells what they would cost with other bounds. [Work] is another measure: what a running rule is charged, which a server limits too.
package cost

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
)

// A server refuses a CRD whose estimate passes ExpressionLimit for one expression, or SchemaLimit for all of a schema.
const (
	ExpressionLimit uint64 = validation.StaticEstimatedCostLimit
	SchemaLimit     uint64 = validation.StaticEstimatedCRDCostLimit
	// LongestString is what a server assumes of a string with no bound.
	LongestString = uint64(apiservercel.DefaultMaxRequestSizeBytes - 2)
)

// Model says what a release's cost estimate knows. Each field is a feature in compat.
type Model struct {
	scalars, results, hasOperand, freeHas, runes, enum, loops   bool
	quantity, equality, items, intOrString, name, globalMatches bool
	urlParts, selections                                        bool
}

func (m *Model) fields() map[compat.Feature]*bool {
	return map[compat.Feature]*bool{
		compat.CELCostScalars: &m.scalars, compat.CELCostResults: &m.results,
		compat.CELCostHasOperand: &m.hasOperand, compat.CELCostFreeHas: &m.freeHas,
		compat.CELCostRunes: &m.runes, compat.CELCostEnum: &m.enum, compat.CELCostLoops: &m.loops,
		compat.CELCostQuantity: &m.quantity, compat.CELCostEquality: &m.equality,
		compat.CELCostItems: &m.items, compat.CELCostIntOrString: &m.intOrString,
		compat.CELCostName: &m.name, compat.CELCostGlobalMatches: &m.globalMatches,
		compat.CELCostURLParts: &m.urlParts, compat.CELCostSelections: &m.selections,
	}
}

// Pricing is the cost model of a minor, or of its early patch releases.
type Pricing struct {
	Version compat.Version
	Model   Model
	// Early is nil for the minor's last patch release.
	Early *compat.EarlyPatch
}

// Pricings has each minor that has CEL, oldest first, and after each its early patch releases that differ.
var Pricings = sync.OnceValue(func() []Pricing {
	var all []Pricing
	for _, v := range compile.EveryRelease().Versions() {
		latest := Pricing{Version: v}
		for feature, field := range latest.Model.fields() {
			*field = feature.On(v, compat.V1) == compat.Works
		}
		all = append(all, latest)
		for _, feature := range finding.FeaturesOf(finding.CELCost) {
			for _, patch := range feature.EarlyPatches(compat.Only(v)) {
				early := Pricing{Version: v, Model: latest.Model, Early: &patch}
				*early.Model.fields()[feature] = false
				all = append(all, early)
			}
		}
	}
	return all
})

// Estimate is the worst case of one evaluation.
type Estimate struct {
	Cost uint64
	// Sized are the paths of the fields whose size it asked for. overrated are those of the
	// strings that the model took to be longer than a newer one would.
	Sized, overrated [][]string
}

// EstimateOf returns the worst case of one evaluation, as a release with that model sees it.
func EstimateOf(x *compile.Expression, model Model) Estimate {
	return compile.Derive(x, model, func() Estimate { return estimateWith(x, &schemaSizes{model: model}) })
}

func estimateWith(x *compile.Expression, sizes *schemaSizes) Estimate {
	sizes.root, sizes.Estimate = x.Scope.SchemaType, Estimate{Cost: math.MaxUint64}
	calls := callCosts{CostEstimator: &library.CostEstimator{SizeEstimator: sizes}, model: sizes.model}
	checked := x.Checked
	if sizes.model.selections {
		selected := selectionsOf(x)
		checked, sizes.paths = selected.checked, selected.paths
	}
	if !sizes.model.items {
		sizes.Cost = newOldWalk(x.Tree(), calls).cost(x.Tree().Expr()).Max
	} else if cost, err := x.Env.EstimateCost(checked, calls); err == nil {
		sizes.Cost = cost.Max
	}
	return sizes.Estimate
}

// schemaSizes gives the size of the field at a path.
type schemaSizes struct {
	root  compile.SchemaType
	model Model
	// assumed takes the place of the bounds at and below the rule's field.
	assumed Bounds
	field   *manifest.Field
	// longest, if set, asks for the sizes that a running rule meets: strings count characters, and have no more than it.
	longest uint64
	// guarded has the sizes that the rule itself has tested, by the id of the string.
	guarded map[int64]uint64
	// paths, if set, take the place of those that the linked library gives, by the id of the expression.
	paths map[int64][]string
	Estimate
}

func (s *schemaSizes) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	path := node.Path()
	if s.paths != nil && node.Expr() != nil {
		path = s.paths[node.Expr().ID()]
		if node.Type().Kind() == types.TypeKind && len(path) == 0 {
			return new(checker.FixedSizeEstimate(1))
		}
	}
	if len(path) == 0 {
		return nil
	}
	// A server takes the first step for `self`, whatever it is.
	path = path[1:]
	field, ok := s.root.At(path...)
	if !ok {
		return nil
	}
	size := uint64(field.Decl.MaxElements)
	s.Sized = append(s.Sized, slices.Clone(path))
	if limit, ok := s.assumedAt(path); ok && field.Schema != nil && (s.model.intOrString || !field.Schema.XIntOrString) {
		size = sizeWithin(field.Schema, limit)
	} else if field.Schema != nil && s.overrates(field) {
		size, s.overrated = LongestString, append(s.overrated, slices.Clone(path))
	}
	if s.longest > 0 && !field.Decl.IsList() && !field.Decl.IsMap() {
		if limits := cmp.Or(field.Schema, &schema.Structural{}).ValueValidation; limits != nil && limits.MaxLength != nil {
			size = min(size, uint64(*limits.MaxLength))
		}
		size = min(size, s.longest)
		if node.Expr() != nil {
			size = min(size, cmp.Or(s.guarded[node.Expr().ID()], size))
		}
	}
	return &checker.SizeEstimate{Max: size}
}

func (s *schemaSizes) assumedAt(path []string) (limit int64, ok bool) {
	if len(s.assumed) > 0 {
		if field := FieldAt(s.field, path); field != nil {
			limit, ok = s.assumed[field.Schema]
		}
	}
	return limit, ok
}

// sizeWithin returns the size that the library gives a field with another bound.
func sizeWithin(declared *schema.Structural, limit int64) uint64 {
	if declared.Type == "array" || declared.Type == "object" {
		return uint64(limit)
	}
	bounded, limits := *declared, *cmp.Or(declared.ValueValidation, &schema.ValueValidation{})
	limits.MaxLength, bounded.ValueValidation = &limit, &limits
	return uint64(model.SchemaDeclType(&bounded, false).MaxElements)
}

func (s *schemaSizes) overrates(field compile.SchemaType) bool {
	switch limits := field.Schema.ValueValidation; {
	case field.Schema.XIntOrString:
		return !s.model.intOrString
	case field.Decl.TypeName() != "string":
		return false
	case field.Supplied:
		return !s.model.name
	default:
		return !s.model.enum && limits != nil && limits.MaxLength == nil && len(limits.Enum) > 0
	}
}

func (*schemaSizes) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}

// callCosts is the linked library's estimator, less what a model has yet to learn, and with what a newer one has learnt.
type callCosts struct {
	*library.CostEstimator
	model Model
}

func (c callCosts) EstimateCallCost(function, overload string, target *checker.AstNode, args []checker.AstNode) *checker.CallEstimate {
	switch {
	case overload == overloads.Matches && !c.model.globalMatches,
		(function == "quantity" || function == "isQuantity") && !c.model.quantity:
		return &checker.CallEstimate{CostEstimate: checker.FixedCostEstimate(1)}
	case function == operators.Equals && !c.model.equality:
		return nil
	}
	call := c.CostEstimator.EstimateCallCost(function, overload, target, args)
	if call != nil && (!c.model.results || function == "url" && !c.model.equality) {
		call.ResultSize = nil
	}
	switch function {
	case "getScheme", "getHostname", "getHost", "getPort", "getQuery":
		if c.model.urlParts {
			call.ResultSize = new(c.sizeOf(*target))
		}
	case "getEscapedPath":
		if c.model.urlParts { // an escape has three characters
			call.ResultSize = new(c.sizeOf(*target).Multiply(checker.SizeEstimate{Min: 1, Max: 3}))
		}
	}
	return call
}

// SaturatingMul multiplies two costs, and gives the largest number where that overflows.
func SaturatingMul(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 {
		return low
	}
	return math.MaxUint64
}

// Of is what an expression adds to the schema's total. A message is charged once, however often its field occurs.
func Of(e compile.Entry, x *compile.Expression, model Model) uint64 {
	once := EstimateOf(x, model).Cost
	if x.IsMessage {
		return once
	}
	return SaturatingMul(once, Cardinality(e, nil))
}

func (c callCosts) sizeOf(node checker.AstNode) checker.SizeEstimate {
	return *cmp.Or(node.ComputedSize(), c.EstimateSize(node), new(checker.UnknownSizeEstimate()))
}
