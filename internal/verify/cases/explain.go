package cases

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/verify/loss"
	"github.com/crdpatch/crdpatch/report"
)

// explanation says why a server's answer differs from the ideal one: that of the original CRD on the linked server.
type explanation struct {
	// cause starts with "because". It is "" where nothing that is known accounts for the difference.
	cause string
	loss  *report.Finding
	// violations has the one that the cause is about, or with no cause, those that lack one.
	violations []loss.Violation
}

func because(lost *report.Finding, violations ...loss.Violation) explanation {
	if lost == nil {
		return explanation{}
	}
	return explanation{fmt.Sprintf("because of the loss %s at %s", lost.Rule, cmp.Or(lost.Path, ".")), lost, violations}
}

// excused makes a warning of a failure that has a cause, and points it at the loss.
func (j Judge) excused(f report.Finding, why explanation) report.Finding {
	if why.cause != "" {
		f.Severity = report.SeverityWarning
	}
	if why.loss == nil {
		return f
	}
	f.Hint, f.Impact, f.Allowed = why.loss.Message, why.loss.Impact, why.loss.Allowed
	file, line := why.loss.File, why.loss.Line
	if j.Origin != nil {
		if origin, isKnown := j.Origin(file, line); isKnown {
			file, line = origin.Source.File, origin.Source.Line
		}
	}
	if file != "" {
		f.Hint = fmt.Sprintf("%s:%d: %s", file, line, f.Hint)
	}
	return f
}

// explain matches a failure, of a sample or of any other case, to a loss or to a trait of the release.
func (j Judge) explain(c Case, ideal, got Answer) (explanation, error) {
	lowered, err := c.OnLinkedServer(j.Initial(c), c.CRD)
	losses, traits := loss.Of(j.Losses, c.CRD.Original.Definition, c.Version), j.Release.Server()
	near := func(place crd.Place, impacts ...report.Impact) explanation {
		path, _ := place.Field(c.CRD.Original.Schema(c.Version))
		return because(losses.Near(path, impacts...))
	}
	isEarly := got.Refusal != nil && (ideal.Refusal == nil || got.Step < ideal.Step)
	testsRatcheting := c.Spec.CRDPatches != nil && got.Refusal != nil
	switch {
	case err != nil:
		return explanation{}, err
	case testsRatcheting && got.Step >= Updating && (!traits.Ratchets || got.Step == WritingStatus && !traits.RatchetsStatus):
		return explanation{cause: "because this release does not ratchet: it validates unchanged values too"}, nil
	case testsRatcheting && isEarly && lowered.Refusal != nil:
		// Ratcheting does not look inside the junctors that a rule may have become.
		place, _ := crd.Follow(lowered.Sent, lowered.reasons[0].Place())
		return near(place, report.Display, report.Validation), nil
	case isEarly:
		return explanation{}, nil
	case ideal.Refusal == nil:
		var why explanation
		for _, gap := range differences(ideal.Stored, got.Stored) {
			why = near(gap.Sent, report.Defaulting, report.Pruning)
			if why.loss == nil {
				break
			}
		}
		return why, nil
	}
	isReworded := got.Refusal != nil && got.Step == ideal.Step
	var explained []explanation
	var silent, kept []loss.Violation
	for _, v := range losses.Behind(ideal.judged, ideal.reasons, lowered.reasons, isReworded) {
		trait := func(cause string) explanation { return explanation{cause: cause, violations: []loss.Violation{v}} }
		switch {
		case v.Loss != nil:
			explained = append(explained, because(v.Loss, v))
		case !isReworded && strings.HasSuffix(v.Message(), `: "null"`) && c.CRD.Original.API() != c.CRD.API():
			explained = append(explained, trait("because v1 drops a null that v1beta1 refuses"))
		case !v.IsKept:
			silent = append(silent, v)
		case v.IsDuplicate() && ideal.Step != Creating && ideal.Step != Updating && !traits.ChecksStatusLists:
			explained = append(explained, trait("because this release does not look for duplicates in a write of the status"))
		default:
			kept = append(kept, v)
		}
	}
	switch {
	case len(explained) > 0 && (isReworded || len(silent) == 0):
		return explained[0], nil
	case len(silent) > 0:
		return explanation{violations: silent}, nil
	case isReworded && blamesSameFields(got.Refusal.Message, ideal.reasons):
		return explanation{cause: "because this release has words of its own for that constraint"}, nil
	}
	return explanation{violations: kept}, nil
}

// blamesSameFields reports whether a server names each field that the linked one does, which no CEL rule refuses.
func blamesSameFields(refusal string, reasons []apiserver.Refusal) bool {
	return !slices.ContainsFunc(reasons, func(reason apiserver.Refusal) bool {
		// Old releases leave out indexes.
		name, _, _ := strings.Cut(reason.Place()[strings.LastIndex(reason.Place(), ".")+1:], "[")
		return reason.Check == apiserver.RuleCheck || !strings.Contains(refusal, name)
	})
}
