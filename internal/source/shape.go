package source

import (
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"

	"github.com/crdpatch/crdpatch/manifest"
)

// shape is the JSON that one of Kubernetes' Go types decodes. A nil shape takes anything.
type shape struct {
	kind manifest.Kind
	// name is the Go type's.
	name string
	// fields are a struct's. each is the shape of a list's items or a map's values.
	fields map[string]*shape
	each   *shape
	// bits is an integer's size, and 0 for any other number.
	bits int
	// or is the second form of a union.
	or *shape
}

const schemaType = "JSONSchemaProps"

// crdShapes holds the shape of a CRD in each of its apiVersions.
var crdShapes = sync.OnceValue(func() map[string]*shape {
	known := shapeTable{}
	return map[string]*shape{
		manifest.CRDV1:      known.of(reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]()),
		manifest.CRDV1beta1: known.of(reflect.TypeFor[apiextensionsv1beta1.CustomResourceDefinition]()),
	}
})

// shapeTable ends the recursion of types that hold themselves.
type shapeTable map[reflect.Type]*shape

func (known shapeTable) of(t reflect.Type) *shape {
	switch t.Kind() {
	case reflect.Pointer:
		return known.of(t.Elem())
	case reflect.Bool:
		return &shape{kind: manifest.Bool}
	case reflect.Int32, reflect.Int64:
		return &shape{kind: manifest.Number, bits: t.Bits()}
	case reflect.Float64:
		return &shape{kind: manifest.Number}
	case reflect.Map:
		return &shape{kind: manifest.Map, each: known.of(t.Elem())}
	case reflect.Slice:
		if t.Elem().Kind() != reflect.Uint8 {
			return &shape{kind: manifest.List, each: known.of(t.Elem())}
		}
	case reflect.Struct:
		return known.ofStruct(t)
	}
	return &shape{kind: manifest.String}
}

func (known shapeTable) ofStruct(t reflect.Type) *shape {
	if s := known[t]; s != nil {
		return s
	}
	// These types decode themselves.
	switch t.Name() {
	case "JSON", "FieldsV1":
		return nil
	case "Time":
		return &shape{kind: manifest.String}
	case "JSONSchemaPropsOrArray", "JSONSchemaPropsOrStringArray":
		union := *known.of(t.Field(1).Type)
		union.or = known.of(t.Field(0).Type)
		return &union
	case "JSONSchemaPropsOrBool":
		return &shape{kind: manifest.Bool, or: known.of(t.Field(1).Type)}
	}
	s := &shape{kind: manifest.Map, name: t.Name(), fields: map[string]*shape{}}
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

func (s *shape) String() string {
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
