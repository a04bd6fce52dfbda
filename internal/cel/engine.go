// Package cel judges the rules of x-kubernetes-validations on each release that has CEL, and lowers them to a target.
//
// An objection is one thing that some releases hold against a rule: a function that they lack, a cost over their limit,
// a value that they misjudge. [Engine.Check] reports the objections. [Engine.Lower] mends those of the target, with
// the first of these that there is: the same check in older CEL, the same in keywords, a weaker check, nothing.
//
//	isIP(self) on 1.28   isIP() needs Kubernetes 1.31, so the rule now reads: self.matches(...)
//
// The packages below this one do the work. compile type-checks a rule and finds the features that it uses, cost estimates it,
// rewrite gives it other spellings, and keywords says the same without CEL. syntax is the plain tree that proofs and searches read.
package cel

import "github.com/crdpatch/crdpatch/internal/cel/compile"

// Engine checks and lowers rules. It compiles each once, and is safe for concurrent use.
type Engine struct{ rules *compile.Compiler }

// New returns an engine. It does no work until it meets a rule.
func New() *Engine { return &Engine{rules: compile.New()} }
