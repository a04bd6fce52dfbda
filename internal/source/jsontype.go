package source

import (
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"

	"github.com/crdpatch/crdpatch/manifest"
)

// jsonType is the JSON that one of Kubernetes' Go types decodes. A nil jsonType takes anything.
type jsonType struct {
	kind manifest.Kind
	// name is the Go type's.
	name string
	// fields are a struct's. each is the type of a list's items or a map's values.
	fields map[string]*jsonType
	each   *jsonType
	// bits is an integer's size, and 0 for any other number.
	bits int
	// or is the second form of a union.
	or *jsonType
}

const schemaType = "JSONSchemaProps"

// crdTypes holds the type of a CRD in each of its apiVersions.
var crdTypes = sync.OnceValue(func() map[string]*jsonType {
	known := typeTable{}
	return map[string]*jsonType{
		manifest.CRDV1:      known.of(reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]()),
		manifest.CRDV1beta1: known.of(reflect.TypeFor[apiextensionsv1beta1.CustomResourceDefinition]()),
	}
})

// typeTable ends the recursion of types that hold themselves.
type typeTable map[reflect.Type]*jsonType

func (known typeTable) of(t reflect.Type) *jsonType {
	switch t.Kind() {
	case reflect.Pointer:
		return known.of(t.Elem())
	case reflect.Bool:
		return &jsonType{kind: manifest.Bool}
	case reflect.Int32, reflect.Int64:
		return &jsonType{kind: manifest.Number, bits: t.Bits()}
	case reflect.Float64:
		return &jsonType{kind: manifest.Number}
	case reflect.Map:
		return &jsonType{kind: manifest.Map, each: known.of(t.Elem())}
	case reflect.Slice:
		if t.Elem().Kind() != reflect.Uint8 {
			return &jsonType{kind: manifest.List, each: known.of(t.Elem())}
		}
	case reflect.Struct:
		return known.ofStruct(t)
	}
	return &jsonType{kind: manifest.String}
}

func (known typeTable) ofStruct(t reflect.Type) *jsonType {
	if s := known[t]; s != nil {
		return s
	}
	// These types decode themselves.
	switch t.Name() {
	case "JSON", "FieldsV1":
		return nil
	case "Time":
		return &jsonType{kind: manifest.String}
	case "JSONSchemaPropsOrArray", "JSONSchemaPropsOrStringArray":
		union := *known.of(t.Field(1).Type)
		union.or = known.of(t.Field(0).Type)
		return &union
	case "JSONSchemaPropsOrBool":
		return &jsonType{kind: manifest.Bool, or: known.of(t.Field(1).Type)}
	}
	s := &jsonType{kind: manifest.Map, name: t.Name(), fields: map[string]*jsonType{}}
	known[t] = s
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		// An embedded struct lends its fields only where it has no name of its own.
		isLent := len(field.Index) == 1 || strings.HasPrefix(t.Field(field.Index[0]).Tag.Get("json")+",", ",")
		if name != "" && isLent {
			s.fields[name] = known.of(field.Type)
		}
	}
	return s
}

func (s *jsonType) String() string {
	switch {
	case s.or != nil:
		alone := *s
		alone.or = nil
		return s.or.String() + " or " + alone.String()
	case s.name == schemaType:
		return "a schema"
	case s.bits > 0:
		return "an integer"
	case s.kind == manifest.Bool:
		return "true or false"
	default:
		return s.kind.String()
	}
}
