package lint

import (
	"fmt"
	"time"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// laxDuration finds a duration that the server stores and Go cannot decode.
func (v *version) laxDuration(path manifest.Path, s *schema.Schema) {
	if s.Type != "string" || len(path) == 0 || path[0].Name == "status" {
		return
	}
	_, hasGoType := v.Origin(s.Source)
	if s.Format != "duration" || hasGoType {
		return
	}
	values := []any{"30d", "1d", "1w", "1 hour", "30"}
	for _, option := range s.Enum {
		values = append(values, option)
	}
	for _, value := range values {
		text, _ := value.(string)
		if _, err := time.ParseDuration(text); err == nil || !s.IsMetBy(value) {
			continue
		}
		found := v.search.With(path, value)
		if found == nil {
			continue
		}
		v.warnAt(path, s.Source, report.Finding{
			Rule: finding.LaxDuration, Message: fmt.Sprintf("the server stores %q, which Go cannot decode as a duration", text),
			Hint: "Take only Go's units.", Witness: spell(found.Object), Fixes: durationFixes(path, s),
		})
		return
	}
}

// durationFixes keep a pattern that the field has, and respell a default that Go could not decode.
func durationFixes(path manifest.Path, field *schema.Schema) []report.Fix {
	pattern := manifest.NewString(regular.GoDuration)
	fix := changingFix("Take only the durations that Go decodes", "A string that Go cannot decode as a duration is now refused, and so is one with very many digits or parts.",
		finding.SetKeyword(path, "pattern", pattern))
	if field.Pattern != "" {
		fix.Edits[0] = report.Edit{Op: report.Append, Path: path.String(), Keys: []string{"allOf"}, Value: manifest.NewMap().Set("pattern", pattern).JSON()}
	}
	written := field.Source.Get("default").Text()
	_, goErr := time.ParseDuration(written)
	if length, err := strfmt.ParseDuration(written); err == nil && goErr != nil {
		fix.Changes += fmt.Sprintf(" The default %s becomes %s.", written, length)
		fix.Edits = append(fix.Edits, finding.SetKeyword(path, "default", manifest.NewString(length.String())))
	}
	return []report.Fix{fix}
}
