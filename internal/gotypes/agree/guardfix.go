package agree

import (
	"fmt"
	"slices"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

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
