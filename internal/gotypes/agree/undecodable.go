package agree

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/report"
)

const stopsWatch = "One such object stops a controller's whole watch."

func (v *version) findUndecodable(field *gotypes.Field) {
	values := field.Undecodable()
	if len(values) == 0 {
		values = v.completedBadPart(field)
	}
	if len(values) == 0 {
		v.findList(field)
		return
	}
	key := keyOf(finding.GoUndecodable, field.Type.Name, field)
	if key.severity == report.SeverityInfo {
		key.cause = "value"
	} else if isPastInt32(field.Type, values[0]) {
		key.cause, key.of = "int32", nil
	}
	// One witness does for a group, unless something above this field could rule its value out.
	if g := v.groupOf(key, field); g != nil && !field.IsWatched() {
		if g.finding.Releases != nil && v.newest().Schema.At(field.Path).Accepts(values[0]) {
			g.finding.SetReleases(nil)
		}
		v.add(key, field, report.Finding{}, guardFixes(field))
		return
	}
	witness, value := v.witness(field, values)
	if witness == nil {
		return
	}
	f := report.Finding{
		Message: fmt.Sprintf("the server stores %s, which Go cannot decode as %s", schema.Spell(value), field.Type.Name),
		Hint:    stopsWatch, Witness: spell(witness),
	}
	if field.Guard().IsZero() {
		f.Hint += " Give the field the schema of its Go type, or the Go field a type that holds any JSON."
	} else {
		f.Hint += " The patch `decodable: .` makes the server refuse them, in every field."
	}
	if unchecked := v.lacking(compat.NumberFormat); schema.KindOf(value)&schema.Number != 0 && len(unchecked) < len(v.Releases) && !v.newest().Schema.At(field.Path).Accepts(value) {
		f.Hint = fmt.Sprintf("No release before %s checks a number's format. %s", compat.NumberFormat.Since(), f.Hint)
		f.SetReleases(unchecked)
	}
	v.add(key, field, f, guardFixes(field))
}

// findList makes one note of the strings that take a list. That is the server's fault, and each time in each CRD has it.
func (v *version) findList(field *gotypes.Field) {
	list, ok := field.StrayList()
	// Where a rule reads a field of format: byte, build spells the format as a pattern, and then no list gets in.
	if !ok || v.Only != nil || field.Type.Form == gotypes.Bytes && (len(field.Schema.Rules) > 0 || field.IsWatched()) {
		return
	}
	key := groupKey{rule: finding.GoUndecodable, severity: report.SeverityInfo, cause: "list"}
	if field.InDependency() {
		key.cause, key.inDependency = "value", true
	}
	if v.groupOf(key, field) != nil && !field.IsWatched() {
		v.add(key, field, report.Finding{}, nil)
	} else if witness, _ := v.witness(field, []any{list}); witness != nil {
		v.add(key, field, report.Finding{
			Message: "the server stores a list for a string with a format, which Go cannot decode as " + field.Type.Name,
			Hint:    "The patch `decodable: .` makes the server refuse it.", Witness: spell(witness),
		}, nil)
	}
}

// isPastInt32 is true of what nearly each CRD has: a value beyond the range of Kubernetes' usual integer.
func isPastInt32(of *gotypes.Type, value any) bool {
	if of.Form != gotypes.Integer && of.Form != gotypes.IntOrString || schema.KindOf(value)&of.Kinds() != schema.Integer {
		return false
	}
	least, _ := of.Range()
	return least == math.MinInt32
}

// completedBadPart gives a bad entry of an unchecked object the fields that the schema requires beside it.
func (v *version) completedBadPart(field *gotypes.Field) []any {
	if field.Type == nil {
		return nil
	}
	part, ok := field.BadPart()
	entry, isObject := part.(map[string]any)
	if !ok || !isObject {
		return nil
	}
	found := v.search.Find(sample.Goal{Path: field.Path})
	if found == nil {
		return nil
	}
	plain, _ := schema.ValueAt(found.Object, found.At)
	others, _ := plain.(map[string]any)
	maps.Insert(entry, maps.All(others))
	return slices.DeleteFunc([]any{entry}, field.Type.Decodes)
}

// witness returns a valid object that has one of the values in the field, and that value.
func (v *version) witness(field *gotypes.Field, values []any) (object map[string]any, value any) {
	const mostValues = 4
	for _, value := range values[:min(len(values), mostValues)] {
		if !v.mayTry(field) {
			break
		}
		found := v.caseWith(field, value)
		if found == nil {
			v.noteIfUntried(field)
			continue
		}
		if readable := v.readable(found.Object, found.At); readable != nil {
			return readable, value
		}
		return found.Object, value
	}
	return nil, nil
}
