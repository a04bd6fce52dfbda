package cel

import (
	"slices"
	"strings"

	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	ruleKey              = "rule"
	messageKey           = "message"
	messageExpressionKey = "messageExpression"
	reasonKey            = "reason"
	fieldPathKey         = "fieldPath"
	optionalOldSelfKey   = "optionalOldSelf"
)

// site is a schema that has rules.
type site struct {
	field *manifest.Field
	scope *scope
	// misplaced says why no release takes a rule here. There is then no scope.
	misplaced string
	// cardinality is how often the field can occur in one object.
	cardinality uint64
	// hasStatus is set where the schema stands beside a status subresource.
	hasStatus bool
}

// entry is one item of x-kubernetes-validations.
type entry struct {
	*site
	node *manifest.Node
}

// survey returns each entry of a schema, in the order of the source.
func (e *Engine) survey(schema *manifest.Node, hasStatus bool) []entry {
	var entries []entry
	manifest.Walk(schema, func(field *manifest.Field) bool {
		if list := field.Schema.Get(crd.XValidations).Items(); len(list) > 0 {
			at := e.newSite(field, hasStatus)
			for _, node := range list {
				entries = append(entries, entry{site: at, node: node})
			}
		}
		return true
	})
	return entries
}

func (e *Engine) newSite(field *manifest.Field, hasStatus bool) *site {
	s := &site{field: field, hasStatus: hasStatus}
	switch {
	case field.InBranch:
		s.misplaced = "a rule cannot stand inside allOf, anyOf, oneOf or not"
	case crd.IsRootMetadata(field):
		s.misplaced = "a rule cannot stand on metadata itself; put it on the root, or on metadata.name"
	case e.belowUntyped(field):
		s.misplaced = "a rule cannot stand below a field with no CEL type, when a field above that has rules too"
	default:
		if s.scope = e.scopeFor(field); s.scope.decl == nil {
			s.scope, s.misplaced = nil, "the field has no CEL type: it, or its items or values, must declare a type"
		} else {
			s.cardinality = cardinality(field, s.scope.decl, nil)
		}
	}
	return s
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
func (e *Engine) belowUntyped(field *manifest.Field) bool {
	for above := field.Parent; above != nil; above = above.Parent {
		if !above.Schema.Get("type").Is(manifest.String) && underRules(above.Parent) {
			return e.scopeOf(above, func(string) bool { return false }).decl == nil
		}
	}
	return false
}

// scopeFor knows that, under a rule, a resource's own fields have the types that the server gives them.
func (e *Engine) scopeFor(field *manifest.Field) *scope {
	// Whether a resource declares all four of these decides whose types they have.
	texts := []string{"apiVersion kind metadata name generateName"}
	for _, rule := range field.Schema.Get(crd.XValidations).Items() {
		texts = append(texts, rule.Get(ruleKey).Text(), rule.Get(messageExpressionKey).Text())
	}
	isNamed := apiserver.Mentions(texts...)
	var path []string
	for at := field; at.Via == manifest.ViaProperty && len(path) < 2; at = at.Parent {
		path = slices.Insert(path, 0, at.Name)
		if !isResource(at.Parent) || !underRules(at.Parent) {
			continue
		}
		switch strings.Join(path, ".") {
		case "kind", "apiVersion", "metadata", "metadata.name", "metadata.generateName":
			if supplied := e.scopeOf(at.Parent, isNamed, path...); supplied.decl != nil {
				return supplied
			}
		}
	}
	return e.scopeOf(field, isNamed)
}

// multipliers returns the lists and maps above a field, the nearest first.
func multipliers(field *manifest.Field) (above []*manifest.Field) {
	for field = field.Parent; field != nil; field = field.Parent {
		if keyword := boundKeyword(field.Schema); keyword == "maxItems" || keyword == "maxProperties" {
			above = append(above, field)
		}
	}
	return above
}

func cardinality(field *manifest.Field, decl *apiservercel.DeclType, assumed bounds) uint64 {
	count := uint64(1)
	for _, above := range multipliers(field) {
		limit := assumed.of(above.Schema)
		if limit == nil { // as many as fit in a request, with a comma after each
			return uint64(celconfig.MaxRequestSizeBytes / (decl.MinSerializedSize + 1))
		}
		count = saturatingMul(count, uint64(max(*limit, 0)))
	}
	return count
}

// uncorrelatable returns the list above the site whose old and new items a server cannot pair, or nil.
func (s *site) uncorrelatable() *manifest.Field {
	var list *manifest.Field
	for field := s.field; field != nil; field = field.Parent {
		if field.Via == manifest.ViaItems && field.Parent.Schema.Get(crd.XListType).Text() != "map" {
			list = field.Parent
		}
	}
	return list
}

func (e entry) optionalOldSelf() bool { return e.node.Get(optionalOldSelfKey).IsTrue() }

// expression returns nil where the key is blank, or the site takes no rules.
func (e entry) expression(key string, optionalOldSelf bool) *expression {
	text := e.node.Get(key)
	if e.scope == nil || !text.Is(manifest.String) || strings.TrimSpace(text.Value) == "" {
		return nil
	}
	return e.scope.compile(source{text: text.Value, optionalOldSelf: optionalOldSelf, isMessage: key == messageExpressionKey})
}

// cost is what an expression adds to the schema's total. A message is charged once, however often its field occurs.
func (e entry) cost(x *expression, model costModel) uint64 {
	cost := x.estimate(model).cost
	if x.isMessage {
		return cost
	}
	return saturatingMul(cost, e.cardinality)
}

// finding starts a finding about a key of the entry.
func (e entry) finding(rule, key, message string) report.Finding {
	return findingAt(e.field, rule, message, e.node.Get(key), e.node)
}

// findingAt takes its line from the first of the nodes that has one, or else from the field.
func findingAt(field *manifest.Field, rule, message string, nodes ...*manifest.Node) report.Finding {
	finding := report.Finding{Rule: rule, Path: field.Path().String(), Message: message}
	for above := field; above != nil; above = above.Parent {
		nodes = append(nodes, above.Schema)
	}
	for _, node := range nodes {
		if finding.File, finding.Line = node.Position(); finding.Line > 0 {
			break
		}
	}
	return finding
}
