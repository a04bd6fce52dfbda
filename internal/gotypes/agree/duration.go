package agree

import (
	"fmt"
	"math"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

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
