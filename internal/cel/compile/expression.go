package compile

import (
	"fmt"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	structuralcel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Source is an expression as the CRD has it.
type Source struct {
	Text            string
	OptionalOldSelf bool
	// IsMessage is set for a messageExpression, which gives a string where a rule gives a bool.
	IsMessage bool
}

// Expression is a compiled source. Nothing changes it afterwards.
type Expression struct {
	Source
	Scope *Scope
	// Failure says why no release compiles it. The fields below are then unset.
	Failure string
	// Column is the place of the failure in a single line, from 1, if it has one.
	Column int

	Env         *cel.Env
	Checked     *cel.Ast
	Uses        []Use
	UsesOldSelf bool
	// badFormat is what the newest release has against the verbs of a format().
	badFormat string
	program   func() (cel.Program, error)
	derived   memo[any, any]
}

// Lacking returns the uses that keep the expression from one of the releases.
func (x *Expression) Lacking(on Releases) []Use {
	return slices.DeleteFunc(slices.Clone(x.Uses), func(u Use) bool {
		if x.IsMessage {
			return on&^ReleasesWhere(u.Feature, compat.Misjudged)&^ReleasesWith(u.Feature) == 0
		}
		return !on.Lack(u.Feature)
	})
}

// Compile checks the source, once. A failure is part of the result.
func (s *Scope) Compile(src Source) *Expression {
	return s.expressions.get(src, func() *Expression {
		x := &Expression{Source: src, Scope: s}
		x.Failure = x.compile()
		return x
	})
}

// Respelled compiles another text in the expression's place.
func (x *Expression) Respelled(text string) *Expression {
	src := x.Source
	src.Text = text
	return x.Scope.Compile(src)
}

func (x *Expression) compile() (failure string) {
	parsed := x.Scope.compiler.parse(x.Text)
	if parsed.failure != "" {
		x.Column = parsed.column
		return parsed.failure
	}
	check := func(loose bool) (issues *cel.Issues) {
		x.Env = x.Scope.env(envKey{optionalOldSelf: x.OptionalOldSelf, loose: loose})
		x.Checked, issues = x.Env.Check(cel.ParsedExprToAstWithSource(parsed.tree, common.NewTextSource(x.Text)))
		return issues
	}
	if issues := check(false); issues.Err() != nil {
		if check(true).Err() != nil || !x.onlyOlderReleasesTake(issues) {
			failure, x.Column = firstIssue(issues)
			return failure
		}
	}
	want := cel.BoolType
	if x.IsMessage {
		want = cel.StringType
	}
	if got := x.Checked.OutputType(); !got.IsExactType(want) {
		return fmt.Sprintf("it must give a %s, and gives %s", want, got)
	}
	x.program = sync.OnceValues(func() (cel.Program, error) {
		return x.Env.Program(x.Checked, cel.EvalOptions(cel.OptOptimize), cel.CostLimit(celconfig.PerCallLimit))
	})
	root := x.Root()
	for t := range root.All() {
		if t.IsStringOfNull() { // only older releases can plan it, and they give 'null'
			plain := x.Respelled(root.Edited(t.Becomes(code.Quoted("null"))))
			if plain.Failure != "" {
				return plain.Failure
			}
			x.program = plain.program
			break
		}
	}
	if root.Contains(mayNotPlan) {
		if _, err := x.program(); err != nil {
			return err.Error()
		}
	}
	x.Uses = findUses(root)
	for _, reference := range x.Checked.NativeRep().ReferenceMap() {
		x.UsesOldSelf = x.UsesOldSelf || reference.Name == syntax.OldSelf
	}
	return ""
}

// mayNotPlan reports whether planning a program could fail on the term. Only then is it worth planning.
func mayNotPlan(t *Term) bool {
	if t.IsName() { // the planner takes a variable that holds a type for the name of one
		return t.IsOfType(types.TypeKind) && t.binder() != nil
	}
	if t.Kind != CallTerm || !slices.ContainsFunc(t.Args, func(arg *Term) bool { return !arg.Contains((*Term).IsName) }) {
		return false
	}
	oddIndex := t.Calls(operators.Index, operators.OptIndex) && !t.Args[1].IsOfType(types.IntKind) && !t.Args[1].IsOfType(types.StringKind)
	return oddIndex || overloads.IsTypeConversionFunction(t.Name) || isRegexCall(t)
}

// Tree returns the checked expression, with its macros expanded.
func (x *Expression) Tree() *ast.AST { return x.Checked.NativeRep() }

// Derive computes a fact about an expression once for each key. The key's type says which fact it is.
func Derive[K comparable, V any](x *Expression, key K, compute func() V) V {
	return x.derived.get(key, func() any { return compute() }).(V)
}

// Compiles returns the releases that compile the expression.
func (x *Expression) Compiles() Releases {
	if x.Failure != "" {
		return 0
	}
	on := EveryRelease()
	for _, u := range x.Uses {
		on &^= ReleasesWhere(u.Feature, compat.Rejected)
	}
	return on
}

// Excerpt fits the expression in a message.
func (x *Expression) Excerpt() string { return syntax.Excerpt(x.Text) }

// Variables binds the two variables of a rule.
func Variables(self, oldSelf ref.Val) map[string]any {
	return map[string]any{syntax.Self: self, syntax.OldSelf: oldSelf}
}

// Evaluate runs the expression, as the linked release would.
func (x *Expression) Evaluate(self, oldSelf ref.Val) ref.Val {
	program, err := x.program()
	if err != nil {
		return types.WrapErr(err)
	}
	result, _, err := program.Eval(Variables(self, oldSelf))
	if err != nil {
		return types.WrapErr(err)
	}
	return result
}

// PassesWithoutOldSelf evaluates the rule with no old value and an unknown new one.
func (x *Expression) PassesWithoutOldSelf() bool {
	program, err := x.Env.Program(x.Checked, cel.EvalOptions(cel.OptPartialEval))
	if err != nil {
		return false
	}
	partial, err := cel.PartialVars(map[string]any{syntax.OldSelf: types.OptionalNone}, cel.AttributePattern(syntax.Self))
	if err != nil {
		return false
	}
	result, _, _ := program.Eval(partial)
	return result == types.True
}

// Value turns a value of the schema into one of CEL, as the newest release does.
func (s *Scope) Value(node *manifest.Node) ref.Val {
	return structuralcel.UnstructuredToVal(schema.ValueOf(s.inURLAlphabet(node.Clone())), s.Schema)
}

// Key returns the key of an entry that holds such a source.
func (s Source) Key() string {
	if s.IsMessage {
		return MessageExpressionKey
	}
	return RuleKey
}
