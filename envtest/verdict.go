package envtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// finding returns a finding about the case. One that is excused is a warning.
func (t test) finding(rule, what string) report.Finding {
	finding := report.Finding{
		Rule: rule, Severity: report.SeverityError, CRD: t.definition.Name(), Version: t.version, Path: t.Path,
		Test: t.Name, Message: fmt.Sprintf("%q %s", t.Name, what),
	}
	if finding.File, finding.Line = t.Source.Position(); rule == verifyrule.TestExcused {
		return asWarning(finding)
	}
	return finding
}

// refusedAt returns the step at which the case expects a refusal.
func (t test) refusedAt() step {
	switch {
	case t.Updated == nil:
		return creating
	case t.ExpectedError == "" && t.definition.HasStatus(t.version):
		return writingStatus
	}
	return updating
}

// mismatch says how an answer differs from what the case expects, with expected beside got. Both are "" where it does not.
func (t test) mismatch(got answer) (what, detail string) {
	expected := t.Expectation()
	beside := func(expected, got string) string { return "expected: " + expected + "\ngot:      " + shorten(got) }
	switch {
	case got.refusal != nil && (expected == "" || got.step != t.refusedAt()):
		return got.step.String() + " was refused", beside("no error there", got.refusal.Message)
	case got.refusal == nil && expected != "":
		return t.refusedAt().String() + " was accepted", beside(expected, "no error")
	case got.refusal != nil:
		// A generated case proves a verdict. Its words are for the suite that it may be saved as.
		if t.IsGenerated() && isForContent(got.refusal) || (suite.Refusal{Status: got.refusal, Object: got.sent}).Says(expected) {
			return "", ""
		}
		return got.step.String() + " was refused in other words", beside(expected, got.refusal.Message)
	case t.Expected == nil || len(differences(t.Expected, got.stored)) == 0:
		return "", ""
	}
	diff := udiff.Unified("expected", "stored", asYAML(content(t.Expected)), asYAML(content(got.stored)))
	return "the stored object is not the expected one", excerpt.Lines(diff, 40)
}

func isForContent(refusal *metav1.Status) bool {
	return refusal.Code == http.StatusUnprocessableEntity || refusal.Code == http.StatusBadRequest
}

// content returns an object without the metadata that a server, or the runner, sets.
func content(object *manifest.Node) *manifest.Node {
	object = client.Fresh(object)
	for _, key := range []string{"name", "generateName", "namespace"} {
		object.Get("metadata").Delete(key)
	}
	if metadata := object.Get("metadata"); metadata != nil && isZero(metadata) {
		object.Delete("metadata")
	}
	return object
}

// differences returns each value that only one of two objects has.
func differences(expected, stored *manifest.Node) []gap {
	expected, stored = content(expected), content(stored)
	return append(gapsBetween(expected, stored, sameStoredNumber), gapsBetween(stored, expected, sameFloat)...)
}

func asYAML(object *manifest.Node) string {
	text, _ := yaml.JSONToYAML(object.JSON()) // a node's JSON always converts
	return string(text)
}

// judgeTest returns nil for a pass. A case is excused only where the original CRD, on the linked server, passes it.
func (r *run) judgeTest(t test, got answer) (*report.Finding, error) {
	what, detail := t.mismatch(got)
	if what == "" {
		return nil, nil
	}
	failure := t.finding(verifyrule.TestFailed, "failed: "+what)
	if failure.Detail = detail; t.IsGenerated() {
		failure.Steps = stepsOf(t.Initial, t.Updated)
	}
	ideal, err := t.onLinkedServer(t.patched, t.original)
	if unmet, _ := t.mismatch(ideal); err != nil || unmet != "" {
		return &failure, err
	}
	cause, loss, err := r.excuse(t, ideal, got)
	if cause == "" {
		failure.Hint = "The original CRD passes this case on the newest Kubernetes, and no reported loss accounts for the difference."
		return &failure, err
	}
	excused := t.finding(verifyrule.TestExcused, "is excused: "+what+", "+cause)
	if loss != nil {
		excused.Hint, excused.Impact, excused.Allowed = r.describeLoss(loss), loss.Impact, loss.Allowed
	}
	return &excused, err
}

func stepsOf(objects ...*manifest.Node) (steps []json.RawMessage) {
	for _, object := range objects {
		if object != nil {
			steps = append(steps, object.JSON())
		}
	}
	return steps
}

// excuse returns why a server's answer differs from the ideal one, or "" where nothing that is known accounts for it.
func (r *run) excuse(t test, ideal, got answer) (cause string, loss *report.Finding, err error) {
	because := func(loss *report.Finding) (string, *report.Finding, error) {
		if loss == nil {
			return "", nil, nil
		}
		return fmt.Sprintf("because of the loss %s at %s", loss.Rule, cmp.Or(loss.Path, ".")), loss, nil
	}
	lowered, err := t.onLinkedServer(definitions([]*manifest.Object{r.lower(t.patched.Object)})[0], t.definition)
	isEarly := got.refusal != nil && (ideal.refusal == nil || got.step < ideal.step)
	switch traits := r.server.minor.Server(); {
	case err != nil:
		return "", nil, err
	case t.CRDPatches != nil && got.refusal != nil && got.step >= updating && (!traits.Ratchets || got.step == writingStatus && !traits.RatchetsStatus):
		return "because this release does not ratchet: it validates unchanged values too", nil, nil
	case isEarly && t.CRDPatches != nil && lowered.refusal != nil:
		// Ratcheting does not look inside the junctors that a rule may have become.
		return because(r.lossNear(t.sample, lowered.sent, lowered.reasons[0].Place(), report.Display, report.Validation))
	case isEarly:
		return "", nil, nil
	case ideal.refusal == nil:
		for _, gap := range differences(ideal.stored, got.stored) {
			if loss = r.lossNear(t.sample, gap.sent[0], gap.sent.String(), report.Defaulting, report.Pruning); loss == nil {
				break
			}
		}
		return because(loss)
	}
	isDuplicate := func(r apiserver.Refusal) bool {
		return r.Type == field.ErrorTypeDuplicate && r.Check != apiserver.RuleCheck
	}
	isUnchecked := ideal.step != creating && ideal.step != updating && !r.server.minor.Server().ChecksStatusLists && slices.ContainsFunc(ideal.reasons, isDuplicate)
	isReworded := got.refusal != nil && got.step == ideal.step
	violations := r.violations(t.sample, ideal.sent, ideal.stored, ideal.reasons, lowered.reasons, isReworded)
	explained, unexplained := partition(violations, func(v violation) bool { return v.loss != nil })
	isKept := !slices.ContainsFunc(unexplained, func(v violation) bool { return !v.kept })
	switch {
	case len(explained) > 0 && (isReworded || isKept):
		return because(explained[0].loss)
	case isUnchecked && isKept:
		return "because this release does not look for duplicates in a write of the status", nil, nil
	case isReworded && isKept && blamesSameFields(got.refusal, ideal.reasons):
		return "because this release has words of its own for that constraint", nil, nil
	}
	return "", nil, nil
}

// blamesSameFields reports whether a server names each field that the linked one does, which no CEL rule refuses.
func blamesSameFields(refusal *metav1.Status, reasons []apiserver.Refusal) bool {
	return !slices.ContainsFunc(reasons, func(reason apiserver.Refusal) bool {
		// Old releases leave out indexes.
		name := reason.Place()[strings.LastIndex(reason.Place(), ".")+1:]
		name, _, _ = strings.Cut(name, "[")
		return reason.Check == apiserver.RuleCheck || !strings.Contains(refusal.Message, name)
	})
}
