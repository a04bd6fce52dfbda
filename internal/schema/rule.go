package schema

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/manifest"
)

// Rule is an entry of x-kubernetes-validations.
type Rule struct {
	apiextensionsv1.ValidationRule
	Node *manifest.Node

	schema *Schema
	parsed once[syntax.Parsed]
}

func readRule(schema *Schema, node *manifest.Node) *Rule {
	rule := &Rule{Node: node, schema: schema, ValidationRule: apiextensionsv1.ValidationRule{
		Rule:              node.Get("rule").Text(),
		Message:           node.Get("message").Text(),
		MessageExpression: node.Get("messageExpression").Text(),
		FieldPath:         node.Get("fieldPath").Text(),
	}}
	if reason := node.Get("reason").Text(); reason != "" {
		rule.Reason = new(apiextensionsv1.FieldValueErrorReason(reason))
	}
	if node.Get("optionalOldSelf").IsTrue() {
		rule.OptionalOldSelf = new(true)
	}
	return rule
}

// Parsed returns the rule's expression.
func (r *Rule) Parsed() syntax.Parsed {
	return r.parsed.get(func() syntax.Parsed { return r.schema.evaluator.Parse(r.Rule, r.OptionalOldSelf != nil) })
}

// WithTree returns a rule that stands where this one does and has another expression, for proofs about that.
func (r *Rule) WithTree(tree *syntax.Expr) *Rule {
	other := &Rule{ValidationRule: r.ValidationRule, Node: r.Node, schema: r.schema}
	other.parsed.get(func() syntax.Parsed {
		return syntax.Parsed{Spelling: tree.Text, Tree: tree, Transition: r.IsTransition()}
	})
	return other
}

// Self returns the schema that the rule stands on.
func (r *Rule) Self() *Schema { return r.schema }

// IsTransition reports whether the rule reads oldSelf.
func (r *Rule) IsTransition() bool {
	return strings.Contains(r.Rule, syntax.OldSelf) && r.Parsed().Transition
}

// OnCreate reports whether the rule also runs where there is no stored value.
func (r *Rule) OnCreate() bool { return r.OptionalOldSelf != nil || !r.IsTransition() }

// Says returns what the server says where the rule is false, unless a messageExpression says otherwise.
func (r *Rule) Says() string {
	return cmp.Or(strings.TrimSpace(r.Message), "failed rule: "+strings.TrimSpace(r.Rule))
}

func (r *Rule) judge(value, before any) syntax.Outcome {
	if before == nil && !r.OnCreate() {
		return 0
	}
	return syntax.OutcomeOf(r.schema.Evaluate(r.Rule, func(variable string) ref.Val {
		switch {
		case variable == syntax.Self:
			return r.schema.CELValue(value)
		case variable != syntax.OldSelf:
			return nil
		case before == nil:
			return types.OptionalNone
		case r.OptionalOldSelf != nil:
			return types.OptionalOf(r.schema.CELValue(before))
		}
		return r.schema.CELValue(before)
	}))
}

// Evaluate runs CEL text. variables returns nil for a name that is not one.
func (s *Schema) Evaluate(text string, variables func(name string) ref.Val) ref.Val {
	return s.evaluator.Value(text, activation(variables))
}

// Regexp returns a rule's pattern, compiled, or nil if it is none.
func (s *Schema) Regexp(pattern string) *regexp.Regexp { return s.evaluator.Regexp(pattern) }

type activation func(name string) ref.Val

func (a activation) ResolveName(name string) (any, bool) {
	value := a(name)
	return value, value != nil
}

func (activation) Parent() interpreter.Activation { return nil }

// CELValue returns a stored value as a rule sees it.
func (s *Schema) CELValue(value any) ref.Val {
	return common.UnstructuredToVal(value, s.compiled.forCEL.get(func() common.Schema {
		structural := s.Structural()
		if s.Resource {
			structural = model.WithTypeAndObjectMeta(structural)
		}
		return &keptFields{Schema: &model.Structural{Structural: structural}}
	}))
}

// keptFields spares the library's schema from listing its properties anew for each field that a rule reads.
type keptFields struct {
	common.Schema
	properties once[map[string]common.Schema]
	items      once[common.Schema]
}

func (k *keptFields) Properties() map[string]common.Schema {
	return k.properties.get(func() map[string]common.Schema {
		properties := k.Schema.Properties()
		for name, property := range properties {
			properties[name] = &keptFields{Schema: property}
		}
		return properties
	})
}

func (k *keptFields) Items() common.Schema {
	return k.items.get(func() common.Schema {
		if items := k.Schema.Items(); items != nil {
			return &keptFields{Schema: items}
		}
		return nil
	})
}
