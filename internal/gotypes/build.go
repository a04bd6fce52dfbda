package gotypes

import (
	"cmp"
	"encoding/json"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/crdpatch/crdpatch/internal/gosource"
)

const metaPackage = "k8s.io/apimachinery/pkg/apis/meta/v1"

// wellKnown returns a type with marshalling of its own that this program links, by its import path and name; or nil.
func wellKnown(name string) *Type {
	switch name {
	case metaPackage + ".Duration":
		return linked[metav1.Duration]("metav1.Duration", Duration)
	case metaPackage + ".Time":
		return linked[metav1.Time]("metav1.Time", Time)
	case metaPackage + ".MicroTime":
		return linked[metav1.MicroTime]("metav1.MicroTime", MicroTime)
	case "time.Time":
		return linked[time.Time]("time.Time", Time)
	case "k8s.io/apimachinery/pkg/api/resource.Quantity":
		return linked[resource.Quantity]("resource.Quantity", Quantity)
	case "k8s.io/apimachinery/pkg/util/intstr.IntOrString":
		return linked[intstr.IntOrString]("intstr.IntOrString", IntOrString)
	case "k8s.io/apimachinery/pkg/runtime.RawExtension":
		return linked[runtime.RawExtension]("runtime.RawExtension", Raw)
	case metaPackage + ".FieldsV1":
		return linked[metav1.FieldsV1]("metav1.FieldsV1", Raw)
	case metaPackage + "/unstructured.Unstructured":
		return linked[unstructured.Unstructured]("unstructured.Unstructured", Raw)
	case "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1.JSON", "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1.JSON":
		return linked[apiextensionsv1.JSON]("apiextensionsv1.JSON", Raw)
	case "encoding/json.RawMessage", "encoding/json/jsontext.Value":
		return linked[json.RawMessage]("json.RawMessage", Raw)
	}
	return nil
}

func linked[T any](name string, form Form) *Type {
	return &Type{Name: name, Form: form, real: reflect.TypeFor[T]()}
}

var basicTypes = map[types.BasicKind]struct {
	form Form
	zero any
}{
	types.Bool: {Boolean, false}, types.String: {String, ""}, types.Float32: {Float, float32(0)}, types.Float64: {Float, float64(0)},
	types.Int: {Integer, int64(0)}, types.Int8: {Integer, int8(0)}, types.Int16: {Integer, int16(0)}, types.Int32: {Integer, int32(0)}, types.Int64: {Integer, int64(0)},
	types.Uint: {Integer, uint64(0)}, types.Uint8: {Integer, uint8(0)}, types.Uint16: {Integer, uint16(0)}, types.Uint32: {Integer, uint32(0)}, types.Uint64: {Integer, uint64(0)},
}

// builder turns the type checker's types into reflect's.
type builder struct {
	packages *gosource.Packages
	// built has nil for a type that is being built.
	built map[types.Type]*Type
	// constants has those of each package that has been looked at, by their type.
	constants map[*types.Package]map[types.Type][]Constant
	edits     []Edit
}

func (b *builder) kind(name *types.TypeName) *Type {
	kind := b.build(name.Type()).under(tag{})
	kind.builder = b
	return kind
}

func (b *builder) build(declared types.Type) *Type {
	declared = types.Unalias(declared)
	if t, seen := b.built[declared]; t != nil {
		return t
	} else if seen {
		return b.standIn(declared)
	}
	b.built[declared] = nil
	var t *Type
	if named, ok := declared.(*types.Named); ok && named.Obj().Pkg() != nil {
		t = b.named(named)
		t.Named, t.IsDependency = named.Obj(), !b.packages.Declares(named.Obj())
	} else {
		t = b.unnamed(declared.Underlying())
	}
	t.Name, t.Packages = cmp.Or(t.Name, nameOf(declared)), b.packages
	b.built[declared] = t
	return t
}

// standIn takes the place of a type inside itself, since reflect makes no recursive type. It keeps what it reads.
func (b *builder) standIn(declared types.Type) *Type {
	t := linked[json.RawMessage](nameOf(declared), Raw)
	if _, isStruct := declared.Underlying().(*types.Struct); isStruct {
		t = &Type{Name: t.Name, Form: Map, element: t.under(tag{}), real: reflect.TypeFor[map[string]json.RawMessage]()}
	}
	t.Packages = b.packages
	return t
}

// nameOf leaves out the packages, which are mostly called v1.
func nameOf(declared types.Type) string {
	return types.TypeString(declared, func(*types.Package) string { return "" })
}

func (b *builder) named(named *types.Named) *Type {
	if known := wellKnown(pathOf(named)); known != nil {
		return known
	}
	// A struct that embeds a well-known type gets its methods, and so is read as that type.
	var owners []string
	for _, name := range []string{"MarshalJSON", "UnmarshalJSON", "MarshalText", "UnmarshalText"} {
		if owner := ownerOfMethod(named, name); owner != nil && (len(owners) < 2 || strings.HasSuffix(name, "JSON")) {
			owners = append(owners, pathOf(owner))
		}
	}
	switch {
	case len(owners) == 2 && owners[0] == owners[1] && wellKnown(owners[0]) != nil:
		return wellKnown(owners[0])
	case len(owners) > 0:
		return linked[json.RawMessage]("", Custom)
	}
	t := b.unnamed(named.Underlying())
	t.Name = ""
	if t.Form == String || t.Form == Integer {
		t.constants = b.constantsOf(named.Obj().Pkg())[named]
	}
	return t
}

func (b *builder) constantsOf(pkg *types.Package) map[types.Type][]Constant {
	if b.constants[pkg] != nil {
		return b.constants[pkg]
	}
	var declared []*types.Const
	for _, name := range pkg.Scope().Names() {
		if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok && c.Exported() {
			declared = append(declared, c)
		}
	}
	slices.SortFunc(declared, func(a, b *types.Const) int { return int(a.Pos() - b.Pos()) })
	byType := map[types.Type][]Constant{}
	for _, c := range declared {
		switch value := constant.Val(c.Val()).(type) {
		case string, int64:
			of := types.Unalias(c.Type())
			byType[of] = append(byType[of], Constant{c.Name(), value})
		}
	}
	b.constants[pkg] = byType
	return byType
}

func pathOf(named *types.Named) string { return named.Obj().Pkg().Path() + "." + named.Obj().Name() }

// ownerOfMethod returns the type that declares one of a type's methods, or nil where it has no such method.
func ownerOfMethod(of types.Type, name string) *types.Named {
	found, _, _ := types.LookupFieldOrMethod(of, true, nil, name)
	method, ok := found.(*types.Func)
	if !ok || method.Signature().Recv() == nil {
		return nil
	}
	receiver := method.Signature().Recv().Type()
	if pointer, ok := receiver.(*types.Pointer); ok {
		receiver = pointer.Elem()
	}
	owner, _ := types.Unalias(receiver).(*types.Named)
	return owner
}

func (b *builder) unnamed(declared types.Type) *Type {
	switch declared := declared.(type) {
	case *types.Basic:
		if basic, ok := basicTypes[declared.Kind()]; ok {
			return &Type{Form: basic.form, real: reflect.TypeOf(basic.zero)}
		}
	case *types.Pointer:
		t := *b.build(declared.Elem())
		t.IsPointer, t.real = true, reflect.PointerTo(t.real)
		return &t
	case *types.Slice:
		element := b.build(declared.Elem()).under(tag{})
		if element.real.Kind() == reflect.Uint8 {
			return linked[[]byte]("", Bytes)
		}
		return &Type{Form: List, element: element, real: reflect.SliceOf(element.real)}
	case *types.Array:
		element := b.build(declared.Elem()).under(tag{})
		return &Type{Form: List, element: element, real: reflect.ArrayOf(int(max(declared.Len(), 0)), element.real)}
	case *types.Map:
		key, element := b.build(declared.Key()), b.build(declared.Elem()).under(tag{})
		if key.Form == String || key.Form == Integer {
			return &Type{Form: Map, element: element, real: reflect.MapOf(key.real, element.real)}
		}
	case *types.Interface:
		return linked[any]("", Raw)
	case *types.Struct:
		return b.structure(declared)
	}
	// The loader checks only the imports that tagged fields need, so the type may be unknown.
	return linked[json.RawMessage]("", Custom)
}

func (b *builder) structure(declared *types.Struct) *Type {
	t := &Type{Form: Struct, fields: map[string]*Type{}}
	var fields []reflect.StructField
	var promoted []*Type
	for at := range declared.NumFields() {
		field, text := declared.Field(at), reflect.StructTag(declared.Tag(at)).Get("json")
		if text == "-" || !field.Exported() && !field.Embedded() {
			continue
		}
		fieldType, own := field.Type(), parseTag(text)
		if at := slices.IndexFunc(b.edits, func(e Edit) bool { return e.Field.Field == field }); at >= 0 {
			fieldType, own = b.edits[at].apply(fieldType, own)
		}
		inner := b.build(fieldType)
		own.isQuoted = own.isQuoted && inner.Form >= Boolean && inner.Form <= String
		inner = inner.under(own)
		inner.Field = field
		switch {
		case field.Embedded() && inner.Form == Custom && inner.Named == nil:
			// An unknown embedded type may bring marshalling with it.
			return linked[json.RawMessage]("", Custom)
		case field.Embedded() && own.name == "" && inner.Form == Struct:
			fields = append(fields, reflect.StructField{Name: "Embedded" + strconv.Itoa(at), Type: inner.real, Anonymous: true})
			promoted = append(promoted, inner)
		case field.Exported():
			t.fields[cmp.Or(own.name, field.Name())] = inner
			fields = append(fields, inner.asField(field.Name(), own.name))
		}
	}
	for _, embedded := range promoted {
		for name, field := range embedded.fields {
			t.fields[name] = cmp.Or(t.fields[name], field)
		}
	}
	t.real = reflect.StructOf(fields)
	return t
}

// tag is what a field's json tag says. encoding/json knows no option inline: it inlines each embedded struct that has no name.
type tag struct {
	name                            string
	omitsEmpty, omitsZero, isQuoted bool
}

func parseTag(text string) tag {
	parts := strings.Split(text, ",")
	has := func(option string) bool { return slices.Contains(parts[1:], option) }
	return tag{parts[0], has("omitempty"), has("omitzero"), has("string")}
}

func (t tag) String() string {
	text := t.name
	if t.isQuoted {
		text += ",string"
	}
	if t.omitsEmpty {
		text += ",omitempty"
	}
	if t.omitsZero {
		text += ",omitzero"
	}
	if text == "-" {
		text += ","
	}
	return text
}
