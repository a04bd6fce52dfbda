package syntax

import (
	"regexp"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apiserver/pkg/cel/environment"
)

// Evaluator runs expressions with the server's interpreter and functions. It does not check their types,
// which is most of what a server spends on compiling one. It is safe for concurrent use.
type Evaluator struct{ programs, trees, patterns sync.Map }

// Parse is the package's Parse, for rules that a schema repeats.
func (v *Evaluator) Parse(text string, optionalOldSelf bool) Parsed {
	key := [2]any{text, optionalOldSelf}
	known, ok := v.trees.Load(key)
	if !ok {
		known, _ = v.trees.LoadOrStore(key, Parse(text, optionalOldSelf))
	}
	return known.(Parsed)
}

// Regexp compiles the pattern of a call of matches(). It returns nil for one that does not compile.
func (v *Evaluator) Regexp(pattern string) *regexp.Regexp {
	known, ok := v.patterns.Load(pattern)
	if !ok {
		compiled, _ := regexp.Compile(pattern) // the interpreter has the error
		known, _ = v.patterns.LoadOrStore(pattern, compiled)
	}
	return known.(*regexp.Regexp)
}

var serverEnv = sync.OnceValue(func() *cel.Env {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv()
})

// Value returns what CEL text gives, which may be an error.
func (v *Evaluator) Value(text string, variables cel.Activation) ref.Val {
	known, ok := v.programs.Load(text)
	if !ok {
		known, _ = v.programs.LoadOrStore(text, sync.OnceValues(func() (cel.Program, error) {
			parsed, issues := serverEnv().Parse(text)
			if issues.Err() != nil {
				return nil, issues.Err()
			}
			return serverEnv().Program(parsed)
		}))
	}
	program, err := known.(func() (cel.Program, error))()
	if err != nil {
		return types.WrapErr(err)
	}
	value, _, err := program.Eval(variables)
	if err != nil {
		return types.WrapErr(err)
	}
	return value
}

// OutcomeOf returns how a test ended.
func OutcomeOf(value ref.Val) Outcome {
	if truth, isBool := value.(types.Bool); isBool {
		return Truth(bool(truth))
	}
	return Fails
}
