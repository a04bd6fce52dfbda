package config

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/glob"
	"github.com/crdpatch/crdpatch/manifest"
)

// schemaMaker describes the Go types as the decoder reads them. It is test code, so that
// the program links no schema library.
type schemaMaker struct{ definitions jsonschema.Definitions }

func generateSchema() ([]byte, error) {
	maker := schemaMaker{jsonschema.Definitions{}}
	root := maker.object(reflect.TypeFor[document]())
	root.Version, root.Title, root.Definitions = jsonschema.Version, FileName, maker.definitions
	root.Properties.Set("version", &jsonschema.Schema{Const: formatVersion, Description: root.Properties.Value("version").Description})
	patch := maker.definitions["Patch"]
	for _, operation := range edit.Operations() {
		patch.OneOf = append(patch.OneOf, &jsonschema.Schema{Required: []string{operation}})
	}
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

func ofType(names ...string) *jsonschema.Schema {
	if len(names) == 1 {
		return &jsonschema.Schema{Type: names[0]}
	}
	return &jsonschema.Schema{Extras: map[string]any{"type": names}}
}

func anyOf(schemas ...*jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: schemas}
}

// text is any scalar: the decoder reads 1.20 and true as they are spelled.
func text() *jsonschema.Schema { return ofType("string", "number", "boolean") }

func orVar(schema *jsonschema.Schema) *jsonschema.Schema {
	return anyOf(schema, &jsonschema.Schema{Type: "string", Pattern: `\$\{`})
}

func (m schemaMaker) describe(t reflect.Type) *jsonschema.Schema {
	switch reflect.Zero(t).Interface().(type) {
	case string, glob.Pattern, edit.Gate, manifest.Pattern:
		return text()
	case bool:
		return orVar(ofType("boolean"))
	case uint:
		return orVar(&jsonschema.Schema{Type: "integer", Minimum: "0"})
	case Bytes:
		return orVar(anyOf(&jsonschema.Schema{Enum: []any{"apply", "helm"}}, &jsonschema.Schema{Type: "integer", Minimum: "1"},
			&jsonschema.Schema{Type: "string", Pattern: bytesPattern.String()}))
	case Threshold:
		return orVar(&jsonschema.Schema{Enum: []any{"error", "warning"}})
	case Percent:
		return orVar(anyOf(&jsonschema.Schema{Type: "number", Minimum: "0", Maximum: "100"}, &jsonschema.Schema{Type: "string", Pattern: `^[\d.]+%?$`}))
	case edit.Place:
		return orVar(&jsonschema.Schema{Enum: []any{edit.InMetadata, edit.InTemplates, edit.InSelectors}})
	case Var:
		return anyOf(text(), ofType("null"), m.object(t))
	case *manifest.Node:
		return ofType("object", "null")
	case edit.Keywords:
		return m.keywords("Keywords", edit.SchemaKeywords())
	case edit.VersionKeys:
		return anyOf(m.keywords("VersionKeys", edit.VersionKeywords()), ofType("null"))
	}
	switch {
	case t.Kind() == reflect.Pointer:
		return anyOf(m.describe(t.Elem()), ofType("null"))
	case isEntries(t):
		value, _ := t.Elem().FieldByName("Value")
		entries := ofType("object", "null")
		entries.AdditionalProperties = m.describe(value.Type)
		return entries
	case t.Kind() == reflect.Slice:
		return anyOf(&jsonschema.Schema{Type: "array", Items: m.describe(t.Elem())}, m.describe(t.Elem()), ofType("null"))
	}
	m.definitions[t.Name()] = m.object(t)
	return &jsonschema.Schema{Ref: "#/$defs/" + t.Name()}
}

func (m schemaMaker) object(t reflect.Type) *jsonschema.Schema {
	object := closedObject()
	keys, fields := keysOf(t)
	for at, field := range fields {
		property := m.describe(field.Type)
		property.Description = field.Tag.Get("doc")
		object.Properties.Set(keys[at], property)
	}
	return object
}

func closedObject() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
}

func (m schemaMaker) keywords(name string, shapes map[string]edit.ValueType) *jsonschema.Schema {
	types := map[edit.ValueType][]string{
		edit.AnyValue: {"string", "number", "boolean", "array", "object"}, edit.Text: {"string", "number", "boolean"},
		edit.Number: {"number", "string"}, edit.Flag: {"boolean", "string"}, edit.List: {"array"}, edit.Map: {"object"},
		edit.FlagOrList: {"boolean", "array"}, edit.FlagOrMap: {"boolean", "object"},
	}
	object := closedObject()
	for _, key := range slices.Sorted(maps.Keys(shapes)) {
		object.Properties.Set(key, ofType(append(types[shapes[key]], "null")...))
	}
	m.definitions[name] = object
	return &jsonschema.Schema{Ref: "#/$defs/" + name}
}
