// Package gotypes says what a Go client does with the fields of a custom resource, without compiling the client.
//
// It rebuilds each API type with the reflect package, tags and embedded structs included, and runs the decoder and the
// encoder that client-go uses on it. Kubernetes' time, quantity and raw types are the real ones.
//
//	kind := gotypes.Of(generated, d, "v1")
//	kind.At(manifest.PathOf("spec", "replicas")).Decodes(int64(3000000000))    // false for an int32
//
// To rewrite an object is to read it into its Go type and to write it back, as each controller does. That can
// change it: omitempty drops a false, a struct that was absent is sent as {}, and 90m becomes 1h30m0s.
//
// A type with marshalling of its own is not guessed at. Its form is Custom, and it keeps any value as it is.
// Only a [Program], which is compiled from the project's source, knows better.
package gotypes

import (
	"encoding/json"
	"go/types"
	"math"
	"reflect"
	"strconv"
	"sync"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/manifest"
)

// Form is the way in which a Go type reads JSON.
type Form uint8

// A Raw type, such as runtime.RawExtension, holds JSON as it is.
const (
	Custom Form = iota
	Raw
	Boolean
	Integer
	Float
	String
	Bytes
	Struct
	List
	Map
	Duration
	Time
	MicroTime
	Quantity
	IntOrString
)

// Type is the Go type behind one field, with what the field's tag adds to it. It is safe for concurrent use.
type Type struct {
	// Name is the type as its own package's code spells it, without a pointer: int32, Port, metav1.Duration.
	Name      string
	Form      Form
	IsPointer bool
	// Named declares the type, if anything does. IsDependency is set where that is in a package that the project only imports.
	Named        *types.TypeName
	IsDependency bool
	// Field is the struct's field that has the type. It is nil for a kind, and for the items of a list or a map.
	Field *types.Var
	// Packages are those that the type was loaded with.
	Packages *gosource.Packages

	tag       tag
	fields    map[string]*Type
	element   *Type
	constants []Constant
	// real is the rebuilt type, and holder a struct whose one field has it, under the tag's options.
	real   reflect.Type
	holder func() reflect.Type
	// builder is set on a kind.
	builder *builder
}

// Of returns the type of one version of a CRD, or nil where none of the sources has it.
func Of(sources []*gosource.Generated, d crd.Definition, version string) *Type {
	for _, source := range sources {
		if kind := source.Kind(d, version); kind != nil {
			return (&builder{packages: source.Packages, built: map[types.Type]*Type{}, constants: map[*types.Package]map[types.Type][]Constant{}}).kind(kind)
		}
	}
	return nil
}

// AssumedDuration returns the type metav1.Duration, for a field of which only the schema is known.
func AssumedDuration() *Type {
	return wellKnown(metaPackage + ".Duration").under(tag{})
}

// At returns the type behind a path. It is nil where Go has no such field, and inside a Custom or Raw type.
func (t *Type) At(path manifest.Path) *Type {
	for _, step := range path {
		switch {
		case t == nil:
		case t.Form == Struct && step.IsName():
			t = t.fields[step.Name]
		case t.Form == List && step.IsName():
			t = nil
		default:
			t = t.element
		}
	}
	return t
}

// Decodes reports whether Go reads the value into the field. Values are as schema.ValueOf gives them.
func (t *Type) Decodes(value any) bool {
	_, err := decode(t.holder(), map[string]any{heldName: value})
	return err == nil
}

// Sends returns what Go writes for the field once it has read the value. A value that it cannot read counts as left out.
func (t *Type) Sends(value any) (sent any, isSent bool) {
	return t.sends(map[string]any{heldName: value})
}

// SendsUnset is Sends for a field that the object lacks.
func (t *Type) SendsUnset() (sent any, isSent bool) { return t.sends(map[string]any{}) }

func (t *Type) sends(held map[string]any) (sent any, isSent bool) {
	held, _ = reflected{t.holder()}.Rewrite(held)
	sent, isSent = held[heldName]
	return sent, isSent
}

// HasFields reports whether the type is a struct that reads any field.
func (t *Type) HasFields() bool { return len(t.fields) > 0 }

// IsArray reports whether the type is a List of a fixed length.
func (t *Type) IsArray() bool { return t.value().Kind() == reflect.Array }

// IsQuoted reports whether the tag has the option string, with which Go reads and writes a scalar inside a string.
func (t *Type) IsQuoted() bool { return t.tag.isQuoted }

// Client returns the client of a kind.
func (t *Type) Client() Client { return reflected{t.real} }

// Samples returns values that Go reads and writes back unchanged, for a type that refuses most strings.
func (t *Type) Samples() []any {
	switch {
	case t.tag.isQuoted && t.Form == Boolean:
		return []any{"true", "false"}
	case t.tag.isQuoted && t.Form == String:
		return []any{`"example"`}
	case t.tag.isQuoted:
		return []any{"1", "20"}
	}
	return map[Form][]any{
		Duration:  {"30s", "1h30m0s", "5m0s", "1s"},
		Time:      {"2024-01-31T10:00:00Z", "2025-06-15T23:59:59Z"},
		MicroTime: {"2024-01-31T10:00:00.000001Z", "2025-06-15T23:59:59.500000Z"},
		Quantity:  {"1", "500m", "2Gi"},
		Bytes:     {"ZXhhbXBsZQ==", "b3RoZXI="},
	}[t.Form]
}

// Range returns the least and the most that an Integer or an IntOrString holds.
func (t *Type) Range() (least int64, most uint64) {
	if t.Form == IntOrString {
		return math.MinInt32, math.MaxInt32
	}
	number := t.value()
	if reflect.Zero(number).CanUint() {
		return 0, math.MaxUint64 >> (64 - number.Bits())
	}
	return math.MinInt64 >> (64 - number.Bits()), math.MaxInt64 >> (64 - number.Bits())
}

// value returns the rebuilt type without its pointers.
func (t *Type) value() reflect.Type {
	value := t.real
	for value.Kind() == reflect.Pointer {
		value = value.Elem()
	}
	return value
}

// Constant is a value that a package declares for one of its types.
type Constant struct {
	Name  string
	Value any
}

// Constants returns the exported constants of a named string or integer, in the order of the source.
func (t *Type) Constants() []Constant {
	if t.tag.isQuoted {
		return nil
	}
	return t.constants
}

const heldName = "held"

// under returns the type as that of a field with the tag.
func (t Type) under(own tag) *Type {
	t.tag = own
	t.holder = sync.OnceValue(func() reflect.Type {
		return reflect.StructOf([]reflect.StructField{t.asField("Held", heldName)})
	})
	return &t
}

// asField returns the field of a rebuilt struct that has the type.
func (t *Type) asField(goName, jsonName string) reflect.StructField {
	field, own := reflect.StructField{Name: goName, Type: t.real}, t.tag
	own.name = jsonName
	// What such a type sends for an unset field is unknown, so the field stays unset.
	if t.Form == Custom && !t.IsPointer {
		field.Type, own.omitsEmpty = reflect.TypeFor[json.RawMessage](), true
	} else if own.omitsZero && t.Named != nil && !t.isWellKnown() && ownerOfMethod(t.Named.Type(), "IsZero") != nil {
		field.Type, own.omitsEmpty = reflect.PointerTo(t.real), true
	}
	field.Tag = reflect.StructTag("json:" + strconv.Quote(own.String()))
	return field
}

func (t *Type) isWellKnown() bool { return t.Form == Raw || t.Form >= Duration }
