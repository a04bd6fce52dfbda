package cel

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	exprpb "google.golang.org/genproto/googleapis/api/expr/v1alpha1"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/manifest"
)

const (
	selfName    = "self"
	oldSelfName = "oldSelf"
)

// scope is one type of `self`, with the expressions that were compiled for it.
type scope struct {
	engine *Engine
	shape
	// These are computed on first use.
	emptyObjects, nullableObjects func() objectTypes
	hasNullableMembers            func() bool
	envs                          memo[envKey, *cel.Env]
	expressions                   memo[source, *expression]
}

type envKey struct{ optionalOldSelf, loose bool }

// source is an expression as the CRD has it.
type source struct {
	text            string
	optionalOldSelf bool
	// isMessage is set for a messageExpression, which gives a string where a rule gives a bool.
	isMessage bool
}

// expression is a compiled source. Nothing changes it afterwards.
type expression struct {
	source
	scope *scope
	// failure says why no release compiles it. The fields below are then unset.
	failure string

	env           *cel.Env
	checked       *cel.Ast
	uses          []use
	usesOldSelf   bool
	comparesNulls bool
	program       func() (cel.Program, error)
	implied       func() condition
	estimates     memo[costModel, estimate]
	// spellings has the expression without what some releases lack, as far as that goes.
	spellings memo[releases, *expression]
}

type parsed struct {
	tree    *exprpb.ParsedExpr
	failure string
}

// scopeOf returns the scope of the field at a path below another, for rules that name some of its fields.
func (e *Engine) scopeOf(field *manifest.Field, isNamed func(string) bool, path ...string) *scope {
	node, _ := narrow(field.Schema, isNamed)
	isRoot := field.Via == manifest.ViaRoot
	key := fingerprint(fmt.Append(nil, isRoot, path), node)
	return e.scopes.get(string(key), func() *scope {
		s := &scope{engine: e, shape: newShape(node, isResource(field))}
		if s.isRoot = isRoot; s.decl != nil {
			s.shape, _ = s.at(path...)
		}
		s.emptyObjects = sync.OnceValue(func() objectTypes { return findObjectTypes(s.shape, isEmptyObject) })
		s.nullableObjects = sync.OnceValue(func() objectTypes { return findObjectTypes(s.shape, hasNullableField) })
		s.hasNullableMembers = sync.OnceValue(func() bool { return hasNullableMembers(s.schema) })
		return s
	})
}

// parse keeps the protobuf form, since the checker edits the tree that it is given.
func (e *Engine) parse(text string) parsed {
	return e.parsed.get(text, func() parsed {
		tree, issues := e.strict().Parse(text)
		if issues.Err() != nil {
			return parsed{failure: firstIssue(issues)}
		}
		message, err := cel.AstToParsedExpr(tree)
		if err != nil {
			return parsed{failure: err.Error()}
		}
		return parsed{tree: message}
	})
}

func firstIssue(issues *cel.Issues) string {
	issue := issues.Errors()[0]
	text := strings.TrimSuffix(issue.Message, " (in container '')")
	switch at := issue.Location; {
	case at.Line() > 1:
		return fmt.Sprintf("%s (line %d, column %d)", text, at.Line(), at.Column()+1)
	case at.Line() == 1:
		return fmt.Sprintf("%s (column %d)", text, at.Column()+1)
	}
	return text
}

func (s *scope) env(key envKey) *cel.Env {
	return s.envs.get(key, func() *cel.Env {
		base := s.engine.strict()
		if key.loose {
			base = s.engine.loose()
		}
		provider := apiservercel.NewDeclTypeProvider(s.decl)
		provider.SetRecognizeKeywordAsFieldName(true)
		options, err := provider.EnvOptions(base.CELTypeProvider())
		if err != nil {
			return must(nil, err)
		}
		self, oldSelf := s.decl.CelType(), s.decl.CelType()
		if key.optionalOldSelf {
			oldSelf = cel.OptionalType(self)
		}
		return must(base.Extend(append(options, cel.Variable(selfName, self), cel.Variable(oldSelfName, oldSelf))...))
	})
}

func (s *scope) compile(src source) *expression {
	return s.expressions.get(src, func() *expression {
		x := &expression{source: src, scope: s}
		x.failure = x.compile()
		return x
	})
}

// respelled compiles another text in the expression's place.
func (x *expression) respelled(text string) *expression {
	src := x.source
	src.text = text
	return x.scope.compile(src)
}

func (x *expression) compile() (failure string) {
	syntax := x.scope.engine.parse(x.text)
	if syntax.failure != "" {
		return syntax.failure
	}
	check := func(loose bool) (issues *cel.Issues) {
		x.env = x.scope.env(envKey{optionalOldSelf: x.optionalOldSelf, loose: loose})
		x.checked, issues = x.env.Check(cel.ParsedExprToAstWithSource(syntax.tree, common.NewTextSource(x.text)))
		return issues
	}
	if issues := check(false); issues.Err() != nil {
		if check(true).Err() != nil || !onlyOlderReleasesTake(x.terms()) {
			return firstIssue(issues)
		}
	}
	want := cel.BoolType
	if x.isMessage {
		want = cel.StringType
	}
	if got := x.checked.OutputType(); !got.IsExactType(want) {
		return fmt.Sprintf("it must give a %s, and gives %s", want, got)
	}
	x.program = sync.OnceValues(func() (cel.Program, error) {
		return x.env.Program(x.checked, cel.EvalOptions(cel.OptOptimize), cel.CostLimit(celconfig.PerCallLimit))
	})
	x.implied = sync.OnceValue(x.translate)
	root := x.terms()
	if root.contains(mayNotPlan) {
		if _, err := x.program(); err != nil {
			return err.Error()
		}
	}
	x.uses, x.comparesNulls = findUses(root), root.contains((*term).comparesNullableFields)
	for _, reference := range x.checked.NativeRep().ReferenceMap() {
		x.usesOldSelf = x.usesOldSelf || reference.Name == oldSelfName
	}
	return ""
}

// mayNotPlan reports whether planning a program could fail on the term. Only then is it worth planning.
func mayNotPlan(t *term) bool {
	if t.isName() { // the planner takes a variable that holds a type for the name of one
		return t.is(types.TypeKind) && t.binder() != nil
	}
	if t.kind != callTerm || !slices.ContainsFunc(t.args, func(arg *term) bool { return !arg.contains((*term).isName) }) {
		return false
	}
	oddIndex := t.calls(operators.Index, operators.OptIndex) && !t.args[1].is(types.IntKind) && !t.args[1].is(types.StringKind)
	return oddIndex || overloads.IsTypeConversionFunction(t.name) || isRegexCall(t)
}

func (x *expression) spelledFor(on releases) *expression {
	return x.spellings.get(on, func() *expression { return rewrite(x, featureRewrites(on)) })
}

func (x *expression) tree() *ast.AST { return x.checked.NativeRep() }
