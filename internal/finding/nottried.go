package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// NotTriedIn returns a CRD's one note on what a pass left undecided. The message is what, followed by the fields.
func NotTriedIn(root *manifest.Node, crd, what string, fields []string) report.Finding {
	const mostNamed = 5
	fields = slices.Compact(slices.Sorted(slices.Values(fields)))
	f := report.Finding{Rule: NotTried, Severity: report.SeverityInfo, CRD: crd, Message: what + " " + strings.Join(fields[:min(len(fields), mostNamed)], ", ")}
	if len(fields) > mostNamed {
		f.Message += fmt.Sprintf(" and %d more", len(fields)-mostNamed)
		f.Detail = strings.Join(fields, "\n")
	}
	f.File, f.Line = root.Position()
	return f
}
