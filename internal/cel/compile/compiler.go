// Package compile type-checks a rule against the schema of its field, and finds what it needs of a release.
//
// An [Entry] is one item of x-kubernetes-validations, and its rule and messageExpression are each an [Expression].
// An expression is compiled once, by the linked Kubernetes libraries. What another release would say follows from
// its [Use]s, the places where it needs a feature of compat's table:
//
//	isIP(self.host) && self.?port.hasValue()  // uses CELNetwork at isIP(), and CELOptionals at .?port and hasValue()
//
// The other passes read an expression as a tree of [Term]s. A term has a type, and knows where it stands in the
// user's text, so an [Edit] changes one part of a rule and leaves the spelling of the rest.
package compile

import (
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	exprpb "google.golang.org/genproto/googleapis/api/expr/v1alpha1"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/cel/library"
)

// Compiler holds what has been compiled. It is safe for concurrent use.
type Compiler struct {
	// strict is the environment of the newest release.
	strict func() *cel.Env
	// loose also takes what only older releases take.
	loose       func() *cel.Env
	parsedTexts memo[string, parsed]
	scopes      memo[string, *Scope]
}

// New returns a compiler. It does no work until it meets a rule.
func New() *Compiler {
	c := &Compiler{strict: sync.OnceValue(strictEnv)}
	c.loose = sync.OnceValue(func() *cel.Env { return looseEnv(c.strict()) })
	return c
}

func strictEnv() *cel.Env {
	linked := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).NewExpressionsEnv()
	// The linked libraries ship includes(), and the release after them opens it to new rules.
	return must(linked.Extend(cel.EnableMacroCallTracking(), library.IncludesOption()))
}

// looseEnv leaves out the check that literals are of one type, and restores duration(int).
func looseEnv(strict *cel.Env) *cel.Env {
	options := []cel.EnvOption{
		cel.CrossTypeNumericComparisons(true),
		cel.CustomTypeProvider(strict.CELTypeProvider()),
		cel.VariableDecls(strict.Variables()...),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
	}
	for _, function := range strict.Functions() {
		options = append(options, cel.FunctionDecls(function))
	}
	options = append(options, cel.Function("duration", cel.Overload(intDuration, []*cel.Type{cel.IntType}, cel.DurationType,
		cel.UnaryBinding(func(value ref.Val) ref.Val { return value.ConvertToType(cel.DurationType) }))))
	return must(cel.NewCustomEnv(options...))
}

// must is for environments, whose options are fixed: an error there is a bug in this package.
func must(env *cel.Env, err error) *cel.Env {
	if err != nil {
		panic(fmt.Sprintf("building the CEL environment: %v", err))
	}
	return env
}

// memo computes the value of each key once.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, compute func() V) V {
	value, known := m.values.Load(key)
	if !known {
		value, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() V)()
}

type parsed struct {
	tree    *exprpb.ParsedExpr
	failure string
	column  int
}

// parse keeps the protobuf form, since the checker edits the tree that it is given.
func (c *Compiler) parse(text string) parsed {
	return c.parsedTexts.get(text, func() parsed {
		tree, issues := c.strict().Parse(text)
		if issues.Err() != nil {
			failure, column := firstIssue(issues)
			return parsed{failure: failure, column: column}
		}
		message, err := cel.AstToParsedExpr(tree)
		if err != nil {
			return parsed{failure: err.Error()}
		}
		return parsed{tree: message}
	})
}

// firstIssue also returns the column of an error on the first line, or 0.
func firstIssue(issues *cel.Issues) (text string, column int) {
	issue := issues.Errors()[0]
	text = strings.TrimSuffix(issue.Message, " (in container '')")
	switch at := issue.Location; {
	case at.Line() > 1:
		return fmt.Sprintf("%s (line %d, column %d)", text, at.Line(), at.Column()+1), 0
	case at.Line() == 1:
		return fmt.Sprintf("%s (column %d)", text, at.Column()+1), at.Column() + 1
	}
	return text, 0
}
