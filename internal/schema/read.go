package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	regexpsyntax "regexp/syntax"
	"slices"
	"strconv"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// reader turns nodes into schemas by hand. apiserver's BenchmarkReadSchema shows what going through JSON would cost.
type reader struct {
	neverPrunes bool
	evaluator   *syntax.Evaluator
	errs        []error
}

// OfVersion reads the schema of one version of a v1 or v1beta1 CRD. It does not check that a server would install it.
func OfVersion(d crd.Definition, version string) (*Schema, error) {
	r := reader{neverPrunes: !d.Prunes(), evaluator: &syntax.Evaluator{}}
	node := d.Schema(version)
	root := r.read(cmp.Or(node, manifest.NewMap()), node == nil)
	root.root = true
	r.makeResource(root)
	return root, errors.Join(r.errs...)
}

// Read reads a schema by itself. Like one under allOf, it constrains a value and prunes nothing.
func Read(node *manifest.Node) (*Schema, error) {
	r := reader{neverPrunes: true, evaluator: &syntax.Evaluator{}}
	schema := r.read(node, false)
	return schema, errors.Join(r.errs...)
}

func (r *reader) read(node *manifest.Node, keepsUnknown bool) *Schema {
	s := &Schema{Source: node, neverPrunes: r.neverPrunes, evaluator: r.evaluator}
	s.KeepsUnknown = keepsUnknown || r.neverPrunes || node.Get("x-kubernetes-preserve-unknown-fields").IsTrue()
	if node != nil && node.Kind != manifest.Null {
		r.expect(node, manifest.Map, "a schema")
	}
	for _, keyword := range node.Entries() {
		if keyword.Kind != manifest.Null {
			r.readValueKeyword(s, keyword)
			r.readShapeKeyword(s, keyword)
		}
	}
	if s.XEmbeddedResource {
		r.makeResource(s)
	}
	s.Names = slices.Sorted(maps.Keys(s.Fields))
	for _, name := range s.Names {
		if s.Fields[name].Default != nil {
			s.defaulted = append(s.defaulted, name)
		}
	}
	s.hasRules = len(s.Rules) > 0 || s.Item != nil && s.Item.hasRules || s.Value != nil && s.Value.hasRules ||
		slices.ContainsFunc(s.Names, func(name string) bool { return s.Fields[name].hasRules })
	return s
}

func (r *reader) readValueKeyword(s *Schema, keyword *manifest.Node) {
	switch keyword.Key {
	case "type":
		s.Type = r.text(keyword)
	case "format":
		s.Format = r.text(keyword)
	case "pattern":
		s.Pattern = r.text(keyword)
		if _, err := regexpsyntax.Parse(s.Pattern, regexpsyntax.Perl); err != nil {
			r.fail(keyword, "pattern: "+err.Error())
		}
	case "nullable":
		s.Nullable = r.flag(keyword)
	case "default":
		s.Default = new(apiextensions.JSON(ValueOf(keyword)))
	case "enum":
		for _, item := range r.list(keyword) {
			s.Enum = append(s.Enum, ValueOf(item))
		}
	case "minimum":
		s.Minimum = r.number(keyword)
	case "maximum":
		s.Maximum = r.number(keyword)
	case "exclusiveMinimum":
		s.ExclusiveMinimum = r.flag(keyword)
	case "exclusiveMaximum":
		s.ExclusiveMaximum = r.flag(keyword)
	case "multipleOf":
		s.MultipleOf = r.number(keyword)
	case "minLength":
		s.MinLength = r.count(keyword)
	case "maxLength":
		s.MaxLength = r.count(keyword)
	case "minItems":
		s.MinItems = r.count(keyword)
	case "maxItems":
		s.MaxItems = r.count(keyword)
	case "minProperties":
		s.MinProperties = r.count(keyword)
	case "maxProperties":
		s.MaxProperties = r.count(keyword)
	case "uniqueItems":
		s.UniqueItems = r.flag(keyword)
	case "required":
		s.Required = r.texts(keyword)
	case "x-kubernetes-int-or-string":
		s.XIntOrString = r.flag(keyword)
	case "x-kubernetes-embedded-resource":
		s.XEmbeddedResource = r.flag(keyword)
	case "x-kubernetes-preserve-unknown-fields":
		if r.flag(keyword) {
			s.XPreserveUnknownFields = new(true)
		}
	case "x-kubernetes-list-type":
		s.XListType = new(r.text(keyword))
	case "x-kubernetes-list-map-keys":
		s.XListMapKeys = r.texts(keyword)
	case "x-kubernetes-map-type":
		s.XMapType = new(r.text(keyword))
	case "x-kubernetes-validations":
		for _, rule := range r.list(keyword) {
			s.Rules = append(s.Rules, readRule(s, rule))
		}
	}
}

func (r *reader) readShapeKeyword(s *Schema, keyword *manifest.Node) {
	switch keyword.Key {
	case "properties":
		r.expect(keyword, manifest.Map, "a map")
		s.Fields = make(map[string]*Schema, len(keyword.Children))
		s.Properties = make(map[string]apiextensions.JSONSchemaProps, len(keyword.Children))
		for _, property := range keyword.Entries() {
			field := r.read(property, false)
			field.parent, field.name = s, property.Key
			s.Fields[property.Key], s.Properties[property.Key] = field, field.JSONSchemaProps
		}
	case "items":
		// A list that keeps unknown fields passes that on to its items.
		s.Item = r.read(keyword, s.KeepsUnknown)
		s.Item.parent = s
		s.Items = &apiextensions.JSONSchemaPropsOrArray{Schema: &s.Item.JSONSchemaProps}
	case "additionalProperties":
		s.AdditionalProperties = &apiextensions.JSONSchemaPropsOrBool{Allows: !keyword.IsFalse()}
		switch {
		case keyword.IsFalse():
			s.Value = r.read(manifest.NewMap().Set("not", manifest.NewMap()), false)
		case keyword.IsTrue():
			s.Value = r.read(manifest.NewMap(), false)
		default:
			s.Value = r.read(keyword, false)
			s.Value.parent = s
			s.AdditionalProperties.Schema = &s.Value.JSONSchemaProps
		}
	case "allOf":
		s.All, s.AllOf = r.branches(r.list(keyword))
	case "anyOf":
		s.Any, s.AnyOf = r.branches(r.list(keyword))
	case "oneOf":
		s.One, s.OneOf = r.branches(r.list(keyword))
	case "not":
		branches, _ := r.branches([]*manifest.Node{keyword})
		s.Negated, s.Not = branches[0], &branches[0].JSONSchemaProps
	}
}

func (r *reader) branches(nodes []*manifest.Node) (schemas []*Schema, props []apiextensions.JSONSchemaProps) {
	inner := reader{neverPrunes: true, evaluator: r.evaluator}
	for _, node := range nodes {
		branch := inner.read(node, false)
		schemas, props = append(schemas, branch), append(props, branch.JSONSchemaProps)
	}
	r.errs = append(r.errs, inner.errs...)
	return schemas, props
}

func (r *reader) fail(node *manifest.Node, message string) {
	file, line := node.Position()
	r.errs = append(r.errs, &report.InputError{File: file, Line: line, Message: message})
}

func (r *reader) expect(node *manifest.Node, kind manifest.Kind, what string) {
	if node.Kind != kind {
		r.fail(node, fmt.Sprintf("%q must be %s", node.Key, what))
	}
}

func (r *reader) text(node *manifest.Node) string {
	r.expect(node, manifest.String, "a string")
	return node.Value
}

func (r *reader) flag(node *manifest.Node) bool {
	r.expect(node, manifest.Bool, "true or false")
	return node.IsTrue()
}

func (r *reader) list(node *manifest.Node) []*manifest.Node {
	r.expect(node, manifest.List, "a list")
	return node.Items()
}

func (r *reader) texts(node *manifest.Node) []string {
	r.expect(node, manifest.List, "a list")
	return node.Texts()
}

func (r *reader) number(node *manifest.Node) *float64 {
	r.expect(node, manifest.Number, "a number")
	value, _ := strconv.ParseFloat(node.Value, 64)
	return &value
}

func (r *reader) count(node *manifest.Node) *int64 {
	count, whole := ValueOf(node).(int64)
	if !whole {
		r.fail(node, fmt.Sprintf("%q must be a whole number", node.Key))
	}
	return &count
}
