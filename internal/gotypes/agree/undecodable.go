package agree

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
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
	if !ok || v.Only != nil {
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

// guardFixes returns the exact guard of a field and, for a duration, a narrower one that takes no CEL.
func guardFixes(field *gotypes.Field) (fixes []report.Fix) {
	if field.InDependency() {
		return nil
	}
	// controller-gen takes a bound or a pattern on a field of an imported type only beside a marker that gives the type.
	var typed []report.Edit
	for _, keyword := range []string{"type", crd.XIntOrString} {
		if own := field.Schema.Source.Get(keyword); own != nil && field.Type.IsDependency {
			typed = append(typed, finding.SetKeyword(field.Path, keyword, own))
		}
	}
	if guard := field.Guard(); !guard.IsZero() && (guard.Pattern == "" || guard.Rule != "") {
		exact := report.Fix{Title: "Refuse what Go cannot decode", Changes: "Values that the Go type cannot decode are now refused.", Edits: slices.Clone(typed)}
		if field.Type.Form == gotypes.IntOrString {
			// controller-gen has no bound for an int-or-string.
			guard, exact.Edits = gotypes.Guard{Rule: "type(self) == string || (self >= -2147483648 && self <= 2147483647)", Message: "must fit the Go type int32"}, nil
		}
		for _, keyword := range guard.Keywords {
			if keyword.Value == nil {
				exact.Edits = append(exact.Edits, finding.RemoveKeyword(field.Path, keyword.Name))
			} else {
				exact.Edits = append(exact.Edits, finding.SetKeyword(field.Path, keyword.Name, keyword.Value))
			}
		}
		if guard.Rule != "" {
			exact.Edits = append(exact.Edits, finding.AddRule(field.Path, guard.Rule, guard.Message))
		}
		// Only the rule stops an overflow.
		if field.Type.Form != gotypes.Duration || guard.Rule != "" {
			fixes = append(fixes, withGoDefault(exact, field))
		}
	}
	if field.Type.Form == gotypes.Duration && field.Schema.Type == "string" {
		fixes = append(fixes, durationFix(field, typed))
	}
	return fixes
}

func durationFix(field *gotypes.Field, typed []report.Edit) report.Fix {
	fix := report.Fix{
		Title:   "Take only Go's units, and too few digits to overflow",
		Changes: "What Go cannot decode as a duration is now refused, and so are over 5 digits of hours, 7 of another unit, and 6 parts.",
		Edits:   append(typed, finding.SetKeyword(field.Path, "pattern", manifest.NewString(regular.GoDuration))),
	}
	if field.Schema.Pattern != "" {
		branch := manifest.NewMap().Set("pattern", manifest.NewString(regular.GoDuration))
		fix.Edits = []report.Edit{{Op: report.Append, Path: field.Path.String(), Keys: []string{"allOf"}, Value: branch.JSON()}}
	}
	return withGoDefault(fix, field)
}

// withGoDefault respells a duration's default that Go cannot decode, since the fix would refuse it.
func withGoDefault(fix report.Fix, field *gotypes.Field) report.Fix {
	written := field.Schema.Source.Get("default").Text()
	if length, err := strfmt.ParseDuration(written); err == nil && field.Type.Form == gotypes.Duration && !field.Type.Decodes(written) {
		fix.Changes += fmt.Sprintf(" The default %s becomes %s.", written, length)
		fix.Edits = append(fix.Edits, finding.SetKeyword(field.Path, "default", manifest.NewString(length.String())))
	}
	return fix
}

func hasDurationFormat(root *manifest.Node) (found bool) {
	manifest.Walk(root, func(f *manifest.Field) bool {
		found = found || f.Schema.Get("format").Text() == "duration"
		return !found
	})
	return found
}

// findLaxDurations takes each format: duration outside status for a metav1.Duration, where the Go types are unknown.
func (v *version) findLaxDurations() {
	for path, own := range v.server.Schema.Paths() {
		field := &gotypes.Field{Path: path, Schema: own, Type: gotypes.AssumedDuration()}
		if own.Type != "string" || own.Format != "duration" || field.InStatus() || !v.within.Covers(path) || hasOwnUnits(own) {
			continue
		}
		if witness, value := v.witness(field, field.Undecodable()); witness != nil {
			f := report.Finding{Message: fmt.Sprintf("the server stores %q, which Go cannot decode as a duration", value), Hint: stopsWatch, Witness: spell(witness)}
			key := groupKey{rule: finding.LaxDuration, severity: report.SeverityWarning, of: path.String()}
			v.add(key, field, f, []report.Fix{durationFix(field, nil)})
		}
	}
}

// hasOwnUnits reports whether a pattern allows days, weeks or years on purpose, as it does for a Go type with its own parser.
func hasOwnUnits(own *schema.Schema) bool {
	takes := func(unit string) bool {
		_, outcome := regular.Find(regular.Query{Match: []string{own.Pattern, `[0-9]` + unit}, MaxLength: math.MaxInt32})
		return outcome == regular.Found
	}
	return own.Pattern != "" && takes("[dwy]") && !takes("q")
}
