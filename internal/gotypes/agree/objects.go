package agree

import (
	"encoding/json"
	"slices"

	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// mayTry counts a trial of a field, and reports whether it is within the bounds.
func (v *version) mayTry(field *gotypes.Field) bool {
	const ofProject, ofDependencies = 2000, 100
	inDependency := field.InDependency()
	v.trials[inDependency]++
	if v.trials[inDependency] > ofProject || inDependency && v.trials[inDependency] > ofDependencies {
		v.untried = append(v.untried, field.Path.String())
		return false
	}
	return true
}

// caseWith returns a valid object that has the value in the field, or nil.
func (v *version) caseWith(field *gotypes.Field, value any) *sample.Case {
	if schema.KindOf(value)&field.Schema.Kinds() != 0 {
		return v.search.With(field.Path, value)
	}
	// The search tries no null, and no value of another type.
	found := v.search.Find(sample.Goal{Path: field.Path})
	if found == nil {
		return nil
	}
	object, _ := schema.With(found.Object, found.At, value).(map[string]any)
	if _, refusals := v.server.Write(object); len(refusals) > 0 {
		return nil
	}
	return &sample.Case{Object: object, At: found.At}
}

// noteIfUntried follows a search that found no object with some value. That says little where none has the field at all.
func (v *version) noteIfUntried(field *gotypes.Field) {
	if v.kind != nil && v.search.Find(sample.Goal{Path: field.Path}) == nil {
		v.untried = append(v.untried, field.Path.String())
	}
}

// readable returns a valid object like the found one, in which Go decodes all but the value at a path. It may be nil.
// The search knows only the schema, and fills a required duration with a word.
func (v *version) readable(object map[string]any, except manifest.Path) map[string]any {
	for visit := range v.server.Schema.Visits(object, nil) {
		own := v.kind.At(visit.At)
		if own == nil || slices.Equal(visit.At, except) || len(own.Samples()) == 0 || own.Decodes(visit.Value) {
			continue
		}
		if at := slices.IndexFunc(own.Samples(), visit.Schema.Accepts); at >= 0 {
			object, _ = schema.With(object, visit.At, own.Samples()[at]).(map[string]any)
		}
	}
	if _, refusals := v.server.Write(object); len(refusals) > 0 {
		return nil
	}
	return object
}

func spell(object map[string]any) json.RawMessage { return json.RawMessage(schema.Spell(object)) }
