package cases

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Judge knows how a set of CRDs was built, and so what a server's answers mean. Each function may be nil.
type Judge struct {
	// Release is that of the server.
	Release compat.Version
	// Losses are what the build reported.
	Losses []report.Finding
	// Lower does to a CRD what was done to the originals. Only a case with initialCRDPatches needs it.
	Lower func(*manifest.Object) *manifest.Object
	// Origin returns the Go field behind a line of a CRD, where there is one.
	Origin func(file string, line int) (gosource.Origin, bool)
	// Unpatched returns the CRDs as they were read.
	Unpatched func() []*CRD
}

// Initial returns the lowered CRD under which the case's initial object is stored.
func (j Judge) Initial(c Case) *CRD {
	if c.Spec.CRDPatches == nil {
		return c.CRD
	}
	return c.Patched.LoweredTo(j.Lower(c.Patched.Object))
}

// Findings returns what is wrong with a server's answer to a case. A failure that is excused is a warning.
func (j Judge) Findings(c Case, got Answer) ([]report.Finding, error) {
	what, detail := c.mismatch(got)
	switch {
	case c.Kind == Valid:
		return c.judgeValid(got)
	case c.Kind == Invalid && got.Refusal != nil && !got.IsForContent():
		return c.Refusals(finding.InvalidAccepted, "the invalid sample "+c.Title+" was refused, but not for being invalid", got.Refusal), nil
	case what == "" && c.Kind == Invalid && c.Spec.ExpectedError == "":
		return c.doubtRefusal(got)
	case what == "":
		return nil, nil
	}
	// A failure is excused only where the original CRD passes the case.
	ideal, err := c.OnLinkedServer(c.Patched, c.CRD.Original)
	unmet, _ := c.mismatch(ideal)
	var why explanation
	if err == nil && unmet == "" {
		why, err = j.explain(c, ideal, got)
	}
	if err != nil {
		return nil, err
	}
	if c.Kind == Invalid && got.Refusal == nil {
		return j.judgeAccepted(c, ideal, why), nil
	}
	if why.cause != "" {
		return []report.Finding{j.excused(c.Finding(finding.TestExcused, "is excused: "+what+", "+why.cause), why)}, nil
	}
	failure := c.Finding(finding.TestFailed, "failed: "+what)
	failure.Detail = detail
	if got.Refusal != nil {
		failure.Subject = got.Refusal.Message
	}
	if unmet == "" {
		failure.Hint = "The original CRD passes this case on the newest Kubernetes, and no reported loss accounts for the difference."
	}
	for _, object := range []*manifest.Node{c.Spec.Initial, c.Spec.Updated} {
		if c.Kind == Generated && object != nil {
			failure.Steps = append(failure.Steps, json.RawMessage(object.JSON()))
		}
	}
	return []report.Finding{failure}, nil
}

// Finding returns an error finding about the case.
func (c Case) Finding(rule, what string) report.Finding {
	f := report.Finding{
		Rule: rule, Severity: report.SeverityError, CRD: c.CRD.Name(), Version: c.Version, Path: c.Spec.Path,
		Test: c.Spec.Name, Message: fmt.Sprintf("%q %s", c.Spec.Name, what),
	}
	f.File, f.Line = c.Spec.Source.Position()
	return f
}

// refusedAt returns the step at which the case expects a refusal. For a sample, any will do.
func (c Case) refusedAt(got Answer) Step {
	switch {
	case c.Spec.Updated == nil:
		return got.Step
	case c.Spec.ExpectedError == "" && c.CRD.HasStatus(c.Version):
		return WritingStatus
	}
	return Updating
}

// mismatch says how an answer differs from what the case expects, with expected beside got. Both are "" where it does not.
func (c Case) mismatch(got Answer) (what, detail string) {
	expected := c.Spec.Expectation()
	expectsRefusal := expected != "" || c.Kind == Invalid
	beside := func(expected, got string) string { return "expected: " + expected + "\ngot:      " + Shorten(got) }
	switch {
	case got.Refusal != nil && (!expectsRefusal || got.Step != c.refusedAt(got)):
		return got.Step.String() + " was refused", beside("no error there", got.Refusal.Message)
	case got.Refusal == nil && expectsRefusal:
		return c.refusedAt(got).String() + " was accepted", beside(expected, "no error")
	case got.Refusal != nil:
		// A generated case proves a verdict. Its words are for the suite that it may be saved as.
		if c.Kind == Generated && got.IsForContent() || c.says(got, expected) {
			return "", ""
		}
		return got.Step.String() + " was refused in other words", beside(expected, got.Refusal.Message)
	case c.Spec.Expected != nil && len(differences(c.Spec.Expected, got.Stored)) > 0:
		return "the stored object is not the expected one", diffOf(content(c.Spec.Expected), content(got.Stored))
	case c.Spec.ExpectedFields != nil && !HasFields(got.Stored, c.Spec.ExpectedFields):
		expected := content(c.Spec.ExpectedFields)
		return "the stored object does not have the expected fields", diffOf(expected, partLike(got.Stored, expected))
	}
	return "", ""
}

// says reports whether a refusal has the expected text, in the words of any release.
func (c Case) says(got Answer, expected string) bool {
	if (suite.Refusal{Status: got.Refusal, Object: got.Sent}).Says(expected) {
		return true
	}
	defaulted, err := c.CRD.keeps(c.Version, got.Sent)
	return err == nil && (suite.Refusal{Status: got.Refusal, Object: defaulted}).Says(expected)
}

// HasFields reports whether a stored object has a case's expectedFields.
func HasFields(stored, expected *manifest.Node) bool {
	return len(differences(expected, partLike(stored, content(expected)))) == 0
}

// partLike returns a value without the fields that a model of it lacks. A list keeps all of its items.
func partLike(value, model *manifest.Node) *manifest.Node {
	part := value.Clone()
	switch {
	case value.Is(manifest.Map) && model.Is(manifest.Map):
		part = manifest.NewMap()
		for _, entry := range model.Children {
			if own := value.Get(entry.Key); own != nil {
				part.Set(entry.Key, partLike(own, entry))
			}
		}
	case value.Is(manifest.List) && model.Is(manifest.List):
		for at := range min(len(value.Children), len(model.Children)) {
			part.Children[at] = partLike(value.Children[at], model.Children[at])
		}
	}
	return part
}

func diffOf(expected, stored *manifest.Node) string {
	return excerpt.Lines(udiff.Unified("expected", "stored", asYAML(expected), asYAML(stored)), 40)
}

// content returns an object without the metadata that a server, or the runner, sets.
func content(object *manifest.Node) *manifest.Node {
	object = client.Fresh(object)
	for _, key := range []string{"name", "generateName", "namespace"} {
		object.Get("metadata").Delete(key)
	}
	if IsZero(object.Ensure("metadata")) {
		object.Delete("metadata")
	}
	return object
}

// differences returns each value that only one of two objects has.
func differences(expected, stored *manifest.Node) []Gap {
	expected, stored = content(expected), content(stored)
	return append(Gaps(expected, stored, SameStoredNumber), Gaps(stored, expected, SameFloat)...)
}

func asYAML(object *manifest.Node) string {
	text, _ := yaml.JSONToYAML(object.JSON()) // a node's JSON always converts
	return string(text)
}

func (c Case) judgeValid(got Answer) ([]report.Finding, error) {
	if got.Stored == nil {
		return c.Refusals(finding.ValidRefused, "the valid sample "+c.Title+" was refused", got.Refusal), nil
	}
	findings := ServerWarnings(c.Failure(nil, "", ""), got.Warnings)
	if got.Refusal != nil {
		ideal, err := c.OnLinkedServer(c.CRD.Original, nil)
		if err != nil {
			return nil, err
		}
		for _, f := range c.Refusals(finding.ValidRefused, "the status of the valid sample "+c.Title+" was refused", got.Refusal) {
			// A status that even the original does not take is the sample's flaw, and no create minds it.
			if ideal.Refusal != nil {
				f = Warning(f, "")
			}
			findings = append(findings, f)
		}
	}
	gaps, err := c.Lost(c.Sent(), got.Stored)
	for _, lost := range gaps {
		f := c.Failure(lost.Sent, finding.FieldPruned, "the valid sample "+c.Title+" was not stored whole: "+lost.Sent.String()+" "+lost.Fate("was pruned"))
		f.Subject = lost.Fate("was pruned")
		inStatus := got.Step == WritingStatus && lost.Sent[1].Key == "status"
		if !lost.IsDeclared {
			f.Hint = "The CRD does not declare this field. Mend the sample, or add the field to the schema."
		}
		if inStatus && !lost.IsDeclared {
			f = Warning(f, "")
		}
		if !inStatus || got.Refusal == nil {
			findings = append(findings, f)
		}
	}
	return findings, err
}

// doubtRefusal warns of an invalid sample that any CRD would refuse, such as one with a bad name.
func (c Case) doubtRefusal(got Answer) ([]report.Finding, error) {
	for _, cause := range causesOf(got.Refusal) {
		if !strings.HasPrefix(cause.Field, "metadata.") {
			return nil, nil
		}
	}
	linked, err := c.OnLinkedServer(c.CRD, nil)
	if err != nil || slices.ContainsFunc(linked.reasons, func(r apiserver.Refusal) bool { return r.Check != apiserver.MetadataCheck }) {
		return nil, err
	}
	findings := c.Refusals(finding.SampleSkipped, "the invalid sample "+c.Title+" proves nothing, as only its metadata was refused", got.Refusal)
	return []report.Finding{Warning(findings[0], "")}, nil
}

// judgeAccepted words the verdict on an invalid sample that the server took.
func (j Judge) judgeAccepted(c Case, ideal Answer, why explanation) (findings []report.Finding) {
	f := c.Failure(nil, finding.InvalidAccepted, "the invalid sample "+c.Title+" was accepted")
	switch {
	case ideal.Refusal == nil:
		f.Hint = "Nothing in the CRD refuses it, even before lowering. Add the constraint, or move the sample."
		if gaps := Gaps(c.Sent(), ideal.Stored, SameStoredNumber); len(gaps) > 0 {
			f.Hint = "A server prunes " + gaps[0].Sent.String() + ", and does not refuse the object for it. " + f.Hint
		}
		return []report.Finding{f}
	case len(why.violations) == 0:
		return []report.Finding{WithHint(f, "Even before lowering, it is not refused with its _err, but with: "+Shorten(ideal.Refusal.Message))}
	}
	for _, v := range why.violations {
		place, _ := crd.Follow(c.Body, v.Place())
		reason := ", and no reported loss accounts for it: the original refuses it with"
		if v.IsKept {
			reason = ": this release does not enforce what newer ones refuse with"
		}
		if why.cause != "" {
			reason = " " + why.cause + ": the original refuses it with"
		}
		own := c.Failure(place, f.Rule, fmt.Sprintf("%s%s %q", f.Message, reason, v.Message()))
		own.Path = v.Path.String()
		findings = append(findings, j.excused(own, why))
	}
	return findings
}
