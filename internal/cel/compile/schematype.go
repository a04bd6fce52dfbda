package compile

import (
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// The steps that cel-go puts in a path for the members of a list or map.
const (
	ItemsStep  = "@items"
	ValuesStep = "@values"
	KeysStep   = "@keys"
)

// SchemaType is a schema as CEL sees it.
type SchemaType struct {
	Decl *apiservercel.DeclType
	// Schema is nil for the keys of a map.
	Schema *structuralschema.Structural
	// suppliesMeta is set on a resource whose metadata the server declares in the user's stead.
	suppliesMeta bool
	// Supplied is set on that metadata, and below it.
	Supplied bool
	IsRoot   bool
	// Path leads to it from self, in the steps that At takes.
	Path []string
	// isMember is set on the items of a list, and the values of a map.
	isMember bool
}

// newSchemaType returns one with no decl where the schema has no CEL type.
func newSchemaType(node *manifest.Node, isResource bool) SchemaType {
	declared := Structural(node)
	decl := model.SchemaDeclType(declared, isResource)
	if decl == nil {
		return SchemaType{Schema: declared}
	}
	// No rule can spell this name, as none can spell the one that a server makes up.
	return SchemaType{Decl: decl.MaybeAssignTypeName("@self")}.describedBy(declared, isResource)
}

func (s SchemaType) describedBy(declared *structuralschema.Structural, isResource bool) SchemaType {
	s.Schema = declared
	if isResource {
		s.Schema = model.WithTypeAndObjectMeta(declared)
		s.suppliesMeta = s.Schema != declared
	}
	return s
}

// At follows a path of escaped field names and member steps.
func (s SchemaType) At(path ...string) (SchemaType, bool) {
	for _, step := range path {
		next := SchemaType{Path: append(slices.Clip(s.Path), step), Supplied: s.Supplied || s.suppliesMeta && step == "metadata", isMember: step == ItemsStep || step == ValuesStep}
		var declared *structuralschema.Structural
		switch field := s.Decl.Fields[step]; {
		case step == KeysStep && s.Decl.KeyType != nil:
			s = SchemaType{Decl: s.Decl.KeyType}
			continue
		case (step == ItemsStep || step == ValuesStep) && s.Decl.IsList():
			next.Decl, declared = s.Decl.ElemType, s.Schema.Items
		case (step == ItemsStep || step == ValuesStep) && s.Decl.IsMap():
			next.Decl, declared = s.Decl.ElemType, s.Schema.AdditionalProperties.Structural
		case field != nil:
			property := s.Schema.Properties[PropertyName(s.Schema.Properties, step)]
			next.Decl, declared = field.Type, &property
		default:
			return SchemaType{}, false
		}
		s = next.describedBy(declared, declared.XEmbeddedResource)
	}
	return s, true
}

// PropertyName returns the name in the schema of a field that a rule spells so.
func PropertyName(properties map[string]structuralschema.Structural, escaped string) string {
	if name, ok := apiservercel.Unescape(escaped); ok {
		if _, declared := properties[name]; declared {
			return name
		}
	}
	return escaped
}

// Holds reports whether the type, or one inside it, passes the test.
func (s SchemaType) Holds(test func(SchemaType) bool) bool {
	if test(s) {
		return true
	}
	if member, ok := s.At(ItemsStep); ok {
		return member.Holds(test)
	}
	for step := range s.Decl.Fields {
		if field, _ := s.At(step); field.Holds(test) {
			return true
		}
	}
	return false
}

// Structural reads a schema as upstream's CEL code wants it.
func Structural(node *manifest.Node) *structuralschema.Structural {
	read, _ := schema.Read(node) // the server's validation reports what is wrong with it
	return read.Structural()
}

// WholeNumber returns the value of a keyword such as maxItems, or nil.
func WholeNumber(node *manifest.Node) *int64 {
	if limit, isWhole := schema.ValueOf(node).(int64); isWhole {
		return &limit
	}
	return nil
}

// Field returns the type of an object's property, by its name in the schema.
func (s SchemaType) Field(name string) (SchemaType, bool) {
	escaped, _ := apiservercel.Escape(name)
	return s.At(escaped)
}

// Of returns the type of an item, a map's value or a field, in a value of this type.
func (s SchemaType) Of(child *manifest.Node) (SchemaType, bool) {
	if member, ok := s.At(ItemsStep); ok {
		return member, true
	}
	return s.Field(child.Key)
}
