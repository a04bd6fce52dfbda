package cel

import (
	"strconv"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// The steps that cel-go puts in a path for the members of a list or map.
const (
	itemsStep  = "@items"
	valuesStep = "@values"
	keysStep   = "@keys"
)

// shape is a schema as CEL sees it.
type shape struct {
	decl *apiservercel.DeclType
	// schema is nil for the keys of a map.
	schema *schema.Structural
	// suppliesMeta is set on a resource whose metadata the server declares in the user's stead.
	suppliesMeta bool
	// supplied is set on that metadata, and below it.
	supplied bool
	isRoot   bool
}

// newShape returns a shape with no decl where the schema has no CEL type.
func newShape(node *manifest.Node, isResource bool) shape {
	declared := structural(node)
	decl := model.SchemaDeclType(declared, isResource)
	if decl == nil {
		return shape{schema: declared}
	}
	// No rule can spell this name, as none can spell the one that a server makes up.
	return shape{decl: decl.MaybeAssignTypeName("@self")}.describedBy(declared, isResource)
}

func (s shape) describedBy(declared *schema.Structural, isResource bool) shape {
	s.schema = declared
	if isResource {
		s.schema = model.WithTypeAndObjectMeta(declared)
		s.suppliesMeta = s.schema != declared
	}
	return s
}

// at follows a path of escaped field names and member steps.
func (s shape) at(path ...string) (shape, bool) {
	for _, step := range path {
		next := shape{supplied: s.supplied || s.suppliesMeta && step == "metadata"}
		var declared *schema.Structural
		switch field := s.decl.Fields[step]; {
		case step == keysStep && s.decl.KeyType != nil:
			s = shape{decl: s.decl.KeyType}
			continue
		case (step == itemsStep || step == valuesStep) && s.decl.IsList():
			next.decl, declared = s.decl.ElemType, s.schema.Items
		case (step == itemsStep || step == valuesStep) && s.decl.IsMap():
			next.decl, declared = s.decl.ElemType, s.schema.AdditionalProperties.Structural
		case field != nil:
			property := s.schema.Properties[propertyName(s.schema.Properties, step)]
			next.decl, declared = field.Type, &property
		default:
			return shape{}, false
		}
		s = next.describedBy(declared, declared.XEmbeddedResource)
	}
	return s, true
}

func propertyName(properties map[string]schema.Structural, escaped string) string {
	if name, ok := apiservercel.Unescape(escaped); ok {
		if _, declared := properties[name]; declared {
			return name
		}
	}
	return escaped
}

func hasNullableMembers(s *schema.Structural) bool {
	members := s.Items
	if s.AdditionalProperties != nil {
		members = s.AdditionalProperties.Structural
	}
	if members != nil {
		return members.Nullable || hasNullableMembers(members)
	}
	for _, property := range s.Properties {
		if hasNullableMembers(&property) {
			return true
		}
	}
	return false
}

// narrow returns a schema without the fields that cannot matter to some rules: declaring a large
// schema's types costs far more than compiling a rule. Besides those that the rules name, a required
// field decides sizes, and one that is odd, by holding a null or an empty object, decides comparisons.
func narrow(schema *manifest.Node, isNamed func(string) bool) (narrowed *manifest.Node, isOdd bool) {
	if !schema.Is(manifest.Map) {
		return schema, false
	}
	narrowed = manifest.NewMap()
	isOdd = schema.Get("nullable").IsTrue() ||
		schema.Get("type").Text() == "object" && crd.IsZero(schema.Get("properties")) && !schema.Get("additionalProperties").Is(manifest.Map)
	for _, keyword := range schema.Children {
		switch key := keyword.Key; key {
		case "description", crd.XValidations, "allOf", "anyOf", "oneOf", "not":
			continue
		case "items", "additionalProperties":
			var odd bool
			keyword, odd = narrow(keyword, isNamed)
			isOdd = isOdd || odd
		case "properties":
			required := map[string]bool{}
			for _, name := range schema.Get("required").Items() {
				required[name.Value] = true
			}
			kept := &manifest.Node{Kind: manifest.Map, Key: key}
			for at, property := range keyword.Entries() {
				field, odd := narrow(property, isNamed)
				// The first keeps the object from looking empty.
				if isOdd = isOdd || odd; at == 0 || odd || required[property.Key] || isNamed(property.Key) {
					kept.Children = append(kept.Children, field)
				}
			}
			keyword = kept
		}
		narrowed.Children = append(narrowed.Children, keyword)
	}
	narrowed.Key = schema.Key
	return narrowed, isOdd
}

func structural(node *manifest.Node) *schema.Structural {
	read, _ := apiserver.ReadSchema(node) // the server's validation reports what is wrong with it
	return read.Structural()
}

func bound(node *manifest.Node) *int64 {
	if limit, isWhole := apiserver.ValueOf(node).(int64); isWhole {
		return &limit
	}
	return nil
}

// fingerprint appends a text that is equal for two schemas only if CEL sees them alike.
func fingerprint(text []byte, node *manifest.Node) []byte {
	text = append(text, '{')
	for _, keyword := range node.Entries() {
		switch keyword.Key {
		case "description", crd.XValidations, "example":
		case "items", "additionalProperties":
			text = fingerprint(append(appendCounted(text, keyword.Key), keyword.Value...), keyword)
		case "properties":
			for _, property := range keyword.Entries() {
				text = fingerprint(appendCounted(append(text, '.'), property.Key), property)
			}
		default:
			text = append(appendCounted(text, keyword.Key), byte('0'+keyword.Kind))
			text = appendCounted(text, keyword.Value)
			for _, item := range keyword.Items() {
				text = appendCounted(append(text, ',', byte('0'+item.Kind)), item.Value)
			}
		}
	}
	return append(text, '}')
}

func appendCounted(text []byte, word string) []byte {
	return append(append(strconv.AppendInt(text, int64(len(word)), 10), ':'), word...)
}
