package agree

import (
	"maps"
	"reflect"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// probe is a state of a field that a Go client does not write back as it is.
type probe struct {
	value   any
	isUnset bool
	sent    any
	isSent  bool
}

// probesOf returns the probes of a field that might go wrong, going by the schemas around it.
func (v *version) probesOf(field *gotypes.Field) (probes []probe) {
	own, name := field.Type, field.Path.Last().Name
	if own == nil {
		if value := v.valueOf(field, func(value any) bool { return !sample.IsZero(value) }); value != nil {
			return []probe{{value: value}}
		}
		return nil
	}
	if own.Field != nil && !field.Parent.Schema.Presence(name).HasKey() {
		if sent, isSent := own.SendsUnset(); isSent {
			probes = append(probes, probe{isUnset: true, sent: sent, isSent: true})
		}
	}
	for _, value := range v.tellingValues(field) {
		if value != nil && schema.KindOf(value)&field.Schema.Kinds()&own.Kinds() == 0 {
			continue
		}
		if sent, isSent := own.Sends(value); !isSent || !reflect.DeepEqual(sent, value) {
			probes = append(probes, probe{value: value, sent: sent, isSent: isSent})
		}
	}
	return slices.DeleteFunc(probes, func(p probe) bool {
		return !v.mayGoWrong(field, p) || !p.isUnset && (!field.Schema.Accepts(p.value) || !own.Decodes(p.value))
	})
}

// tellingValues returns the zero of the field's type, the spellings that Go changes, and what it has no room for.
func (v *version) tellingValues(field *gotypes.Field) []any {
	values := map[gotypes.Form][]any{
		gotypes.Boolean: {false}, gotypes.Integer: {int64(0)}, gotypes.Float: {int64(0)}, gotypes.String: {""}, gotypes.Bytes: {""},
		gotypes.List: {[]any{}}, gotypes.Map: {map[string]any{}}, gotypes.IntOrString: {int64(0)},
		gotypes.Duration:  {"90m", "5m", "1h", "90s", "1500ms", "0s"},
		gotypes.Time:      {"2024-01-31T10:00:00.5Z", "2024-01-31T12:00:00+02:00"},
		gotypes.MicroTime: {"2024-01-31T12:00:00.000000+02:00"},
		gotypes.Quantity:  {"0.5", "1024Mi", int64(1), "1000m"},
	}[field.Type.Form]
	own := field.Schema
	switch form := field.Type.Form; {
	case form == gotypes.Duration || form == gotypes.Quantity:
		for _, option := range own.Enum {
			values = append(values, option)
		}
	case form == gotypes.Struct && own.XPreserveUnknownFields != nil && (len(own.Properties) > 0 || !field.Type.HasFields()):
		// A schema with no properties only stands in for the Go type's, and its unknown fields mean nothing.
		if object, ok := v.valueOf(field, nil).(map[string]any); ok {
			object = maps.Clone(object)
			object["extra"] = "example"
			values = append(values, object)
		}
	case form == gotypes.Struct:
		// Any other change to an empty object is that of one of its fields.
		if _, isSent := field.Type.Sends(map[string]any{}); !isSent {
			values = append(values, map[string]any{})
		}
	case field.Type.IsArray():
		values = append(values, v.valueOf(field, func(value any) bool { return schema.SizeOf(value) > 0 }))
	case field.Type.IsQuoted():
		values = append(values, "0", "false", "01")
	}
	values = slices.DeleteFunc(values, func(value any) bool { return value == nil })
	if own.Nullable {
		values = append(values, nil)
	}
	return values
}

// valueOf returns a value that the field has in some valid object, or nil.
func (v *version) valueOf(field *gotypes.Field, shows func(any) bool) any {
	found := v.search.Find(sample.Goal{Path: field.Path, Shows: shows})
	if found == nil {
		return nil
	}
	value, _ := schema.ValueAt(found.Object, found.At)
	return value
}

// mayGoWrong is false only where neither the field's schema nor one above it can mind the probe.
func (v *version) mayGoWrong(field *gotypes.Field, p probe) bool {
	own, parent := field.Schema, field.Parent.Schema
	switch {
	case field.IsWatched(), len(own.Rules) > 0:
		return true
	case !p.isSent, p.sent == nil:
		isRefused := p.isSent && !own.Nullable && (len(v.lacking(compat.NullPruning)) > 0 || !v.CRD.Prunes())
		return isRefused || own.Default != nil || parent.MinProperties != nil || parent.Requires(field.Path.Last().Name) || field.Path.Last().Each
	case p.isUnset && parent.MaxProperties != nil, !own.Accepts(p.sent):
		return true
	case p.isUnset:
		return !reflect.DeepEqual(own.Stored(p.sent), own.Pruned(p.sent)) || len(v.lacking(compat.NullPruning)) > 0 && refusedNull(own, p.sent) != nil
	}
	return !gotypes.IsRespelt(p.value, p.sent)
}

func brief(value any) string { return excerpt.Start(schema.Spell(value), 60) }

// action says what the client does.
func (p probe) action(field *gotypes.Field) string {
	switch {
	case field.Type == nil:
		return "the Go type " + field.Parent.Type.Name + " has no such field"
	case p.isUnset:
		return "a Go client sends " + brief(p.sent) + " where the field is unset"
	case !p.isSent:
		return "a Go client leaves out the value " + brief(p.value)
	}
	return "a Go client writes " + brief(p.value) + " back as " + brief(p.sent)
}

func (p probe) hint(field *gotypes.Field) string {
	switch {
	case field.Type == nil:
		return "Add the field to the Go type. Only an embedded struct with no name in its tag is inlined."
	case p.isUnset && schema.KindOf(p.sent) == schema.Object:
		return "omitempty never leaves out a struct. Add omitzero to the tag, or make the field a pointer."
	case p.isUnset:
		return "Have the tag leave an unset field out, or make the field required."
	case !p.isSent && p.value != nil:
		return "Make the field a pointer, so that Go tells this value from none, or have the schema refuse the value."
	case field.Type.Form == gotypes.Struct && p.value != nil:
		return "Give the field a Go type that holds any JSON, or have the server prune unknown fields."
	case gotypes.IsRespelt(p.value, p.sent):
		return "Have the schema take Go's spelling, and have rules compare values, as duration(self) == duration(oldSelf) does."
	}
	return "Give the field a Go type that holds all that its schema takes."
}
