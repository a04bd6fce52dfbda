package envtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// violation is a reason for which the original CRD refuses a sample.
type violation struct {
	apiserver.Refusal
	// place is in the sample as the user wrote it, and path is the field that the broken constraint is on.
	place crd.Place
	path  string
	// kept is set when the lowered CRD still has the constraint, and the server did not act on it.
	kept bool
	// line is that of the broken CEL rule, where it is known.
	line int
}

func (v violation) byRule() bool { return v.Check == apiserver.RuleCheck }

// explainAccepted works out why a server took an invalid sample. That is only a warning
// when the original refuses the sample, and reported losses account for the difference.
func (r *run) explainAccepted(s sample) ([]report.Finding, error) {
	accepted := "the invalid sample " + s.title + " was accepted"
	original := r.originalOf(s.definition)
	admitted, refusals, err := original.admit(s.version, s.expected())
	if err != nil {
		return nil, err
	}
	if len(refusals) == 0 {
		hint := "Nothing in the CRD refuses it, even before lowering. Add the constraint, or move the sample."
		if gaps := gapsBetween(s.expected(), admitted, sameStoredNumber); len(gaps) > 0 {
			hint = "A server prunes " + gaps[0].sent.String() + ", and does not refuse the object for it. " + hint
		}
		return []report.Finding{withHint(s.failure(verifyrule.InvalidAccepted, accepted), hint)}, nil
	}
	_, stillThere, err := s.definition.admit(s.version, s.expected())
	if err != nil {
		return nil, err
	}
	var explained, silent, ignored []report.Finding
	for _, refusal := range refusals {
		v := locateViolation(refusal, s, admitted, original.Schema(s.version))
		v.kept = slices.ContainsFunc(stillThere, refusal.Same)
		finding := s.failureAt(v.place, verifyrule.InvalidAccepted, "")
		finding.Path = v.path
		switch loss := r.lossBehind(v, s); {
		case loss != nil:
			finding.Message = fmt.Sprintf("%s because of the loss %s at %s: the original refuses it with %q", accepted, loss.Rule, cmp.Or(loss.Path, "."), v.Message())
			finding.Hint, finding.Impact = describeLoss(loss), loss.Impact
			explained = append(explained, asWarning(finding))
		case strings.HasSuffix(v.Message(), `: "null"`) && original.APIVersion() != s.definition.APIVersion():
			finding.Message = fmt.Sprintf("%s: v1 drops a null that v1beta1 refuses with %q", accepted, v.Message())
			explained = append(explained, asWarning(finding))
		case v.kept:
			finding.Message = fmt.Sprintf("%s: this release does not enforce what newer ones refuse with %q", accepted, v.Message())
			ignored = append(ignored, finding)
		default:
			finding.Message = fmt.Sprintf("%s, and no reported loss accounts for it: the original refuses it with %q", accepted, v.Message())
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

func locateViolation(refusal apiserver.Refusal, s sample, admitted, schema *manifest.Node) violation {
	v := violation{Refusal: refusal}
	v.place, _ = crd.Follow(s.body, refusal.Place())
	place, absent := crd.Follow(admitted, refusal.Place())
	path, schemas := place.Field(schema)
	if absent != "" {
		path = append(path, manifest.Step{Name: absent})
	}
	if v.byRule() {
		// With a fieldPath, the rule lies above the place that it names.
		for depth, schema := range slices.Backward(schemas) {
			if rule := brokenRule(schema, refusal.Message()); rule != nil {
				path = path[:depth]
				_, v.line = rule.Position()
				break
			}
		}
	}
	v.path = path.String()
	return v
}

func brokenRule(schema *manifest.Node, message string) *manifest.Node {
	for _, rule := range schema.Get(crd.XValidations).Items() {
		if text := strings.TrimSpace(cmp.Or(rule.Get("message").Text(), rule.Get("rule").Text())); strings.HasSuffix(message, text) {
			return rule
		}
	}
	return nil
}

// lossBehind returns the reported loss that best accounts for a violation, or nil.
func (r *run) lossBehind(v violation, s sample) *report.Finding {
	var best *report.Finding
	bestFit := 0
	for at, loss := range r.Losses {
		// A finding with an impact and no effect is about a constraint that the release does not enforce.
		applies := loss.Effect == report.Weakened || loss.Effect == "" && v.kept
		if !applies || loss.CRD != s.definition.Name() || loss.Version != "" && loss.Version != s.version {
			continue
		}
		fit := v.fit(loss)
		nearer := best != nil && fit == bestFit && distance(loss.Line, v.line) < distance(best.Line, v.line)
		if fit > bestFit || nearer {
			best, bestFit = &r.Losses[at], fit
		}
	}
	return best
}

// fit says how well a loss accounts for the violation; 0 is not at all.
func (v violation) fit(loss report.Finding) int {
	const exact = 1 << 16 // above the length of any path
	path := cmp.Or(loss.Path, ".")
	isCEL := strings.HasPrefix(loss.Rule, "cel")
	switch loss.Impact {
	case report.Validation:
		switch {
		case isCEL && !v.byRule():
		case path == v.path && isCEL == v.byRule():
			return exact + 1
		case path == v.path:
			return exact
		case crd.Covers(path, v.path) && (!isCEL || v.line == 0):
			return 2 + len(path)
		case crd.Covers(v.path, path) && !isCEL && strings.Contains(v.Message(), "must validate"):
			// A junctor fails as a whole for what a branch says of a field below it.
			return 1
		}
	case report.Merge:
		// A list type is also what refuses duplicates.
		if !v.byRule() && strings.HasPrefix(v.Message(), "Duplicate value") && path+"[*]" == v.path {
			return exact + 2
		}
	case report.Defaulting:
		// The violation may lie in a default, or in what a constraint above it made of it.
		if crd.Covers(v.path, path) || crd.Covers(path, v.path) {
			return 1
		}
	default:
	}
	return 0
}

func distance(a, b int) int { return max(a-b, b-a) }
