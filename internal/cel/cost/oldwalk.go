package cost

import (
	"math"
	"unicode/utf8"

	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
)

// oldWalk estimates cost as cel-go did before it tracked the sizes of items. The linked
// version's walk cannot be made to forget those, so only the prices of calls come from the library.
//
// Paths grow by plain append, as they do in the servers: sibling fields of a deep path can
// share a backing array there, and the estimate has to share that fault.
type oldWalk struct {
	tree  *ast.AST
	calls callCosts
	paths map[int64][]string
	sizes map[int64]checker.SizeEstimate
	// ranges has the range of each loop variable in scope.
	ranges map[string]ast.Expr
}

func newOldWalk(tree *ast.AST, calls callCosts) *oldWalk {
	return &oldWalk{
		tree: tree, calls: calls,
		paths: map[int64][]string{}, sizes: map[int64]checker.SizeEstimate{}, ranges: map[string]ast.Expr{},
	}
}

func fixed(cost uint64) checker.CostEstimate { return checker.FixedCostEstimate(cost) }

func (w *oldWalk) cost(e ast.Expr) checker.CostEstimate {
	var sum checker.CostEstimate
	switch e.Kind() {
	case ast.IdentKind:
		w.locateName(e)
		return fixed(common.SelectAndIdentCost)
	case ast.SelectKind:
		return w.selection(e)
	case ast.CallKind:
		return w.call(e)
	case ast.ComprehensionKind:
		return w.loop(e)
	case ast.ListKind:
		sum = fixed(common.ListCreateBaseCost)
		for _, item := range e.AsList().Elements() {
			sum = sum.Add(w.cost(item))
		}
	case ast.MapKind:
		sum = fixed(common.MapCreateBaseCost)
		for _, entry := range e.AsMap().Entries() {
			sum = sum.Add(w.cost(entry.AsMapEntry().Key())).Add(w.cost(entry.AsMapEntry().Value()))
		}
	case ast.StructKind:
		sum = fixed(common.StructCreateBaseCost)
		for _, field := range e.AsStruct().Fields() {
			sum = sum.Add(w.cost(field.AsStructField().Value()))
		}
	default:
	}
	return sum
}

func (w *oldWalk) kind(e ast.Expr) types.Kind { return w.tree.GetType(e.ID()).Kind() }

func (w *oldWalk) extendPath(e, parent ast.Expr, step string) {
	w.paths[e.ID()] = append(w.paths[parent.ID()], step)
}

func (w *oldWalk) locateName(e ast.Expr) {
	switch over := w.ranges[e.AsIdent()]; {
	case over == nil:
		w.paths[e.ID()] = []string{e.AsIdent()}
	case w.kind(over) == types.ListKind:
		w.extendPath(e, over, compile.ItemsStep)
	case w.kind(over) == types.MapKind:
		w.extendPath(e, over, compile.KeysStep)
	}
}

func (w *oldWalk) selection(e ast.Expr) checker.CostEstimate {
	selection, model := e.AsSelect(), w.calls.model
	var sum checker.CostEstimate
	if selection.IsTestOnly() {
		if model.hasOperand {
			sum = w.cost(selection.Operand())
		}
		if !model.freeHas {
			sum = sum.Add(fixed(common.SelectAndIdentCost))
		}
		return sum
	}
	sum = w.cost(selection.Operand())
	if kind := w.kind(selection.Operand()); kind == types.MapKind || kind == types.StructKind || kind == types.TypeParamKind {
		sum = sum.Add(fixed(common.SelectAndIdentCost))
	}
	w.extendPath(e, selection.Operand(), selection.FieldName())
	return sum
}

func (w *oldWalk) loop(e ast.Expr) checker.CostEstimate {
	loop := e.AsComprehension()
	sum := w.cost(loop.IterRange()).Add(w.cost(loop.AccuInit()))
	shadowed := w.ranges[loop.IterVar()]
	w.ranges[loop.IterVar()] = loop.IterRange()
	turn := w.cost(loop.LoopCondition()).Add(w.cost(loop.LoopStep()))
	w.ranges[loop.IterVar()] = shadowed
	sum = sum.Add(w.cost(loop.Result()))
	turns := w.size(w.node(loop.IterRange()))
	if w.calls.model.loops {
		w.sizes[e.ID()] = turns
	}
	return sum.Add(turns.MultiplyByCost(turn))
}

func (w *oldWalk) call(e ast.Expr) checker.CostEstimate {
	call := e.AsCall()
	var sum checker.CostEstimate
	args, costs := make([]checker.AstNode, len(call.Args())), make([]checker.CostEstimate, len(call.Args()))
	for at, arg := range call.Args() {
		costs[at] = w.cost(arg)
		args[at] = w.node(arg)
	}
	var target *checker.AstNode
	if call.IsMemberFunction() {
		sum = w.cost(call.Target())
		node := w.node(call.Target())
		target = &node
	}
	own := checker.CostEstimate{Min: math.MaxUint64}
	for _, overload := range w.tree.GetOverloadIDs(e.ID()) {
		priced := w.calls.EstimateCallCost(call.FunctionName(), overload, target, args)
		if priced == nil {
			priced = w.standardCall(overload, target, args)
		}
		own = own.Union(priced.CostEstimate)
		if size := priced.ResultSize; size != nil {
			if earlier, ok := w.sizes[e.ID()]; ok {
				w.sizes[e.ID()] = earlier.Union(*size)
			} else {
				w.sizes[e.ID()] = *size
			}
		}
		switch overload {
		case overloads.IndexList:
			w.extendPath(e, call.Args()[0], compile.ItemsStep)
		case overloads.IndexMap:
			w.extendPath(e, call.Args()[0], compile.ValuesStep)
		case overloads.Conditional:
			costs = []checker.CostEstimate{costs[0], costs[1].Union(costs[2])}
		}
	}
	for _, cost := range costs {
		sum = sum.Add(cost)
	}
	return sum.Add(own)
}

// standardCall prices a function of cel-go itself, without its arguments.
func (w *oldWalk) standardCall(overload string, target *checker.AstNode, args []checker.AstNode) *checker.CallEstimate {
	scan := func(size checker.SizeEstimate) checker.CostEstimate {
		return size.MultiplyByCostFactor(common.StringTraversalCostFactor)
	}
	arg := func(at int) checker.SizeEstimate { return w.size(args[at]) }
	call := checker.CallEstimate{CostEstimate: fixed(1)}
	gives := func(size checker.SizeEstimate) { call.ResultSize = &size }
	switch overload {
	case overloads.LogicalAnd, overloads.LogicalOr:
		call.CostEstimate = fixed(0)
	case overloads.Conditional:
		call.CostEstimate = fixed(0)
		gives(arg(1).Union(arg(2)))
	case overloads.AddList:
		gives(arg(0).Add(arg(1)))
	case overloads.AddString, overloads.AddBytes:
		call.CostEstimate = scan(arg(0).Add(arg(1)))
		gives(arg(0).Add(arg(1)))
	case overloads.StringToBytes, overloads.BytesToString:
		size := arg(0)
		call.CostEstimate = scan(size)
		if overload == overloads.StringToBytes {
			size.Max *= utf8.UTFMax
		} else {
			size.Min /= utf8.UTFMax
		}
		if w.calls.model.results {
			gives(size)
		}
	case overloads.ExtQuoteString:
		call.CostEstimate = scan(arg(0))
		gives(checker.SizeEstimate{Min: arg(0).Min + 2, Max: arg(0).Max*2 + 2})
	case overloads.ExtFormatString:
		call.CostEstimate = scan(w.size(*target))
	case overloads.StartsWithString, overloads.EndsWithString:
		call.CostEstimate = scan(arg(0))
	case overloads.ContainsString:
		call.CostEstimate = scan(w.size(*target)).Multiply(scan(arg(0)))
	case overloads.MatchesString:
		pattern := arg(0).MultiplyByCostFactor(common.RegexStringLengthCostFactor)
		call.CostEstimate = scan(w.size(*target).Add(checker.FixedSizeEstimate(1))).Multiply(pattern)
	case overloads.InList:
		call.CostEstimate = arg(1).MultiplyByCostFactor(1)
	case "list_sets_contains_list", "list_sets_intersects_list":
		call.CostEstimate = arg(0).Multiply(arg(1)).MultiplyByCostFactor(1).Add(fixed(1))
	case "list_sets_equivalent_list":
		call.CostEstimate = arg(0).Multiply(arg(1)).MultiplyByCostFactor(2).Add(fixed(1))
	case overloads.Equals, overloads.NotEquals,
		overloads.LessString, overloads.LessEqualsString, overloads.GreaterString, overloads.GreaterEqualsString,
		overloads.LessBytes, overloads.LessEqualsBytes, overloads.GreaterBytes, overloads.GreaterEqualsBytes:
		call.CostEstimate = scan(checker.SizeEstimate{Max: min(arg(0).Max, arg(1).Max)})
	}
	return &call
}

func (w *oldWalk) size(node checker.AstNode) checker.SizeEstimate {
	if size := node.ComputedSize(); size != nil {
		return *size
	}
	if size := w.calls.EstimateSize(node); size != nil {
		return *size
	}
	switch node.Type().Kind() {
	case types.BoolKind, types.IntKind, types.UintKind, types.DoubleKind, types.DurationKind, types.TimestampKind:
		if w.calls.model.scalars {
			return checker.FixedSizeEstimate(1)
		}
	default:
	}
	return checker.UnknownSizeEstimate()
}

func (w *oldWalk) node(e ast.Expr) checker.AstNode {
	node := &oldNode{expr: e, typ: w.tree.GetType(e.ID()), path: w.paths[e.ID()]}
	if len(node.path) > 0 && (node.path[0] == parser.AccumulatorName || node.path[0] == parser.HiddenAccumulatorName) {
		node.path = nil
	}
	size, known := w.sizes[e.ID()]
	if !known {
		size, known = w.literalSize(e)
	}
	if known {
		node.size = &size
	}
	return node
}

func (w *oldWalk) literalSize(e ast.Expr) (checker.SizeEstimate, bool) {
	size := 1
	switch e.Kind() {
	case ast.ListKind:
		size = e.AsList().Size()
	case ast.MapKind:
		size = e.AsMap().Size()
	case ast.LiteralKind:
		switch value := e.AsLiteral().(type) {
		case types.Bytes:
			size = len(value)
		case types.String:
			size = len(value)
			if w.calls.model.runes {
				size = utf8.RuneCountInString(string(value))
			}
		}
	default:
		return checker.SizeEstimate{}, false
	}
	return checker.FixedSizeEstimate(uint64(size)), true
}

// oldNode is what the walk shows to the library's estimator.
type oldNode struct {
	expr ast.Expr
	typ  *types.Type
	path []string
	size *checker.SizeEstimate
}

func (n *oldNode) Path() []string { return n.path }

func (n *oldNode) Type() *types.Type { return n.typ }

func (n *oldNode) Expr() ast.Expr { return n.expr }

func (n *oldNode) ComputedSize() *checker.SizeEstimate { return n.size }
