package compile

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// The keys of an entry.
const (
	RuleKey              = "rule"
	MessageKey           = "message"
	MessageExpressionKey = "messageExpression"
	ReasonKey            = "reason"
	FieldPathKey         = "fieldPath"
	OptionalOldSelfKey   = "optionalOldSelf"
)

// Entry is one item of x-kubernetes-validations.
type Entry struct {
	Node  *manifest.Node
	Field *manifest.Field
	Scope *Scope
	// Written is the rule as it stood when the entry was read.
	Written string
	// Misplaced says why no release takes a rule on the field. There is then no scope.
	Misplaced string
	// HasStatus is set where the schema stands beside a status subresource.
	HasStatus bool
}

// Entries returns each entry of an openAPIV3Schema, in the order of the source.
func (c *Compiler) Entries(schema *manifest.Node, hasStatus bool) (entries []Entry) {
	manifest.Walk(schema, func(field *manifest.Field) bool {
		entries = append(entries, c.EntriesOf(field, hasStatus)...)
		return true
	})
	return entries
}

// EntriesOf returns the entries of one field.
func (c *Compiler) EntriesOf(field *manifest.Field, hasStatus bool) (entries []Entry) {
	e, nodes := Entry{Field: field, HasStatus: hasStatus}, field.Schema.Get(crd.XValidations).Items()
	switch {
	case len(nodes) == 0:
	case field.InBranch:
		e.Misplaced = "a rule cannot stand inside allOf, anyOf, oneOf or not"
	case crd.IsRootMetadata(field):
		e.Misplaced = "a rule cannot stand on metadata itself; put it on the root, or on metadata.name"
	case c.belowUntyped(field):
		e.Misplaced = "a rule cannot stand below a field with no CEL type, when a field above that has rules too"
	default:
		e.Scope = c.scopeFor(field)
		if e.Scope.Decl == nil {
			e.Scope, e.Misplaced = nil, "the field has no CEL type: it, or its items or values, must declare a type"
		}
	}
	for _, e.Node = range nodes {
		e.Written = e.Node.Get(RuleKey).Text()
		entries = append(entries, e)
	}
	return entries
}

func isResource(field *manifest.Field) bool {
	return field.Via == manifest.ViaRoot || field.Schema.Get(crd.XEmbedded).IsTrue()
}

// underRules reports whether the field, or one above it, has rules.
func underRules(field *manifest.Field) bool {
	for ; field != nil; field = field.Parent {
		if len(field.Schema.Get(crd.XValidations).Items()) > 0 {
			return true
		}
	}
	return false
}

// belowUntyped finds the case in which a server fails to derive a field's type from that of its parent.
func (c *Compiler) belowUntyped(field *manifest.Field) bool {
	for above := field.Parent; above != nil; above = above.Parent {
		if !above.Schema.Get("type").Is(manifest.String) && underRules(above.Parent) {
			return c.scopeOf(above, nil).Decl == nil
		}
	}
	return false
}

// Uncorrelatable returns the list above the entry whose old and new items a server cannot pair, or nil.
func (e Entry) Uncorrelatable() *manifest.Field {
	var list *manifest.Field
	for field := e.Field; field != nil; field = field.Parent {
		if field.Via == manifest.ViaItems && field.Parent.Schema.Get(crd.XListType).Text() != "map" {
			list = field.Parent
		}
	}
	return list
}

// OptionalOldSelf reports whether the entry sets that key.
func (e Entry) OptionalOldSelf() bool { return e.Node.Get(OptionalOldSelfKey).IsTrue() }

// Rule returns the entry's rule, or nil.
func (e Entry) Rule() *Expression { return e.Expression(RuleKey) }

// Expression returns the rule or the messageExpression. It is nil where the key is blank, or the field takes no rules.
func (e Entry) Expression(key string) *Expression { return e.ExpressionWith(key, e.OptionalOldSelf()) }

// ExpressionWith is Expression on a release that does or does not read oldSelf as an optional.
func (e Entry) ExpressionWith(key string, optionalOldSelf bool) *Expression {
	text := e.Node.Get(key)
	if e.Scope == nil || !text.Is(manifest.String) || strings.TrimSpace(text.Value) == "" {
		return nil
	}
	return e.Scope.Compile(Source{Text: text.Value, OptionalOldSelf: optionalOldSelf, IsMessage: key == MessageExpressionKey})
}

// Delete takes the entry out of its schema.
func (e Entry) Delete() {
	e.Node.Delete(RuleKey)
	list := e.Field.Schema.Get(crd.XValidations)
	list.DeleteFunc(func(node *manifest.Node) bool { return node == e.Node })
	if len(list.Children) == 0 {
		e.Field.Schema.Delete(crd.XValidations)
	}
}

// DefaultValue is what a default gives to a field with rules.
type DefaultValue struct {
	Value *manifest.Node
	// Owner has the default: that field, or one above it.
	Owner *manifest.Field
}

// DefaultsOf returns the values that a server tries the field's rules on when it takes the CRD.
func DefaultsOf(field *manifest.Field) []DefaultValue {
	if field == nil {
		return nil
	}
	var values []DefaultValue
	for _, outer := range DefaultsOf(field.Parent) {
		inner := outer.Value.Children
		if field.Via == manifest.ViaProperty {
			inner = []*manifest.Node{outer.Value.Get(field.Name)}
		}
		for _, value := range inner {
			values = append(values, DefaultValue{value, outer.Owner})
		}
	}
	if own := field.Schema.Get("default"); own != nil && !belowValues(field) {
		values = append(values, DefaultValue{own, field})
	}
	return slices.DeleteFunc(values, func(d DefaultValue) bool { return d.Value == nil || d.Value.Is(manifest.Null) })
}

// belowValues is for the defaults at and under additionalProperties, which a server does not try.
func belowValues(field *manifest.Field) bool {
	return field != nil && (field.Via == manifest.ViaValues || belowValues(field.Parent))
}
