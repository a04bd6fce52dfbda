package envtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/envtest/internal/admission"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// breach is a reason for which the original CRD refuses a sample.
type breach struct {
	admission.Violation
	// place is in the sample as the user wrote it, and path is the field that the broken constraint is on.
	place trail
	path  string
	// kept is set when the lowered CRD still has the constraint, and the server did not act on it.
	kept bool
	// line is that of the broken CEL rule, where it is known.
	line int
}

// explainAccepted works out why a server took an invalid sample. That is only a warning
// when the original refuses the sample, and reported losses account for the difference.
func (r *run) explainAccepted(ctx context.Context, s sample) ([]report.Finding, error) {
	accepted := "the invalid sample " + s.title + " was accepted"
	original := r.originalOf(s.crd)
	admitted, violations, err := original.admit(ctx, s.version, s.expected())
	if err != nil {
		return nil, err
	}
	if len(violations) == 0 {
		hint := "Nothing in the CRD refuses it, even before lowering. Add the constraint, or move the sample."
		if gaps := gapsBetween(s.expected(), admitted, sameStoredNumber); len(gaps) > 0 {
			hint = "A server prunes " + gaps[0].sent.String() + ", and does not refuse the object for it. " + hint
		}
		return []report.Finding{withHint(s.failure(ruleInvalidAccepted, accepted), hint)}, nil
	}
	_, stillThere, err := s.crd.admit(ctx, s.version, s.expected())
	if err != nil {
		return nil, err
	}
	var explained, silent, ignored []report.Finding
	for _, violation := range violations {
		b := locateBreach(violation, s, admitted, original.schema(s.version))
		b.kept = slices.Contains(stillThere, violation)
		finding := s.failureAt(b.place, ruleInvalidAccepted, "")
		finding.Path = b.path
		switch loss := r.lossBehind(b, s); {
		case loss != nil:
			finding.Message = fmt.Sprintf("%s because of the loss %s at %s: the original refuses it with %q", accepted, loss.Rule, cmp.Or(loss.Path, "."), b.Message)
			finding.Hint, finding.Impact = describeLoss(loss), loss.Impact
			explained = append(explained, asWarning(finding))
		case strings.HasSuffix(b.Message, `: "null"`) && original.APIVersion() != s.crd.APIVersion():
			finding.Message = fmt.Sprintf("%s: v1 drops a null that v1beta1 refuses with %q", accepted, b.Message)
			explained = append(explained, asWarning(finding))
		case b.kept:
			finding.Message = fmt.Sprintf("%s: this release does not enforce what newer ones refuse with %q", accepted, b.Message)
			ignored = append(ignored, finding)
		default:
			finding.Message = fmt.Sprintf("%s, and no reported loss accounts for it: the original refuses it with %q", accepted, b.Message)
			silent = append(silent, finding)
		}
	}
	switch {
	case len(silent) > 0:
		return silent, nil
	case len(explained) > 0:
		return explained[:1], nil
	}
	return ignored, nil
}

func describeLoss(loss *report.Finding) string {
	if loss.File == "" {
		return loss.Message
	}
	return fmt.Sprintf("%s:%d: %s", loss.File, loss.Line, loss.Message)
}

func locateBreach(violation admission.Violation, s sample, admitted, schema *manifest.Node) breach {
	b := breach{Violation: violation}
	b.place, _ = follow(s.body, violation.Field)
	place, absent := follow(admitted, violation.Field)
	path, schemas := place.field(schema)
	if absent != "" {
		path = append(path, manifest.Step{Name: absent})
	}
	if violation.CEL {
		// With a fieldPath, the rule lies above the place that it names.
		for depth, schema := range slices.Backward(schemas) {
			if rule := brokenRule(schema, violation.Message); rule != nil {
				path = path[:depth]
				_, b.line = rule.Position()
				break
			}
		}
	}
	b.path = path.String()
	return b
}

func brokenRule(schema *manifest.Node, message string) *manifest.Node {
	for _, rule := range schema.Get("x-kubernetes-validations").Items() {
		if text := strings.TrimSpace(cmp.Or(rule.Get("message").Text(), rule.Get("rule").Text())); strings.HasSuffix(message, text) {
			return rule
		}
	}
	return nil
}

// lossBehind returns the reported loss that best accounts for a breach, or nil.
func (r *run) lossBehind(b breach, s sample) *report.Finding {
	var best *report.Finding
	bestFit := 0
	for at, loss := range r.Losses {
		// A finding with an impact and no effect is about a constraint that the release does not enforce.
		applies := loss.Effect == report.Weakened || loss.Effect == "" && b.kept
		if !applies || loss.CRD != s.crd.Name() || loss.Version != "" && loss.Version != s.version {
			continue
		}
		fit := b.fit(loss)
		nearer := best != nil && fit == bestFit && distance(loss.Line, b.line) < distance(best.Line, b.line)
		if fit > bestFit || nearer {
			best, bestFit = &r.Losses[at], fit
		}
	}
	return best
}

// fit says how well a loss accounts for the breach; 0 is not at all.
func (b breach) fit(loss report.Finding) int {
	const exact = 1 << 16 // above the length of any path
	path := cmp.Or(loss.Path, ".")
	isCEL := strings.HasPrefix(loss.Rule, "cel")
	switch loss.Impact {
	case report.Validation:
		switch {
		case isCEL && !b.CEL:
		case path == b.path && isCEL == b.CEL:
			return exact + 1
		case path == b.path:
			return exact
		case covers(path, b.path) && (!isCEL || b.line == 0):
			return 2 + len(path)
		case covers(b.path, path) && !isCEL && strings.Contains(b.Message, "must validate"):
			// A junctor fails as a whole for what a branch says of a field below it.
			return 1
		}
	case report.Merge:
		// A list type is also what refuses duplicates.
		if !b.CEL && strings.HasPrefix(b.Message, "Duplicate value") && path+"[*]" == b.path {
			return exact + 2
		}
	case report.Defaulting:
		// The breach may lie in a default, or in what a constraint above it made of it.
		if covers(b.path, path) || covers(path, b.path) {
			return 1
		}
	default:
	}
	return 0
}

// covers reports whether the field lies at or below the other.
func covers(above, field string) bool {
	rest, ok := strings.CutPrefix(field, above)
	return above == "." || ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func distance(a, b int) int { return max(a-b, b-a) }
