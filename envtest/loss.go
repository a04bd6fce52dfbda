package envtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/suite"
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
	// rule is the broken CEL rule, where it is known.
	rule *manifest.Node
	// loss is the reported one that best accounts for the violation, or nil.
	loss *report.Finding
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
	if why := (suite.Refusal{Status: original.statusOf(s.version, admitted, refusals), Object: s.body}); s.expectedError != "" && !why.Says(s.expectedError) {
		return []report.Finding{withHint(s.failure(verifyrule.InvalidAccepted, accepted), "Even before lowering, it is not refused with its _err, but with: "+shorten(why.Message))}, nil
	}
	_, stillThere, err := s.definition.admit(s.version, s.expected())
	if err != nil {
		return nil, err
	}
	var explained, silent, ignored []report.Finding
	for _, v := range r.violations(s, s.body, admitted, refusals, stillThere, false) {
		finding := s.failureAt(v.place, verifyrule.InvalidAccepted, "")
		finding.Path = v.path
		switch loss := v.loss; {
		case loss != nil:
			finding.Message = fmt.Sprintf("%s because of the loss %s at %s: the original refuses it with %q", accepted, loss.Rule, cmp.Or(loss.Path, "."), v.Message())
			finding.Hint, finding.Impact, finding.Allowed = r.describeLoss(loss), loss.Impact, loss.Allowed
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

func (r *run) describeLoss(loss *report.Finding) string {
	if origin, isKnown := r.origin(loss.File, loss.Line); isKnown {
		return fmt.Sprintf("%s:%d: %s", origin.Source.File, origin.Source.Line, loss.Message)
	} else if loss.File == "" {
		return loss.Message
	}
	return fmt.Sprintf("%s:%d: %s", loss.File, loss.Line, loss.Message)
}

// violations locates the original's refusals of an object, and finds the loss behind each. With ofWords, a lost message is one too.
func (r *run) violations(s sample, sent, admitted *manifest.Node, refusals, stillThere []apiserver.Refusal, ofWords bool) (all []violation) {
	for _, refusal := range refusals {
		v := locateViolation(refusal, sent, admitted, r.originalOf(s.definition).Schema(s.version))
		v.kept = slices.ContainsFunc(stillThere, refusal.Same)
		v.loss = r.lossBehind(v, s, ofWords)
		all = append(all, v)
	}
	return all
}

// lossNear returns a reported loss of one of the impacts, at, above or below a place in an object; or nil.
func (r *run) lossNear(s sample, object *manifest.Node, place string, impacts ...report.Impact) *report.Finding {
	found, _ := crd.Follow(object, place)
	path, _ := found.Field(r.originalOf(s.definition).Schema(s.version))
	for at, loss := range r.Losses {
		isNear := crd.Covers(cmp.Or(loss.Path, "."), path.String()) || crd.Covers(path.String(), cmp.Or(loss.Path, "."))
		if isNear && slices.Contains(impacts, loss.Impact) && s.isAbout(loss) {
			return &r.Losses[at]
		}
	}
	return nil
}

func (s sample) isAbout(f report.Finding) bool {
	return f.CRD == s.definition.Name() && (f.Version == "" || f.Version == s.version)
}

func locateViolation(refusal apiserver.Refusal, sent, admitted, schema *manifest.Node) violation {
	v := violation{Refusal: refusal}
	v.place, _ = crd.Follow(sent, refusal.Place())
	place, absent := crd.Follow(admitted, refusal.Place())
	path, schemas := place.Field(schema)
	if absent != "" {
		path = append(path, manifest.Step{Name: absent})
	}
	if v.byRule() {
		// With a fieldPath, the rule lies above the place that it names.
		for depth, schema := range slices.Backward(schemas) {
			if rule := brokenRule(schema, refusal.Message()); rule != nil {
				path, v.rule = path[:depth], rule
				break
			}
		}
	}
	v.path = path.String()
	return v
}

func brokenRule(schema *manifest.Node, message string) *manifest.Node {
	for _, rule := range schema.Get(crd.XValidations).Items() {
		if text := strings.TrimSpace(cmp.Or(rule.Get("message").Text(), rule.Get("rule").Text())); message == text || strings.HasSuffix(message, "rule: "+text) {
			return rule
		}
	}
	return nil
}

// lossBehind returns the reported loss that best accounts for a violation, or nil.
func (r *run) lossBehind(v violation, s sample, ofWords bool) (best *report.Finding) {
	bestFit := 0
	for at, loss := range r.Losses {
		// A finding with an impact and no effect is about a constraint that the release does not enforce.
		applies := loss.Effect == report.Weakened || loss.Effect == "" && v.kept
		if fit := v.fit(loss); applies && s.isAbout(loss) && (ofWords || loss.Impact != report.Display) && fit > bestFit {
			best, bestFit = &r.Losses[at], fit
		}
	}
	return best
}

// isOtherRuleThan reports whether a loss is that of one rule, and not of the broken one.
func (v violation) isOtherRuleThan(loss report.Finding) bool {
	return v.rule != nil && loss.Effect != "" && loss.Line != 0 && !slices.ContainsFunc(append(slices.Clone(v.rule.Entries()), v.rule), func(key *manifest.Node) bool {
		file, line := key.Position()
		return line == 0 || file == loss.File && line == loss.Line
	})
}

// fit says how well a loss accounts for the violation; 0 is not at all.
func (v violation) fit(loss report.Finding) int {
	const exact = 1 << 16 // above the length of any path
	path := cmp.Or(loss.Path, ".")
	isCEL := strings.HasPrefix(loss.Rule, "cel")
	switch loss.Impact {
	case report.Validation, report.Display:
		switch {
		case isCEL && (!v.byRule() || v.isOtherRuleThan(loss)), loss.Impact == report.Display && !isCEL:
		case path == v.path && isCEL == v.byRule():
			return exact + 1
		case path == v.path:
			return exact
		case crd.Covers(path, v.path) && (!isCEL || v.rule == nil):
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
