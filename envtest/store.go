package envtest

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// outcome is what a server made of a sample.
type outcome struct {
	// stored is nil when the create was refused. With a refusal too, only the status was.
	stored   *manifest.Node
	refusal  *metav1.Status
	warnings []string
}

// store creates a sample. A create ignores the status where that is a subresource, so it is
// then written there, as a controller would.
func (r *run) store(ctx context.Context, s sample) (outcome, error) {
	reply, err := r.client.Create(ctx, s.collection(), s.body)
	result := outcome{refusal: reply.Refusal, warnings: reply.Warnings}
	if err != nil || reply.Refusal != nil {
		return result, err
	}
	if result.stored, err = reply.Object(); err != nil || !s.writesStatus() {
		return result, err
	}
	withStatus := result.stored.Clone().Set("status", s.body.Get("status").Clone())
	reply, err = r.client.Replace(ctx, s.pathOf(result.stored)+"/status", withStatus)
	if result.refusal = reply.Refusal; err == nil && reply.Refusal == nil {
		result.stored, err = reply.Object()
	}
	return result, err
}

// writesStatus is false for the empty status that generators leave in samples.
func (s sample) writesStatus() bool {
	status := s.body.Get("status")
	return s.definition.HasStatus(s.version) && !isBlank(status)
}

func isBlank(n *manifest.Node) bool {
	return n == nil || n.Is(manifest.Null) || n.Is(manifest.Map) && !slices.ContainsFunc(n.Children, func(child *manifest.Node) bool { return !isBlank(child) })
}

// expected returns the sample without a status that is never sent to be stored.
func (s sample) expected() *manifest.Node {
	expected := client.Fresh(s.body)
	if s.definition.HasStatus(s.version) && !s.writesStatus() {
		expected.Delete("status")
	}
	return expected
}

// trySample reports what is wrong with the server's answer, and returns what it stored.
func (r *run) trySample(ctx context.Context, s sample) (*manifest.Node, error) {
	var findings, asNew []report.Finding
	var err error
	if s.valid {
		if asNew, err = r.applySample(ctx, s, nil); err != nil {
			return nil, err
		}
	}
	result, err := r.store(ctx, s)
	switch {
	case err != nil:
		return nil, err
	case s.valid:
		// What is wrong with a plain create would only be said again.
		if findings, err = r.judgeValid(s, result); err == nil && !slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Rule != verifyrule.ServerWarning }) {
			if asNew == nil {
				asNew, err = r.applySample(ctx, s, result.stored)
			}
			findings = append(findings, asNew...)
		}
	case result.refusal == nil:
		findings, err = r.explainAccepted(s)
	case !isForContent(result.refusal):
		findings = sampleRefusals(s, verifyrule.InvalidAccepted, "the invalid sample "+s.title+" was refused, but not for being invalid", result.refusal)
	default:
		findings, err = r.judgeRefusal(s, result)
	}
	r.add(findings...)
	if !report.Failed(findings) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.held = append(r.held, r.asTest(s, false))
		if s.writesStatus() && result.stored != nil {
			r.held = append(r.held, r.asTest(s, true))
		}
	}
	return result.stored, err
}

// asTest returns the sample as a case: its create, or the write of its status.
func (r *run) asTest(s sample, ofStatus bool) test {
	c := &suite.Case{Suite: &suite.Suite{Source: s.body}, Name: s.title, Initial: s.body, ExpectedError: s.expectedError, Source: s.body}
	if ofStatus {
		c.Updated, c.ExpectedError, c.ExpectedStatusError = s.body, "", s.expectedError
		s.body = client.Fresh(s.body)
		s.body.Delete("status")
		c.Initial = s.body
	}
	return test{Case: c, sample: s, original: r.originalOf(s.definition), patched: r.originalOf(s.definition)}
}

// judgeRefusal notes why an invalid sample was refused, and holds that to its _err.
func (r *run) judgeRefusal(s sample, result outcome) ([]report.Finding, error) {
	note := report.Refusal{Sample: s.title, Message: result.refusal.Message}
	note.File, note.Line = s.body.Position()
	r.mu.Lock()
	r.result.Refusals = append(r.result.Refusals, note)
	r.mu.Unlock()
	if s.expectedError == "" {
		return r.doubtRefusal(s, result.refusal)
	}
	t := r.asTest(s, result.stored != nil)
	finding, err := r.judgeTest(t, answer{step: t.refusedAt(), sent: s.body, refusal: result.refusal})
	if finding == nil {
		return nil, err
	}
	return []report.Finding{*finding}, err
}

// doubtRefusal warns of an invalid sample that any CRD would refuse, such as one with a bad name.
func (r *run) doubtRefusal(s sample, refusal *metav1.Status) ([]report.Finding, error) {
	causes := sampleCauses(refusal)
	if len(causes) == 0 || slices.ContainsFunc(causes, func(c metav1.StatusCause) bool { return !strings.HasPrefix(c.Field, "metadata.") }) {
		return nil, nil
	}
	_, refusals, err := s.definition.admit(s.version, s.expected())
	if err != nil || slices.ContainsFunc(refusals, func(r apiserver.Refusal) bool { return r.Check != apiserver.MetadataCheck }) {
		return nil, err
	}
	findings := sampleRefusals(s, verifyrule.SampleSkipped, "the invalid sample "+s.title+" proves nothing, as only its metadata was refused", refusal)
	return []report.Finding{asWarning(findings[0])}, nil
}

func (r *run) judgeValid(s sample, result outcome) ([]report.Finding, error) {
	if result.stored == nil {
		return sampleRefusals(s, verifyrule.ValidRefused, "the valid sample "+s.title+" was refused", result.refusal), nil
	}
	findings := serverWarnings(s.failure("", ""), result.warnings)
	// A status that even the original does not take is the sample's flaw, and no create minds it.
	if result.refusal != nil {
		_, refusals, err := r.originalOf(s.definition).admit(s.version, s.expected())
		if err != nil {
			return nil, err
		}
		for _, finding := range sampleRefusals(s, verifyrule.ValidRefused, "the status of the valid sample "+s.title+" was refused", result.refusal) {
			if len(refusals) > 0 {
				finding = asWarning(finding)
			}
			findings = append(findings, finding)
		}
	}
	losses, err := r.lostFields(s, s.expected(), result.stored)
	for _, lost := range losses {
		finding := s.failureAt(lost.sent, verifyrule.Pruned, "the valid sample "+s.title+" was not stored whole: "+lost.sent.String()+" "+lost.fate("was pruned"))
		inStatus := s.writesStatus() && lost.sent[1].Key == "status"
		if inStatus && result.refusal != nil {
			continue
		}
		if !lost.originalKeeps {
			finding.Hint = "The CRD does not declare this field. Mend the sample, or add the field to the schema."
			if inStatus {
				finding = asWarning(finding)
			}
		}
		findings = append(findings, finding)
	}
	return findings, err
}

type lostField struct {
	gap
	originalKeeps bool
}

// lostFields lists the data that stored lacks. A null in a field that is not nullable, and an
// empty value in metadata, are no data: the original does not keep those either.
func (r *run) lostFields(s sample, sent, stored *manifest.Node) ([]lostField, error) {
	gaps := gapsBetween(sent, stored, sameStoredNumber)
	if len(gaps) == 0 {
		return nil, nil
	}
	admitted, _, err := r.originalOf(s.definition).admit(s.version, sent)
	if err != nil {
		return nil, err
	}
	var lost []lostField
	for _, gap := range gaps {
		value := gap.sent.End()
		keeps := gap.sent.In(admitted).Is(value.Kind)
		inMetadata := slices.ContainsFunc(gap.sent, func(n *manifest.Node) bool { return n.Key == "metadata" })
		isVoid := value.Is(manifest.Null) || inMetadata && isZero(value)
		if keeps || !isVoid {
			lost = append(lost, lostField{gap, keeps})
		}
	}
	return lost, nil
}

// originalOf returns the CRD before lowering, or the CRD itself where there was none.
func (r *run) originalOf(d *definition) *definition {
	if original := named(r.originals, d.Name()); original != nil {
		return original
	}
	return d
}
