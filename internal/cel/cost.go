package cel

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

const (
	expressionLimit uint64 = validation.StaticEstimatedCostLimit
	schemaLimit     uint64 = validation.StaticEstimatedCRDCostLimit
	// longestString is what a server assumes of a string with no bound.
	longestString = uint64(apiservercel.DefaultMaxRequestSizeBytes - 2)
)

// costModel says what a release's cost estimate knows. Each field is a feature in compat.
type costModel struct {
	scalars, results, hasOperand, freeHas, runes, enum, loops   bool
	quantity, equality, items, intOrString, name, globalMatches bool
}

func (m *costModel) fields() map[compat.Feature]*bool {
	return map[compat.Feature]*bool{
		compat.CELCostScalars: &m.scalars, compat.CELCostResults: &m.results,
		compat.CELCostHasOperand: &m.hasOperand, compat.CELCostFreeHas: &m.freeHas,
		compat.CELCostRunes: &m.runes, compat.CELCostEnum: &m.enum, compat.CELCostLoops: &m.loops,
		compat.CELCostQuantity: &m.quantity, compat.CELCostEquality: &m.equality,
		compat.CELCostItems: &m.items, compat.CELCostIntOrString: &m.intOrString,
		compat.CELCostName: &m.name, compat.CELCostGlobalMatches: &m.globalMatches,
	}
}

// pricing is the cost model of a minor, or of its early patch releases.
type pricing struct {
	version compat.Version
	model   costModel
	// early is nil for the minor's last patch release.
	early *compat.EarlyPatch
}

func pricings() []pricing {
	var all []pricing
	for _, v := range everyRelease().versions() {
		latest := pricing{version: v}
		for feature, field := range latest.model.fields() {
			*field = feature.On(v, compat.V1) == compat.Works
		}
		all = append(all, latest)
		for _, feature := range costFeatures() {
			for _, patch := range feature.EarlyPatches(compat.Only(v)) {
				early := pricing{version: v, model: latest.model, early: &patch}
				*early.model.fields()[feature] = false
				all = append(all, early)
			}
		}
	}
	return all
}

func costFeatures() []compat.Feature {
	fields := new(costModel).fields()
	return slices.DeleteFunc(compat.Features(), func(feature compat.Feature) bool { return fields[feature] == nil })
}

// estimate is the worst case of one evaluation.
type estimate struct {
	cost uint64
	// sized are the paths of the fields whose size it asked for. overrated are those of the
	// strings that the model took to be longer than a newer one would.
	sized, overrated [][]string
}

func (x *expression) estimate(model costModel) estimate {
	return x.estimates.get(model, func() estimate { return x.estimateWith(&schemaSizes{model: model}) })
}

func (x *expression) estimateWith(sizes *schemaSizes) estimate {
	sizes.root, sizes.estimate = x.scope.shape, estimate{cost: math.MaxUint64}
	calls := callCosts{CostEstimator: &library.CostEstimator{SizeEstimator: sizes}, model: sizes.model}
	if !sizes.model.items {
		sizes.cost = newOldWalk(x.tree(), calls).cost(x.tree().Expr()).Max
	} else if cost, err := x.env.EstimateCost(x.checked, calls); err == nil {
		sizes.cost = cost.Max
	}
	return sizes.estimate
}

// schemaSizes gives the size of the field at a path.
type schemaSizes struct {
	root  shape
	model costModel
	// assumed takes the place of the bounds at and below the rule's field.
	assumed bounds
	field   *manifest.Field
	// longest, if set, asks for the sizes that a running rule meets: strings count characters, and have no more than it.
	longest uint64
	// guarded has the sizes that the rule itself has tested, by the id of the string.
	guarded map[int64]uint64
	estimate
}

func (s *schemaSizes) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	if len(node.Path()) == 0 {
		return nil
	}
	// A server takes the first step for `self`, whatever it is.
	path := node.Path()[1:]
	field, ok := s.root.at(path...)
	if !ok {
		return nil
	}
	size := uint64(field.decl.MaxElements)
	s.sized = append(s.sized, slices.Clone(path))
	if limit, ok := s.assumedAt(path); ok && field.schema != nil && (s.model.intOrString || !field.schema.XIntOrString) {
		size = sizeWithin(field.schema, limit)
	} else if field.schema != nil && s.overrates(field) {
		size, s.overrated = longestString, append(s.overrated, slices.Clone(path))
	}
	if s.longest > 0 && !field.decl.IsList() && !field.decl.IsMap() {
		if limits := cmp.Or(field.schema, &schema.Structural{}).ValueValidation; limits != nil && limits.MaxLength != nil {
			size = min(size, uint64(*limits.MaxLength))
		}
		if size = min(size, s.longest); node.Expr() != nil {
			size = min(size, cmp.Or(s.guarded[node.Expr().ID()], size))
		}
	}
	return &checker.SizeEstimate{Max: size}
}

func (s *schemaSizes) assumedAt(path []string) (limit int64, ok bool) {
	if len(s.assumed) > 0 {
		if field := fieldAt(s.field, path); field != nil {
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

func (s *schemaSizes) overrates(field shape) bool {
	switch limits := field.schema.ValueValidation; {
	case field.schema.XIntOrString:
		return !s.model.intOrString
	case field.decl.TypeName() != "string":
		return false
	case field.supplied:
		return !s.model.name
	default:
		return !s.model.enum && limits != nil && limits.MaxLength == nil && len(limits.Enum) > 0
	}
}

func (*schemaSizes) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}

// callCosts is the linked library's estimator, less what a model has yet to learn.
type callCosts struct {
	*library.CostEstimator
	model costModel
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
	return call
}

func saturatingMul(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 {
		return low
	}
	return math.MaxUint64
}
