// Package cel judges the rules of x-kubernetes-validations on each release that has CEL,
// and lowers them to a target.
//
// An expression is compiled once, by the linked Kubernetes libraries. What an older release
// would say follows from the features that the checked expression uses, and from its cost
// under that release's estimate.
package cel

import (
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apiserver/pkg/cel/environment"
)

// Engine holds what has been compiled. It is safe for concurrent use.
type Engine struct {
	// strict is the environment of the newest release.
	strict func() *cel.Env
	// loose also takes what only older releases take.
	loose    func() *cel.Env
	pricings func() []pricing
	parsed   memo[string, parsed]
	scopes   memo[string, *scope]
}

// New returns an engine. It does no work until it meets a rule.
func New() *Engine {
	engine := &Engine{strict: sync.OnceValue(strictEnv), pricings: sync.OnceValue(pricings)}
	engine.loose = sync.OnceValue(func() *cel.Env { return looseEnv(engine.strict()) })
	return engine
}

func strictEnv() *cel.Env {
	linked := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).NewExpressionsEnv()
	return must(linked.Extend(cel.EnableMacroCallTracking()))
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
type memo[K comparable, V any] struct {
	mutex  sync.Mutex
	values map[K]func() V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mutex.Lock()
	value, known := m.values[key]
	if !known {
		if m.values == nil {
			m.values = map[K]func() V{}
		}
		value = sync.OnceValue(compute)
		m.values[key] = value
	}
	m.mutex.Unlock()
	return value()
}
