package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Options says what kind of output the patches are for.
type Options struct {
	// Helm allows `if`, and puts a stand-in word in the objects for each {{ }}: see Segments.
	Helm bool
	// Validate returns an error finding for each reason why no release would accept a CRD.
	// Without it, the patched CRDs are not checked.
	Validate func(crd *manifest.Object) []report.Finding
	// Check returns an error finding for each reason why some release would not. It goes with Validate.
	Check func(crd *manifest.Object) []report.Finding
	// Go has the packages behind the CRDs.
	Go []*gosource.Generated
}

// Run applies one output's patches to each of its variants, and remembers what they matched.
// Calls of Apply must not overlap.
type Run struct {
	patches []Patch
	options Options
	// needs holds what each patch must match.
	needs        []needs
	actions      actions
	conditionals map[*manifest.Object][]Conditional
}

// NewRun starts an output. The patches must have been prepared.
func NewRun(patches []Patch, options Options) *Run {
	return &Run{
		patches:      patches,
		options:      options,
		needs:        make([]needs, len(patches)),
		conditionals: map[*manifest.Object][]Conditional{},
	}
}

// Apply returns patched copies of the objects, for a manifest whose oldest Kubernetes is the
// one given; zero means no target. A CRD that a patch left invalid is an error finding.
func (r *Run) Apply(objects []*manifest.Object, oldest compat.Version) ([]*manifest.Object, []report.Finding, error) {
	result := r.pass(objects, oldest, false)
	if len(result.errs) > 0 {
		return nil, nil, errors.Join(result.errs...)
	}
	result.findings = append(result.findings, r.blame(result.subjects, oldest, func() []*subject {
		return r.pass(objects, oldest, true).subjects
	})...)
	for at := range result.findings {
		f := &result.findings[at]
		f.CRD, f.Message = r.actions.spell(f.CRD), r.actions.spell(f.Message)
	}
	patched := make([]*manifest.Object, len(result.subjects))
	for at, subject := range result.subjects {
		patched[at] = subject.Object
		r.conditionals[subject.Object] = subject.conditionals
	}
	return patched, result.findings, nil
}

// subject is an object on its way through the patches.
type subject struct {
	*manifest.Object
	// original is the object before any patch.
	original     *manifest.Object
	changed      bool
	dropped      bool
	conditionals []Conditional
	// history holds the object after each patch that changed it, when the pass keeps that.
	history []snapshot
}

func (s *subject) definition() crd.Definition { return crd.Of(s.Object) }

// pass is one trip of the objects through the patches.
type pass struct {
	subjects []*subject
	// byName has the subjects under their CRDNames. It is nil when those have changed.
	byName   map[string][]*subject
	findings []report.Finding
	errs     []error
}

// step is one patch at work in a pass.
type step struct {
	*Patch
	*pass
	run   *Run
	needs *needs
	// added holds the objects that the patch made of the current one.
	added []*subject
}

func (r *Run) pass(objects []*manifest.Object, oldest compat.Version, keepHistory bool) *pass {
	state := &pass{subjects: make([]*subject, len(objects))}
	_ = parallel.For(context.Background(), len(objects), func(at int) { // its only error is the context's
		state.subjects[at] = &subject{Object: objects[at].Clone(), original: objects[at]}
	})
	for at := range r.patches {
		patch := &r.patches[at]
		if patch.If != "" && !r.options.Helm {
			state.errs = append(state.errs, patch.ifWithoutHelm())
		}
		if patch.runsOn(oldest) {
			(&step{Patch: patch, pass: state, run: r, needs: &r.needs[at]}).applyToAll(keepHistory)
		}
	}
	return state
}

func (p *Patch) ifWithoutHelm() error {
	return hinted(manifest.ErrorAt(p.Source.Get("if"), `"if" needs an output with helm`),
		"Add helm: {} to the output, or move the patch to one that has it.")
}

func (s *step) applyToAll(keepHistory bool) {
	for _, current := range s.choose() {
		before, names := len(s.findings), CRDNames(current.Object)
		s.added = nil
		s.operation.apply(s, current)
		results := slices.DeleteFunc(append([]*subject{current}, s.added...), func(result *subject) bool { return result.dropped })
		for _, result := range results {
			// Each change is reported, so a new finding is the sign of one.
			if len(s.findings) > before && result.IsCRD() {
				result.changed = true
				if keepHistory {
					result.history = append(slices.Clip(result.history), snapshot{s.Patch, result.Clone()})
				}
			}
		}
		if current.dropped || len(s.added) > 0 || !slices.Equal(names, CRDNames(current.Object)) {
			at := slices.Index(s.subjects, current)
			s.subjects, s.byName = slices.Replace(s.subjects, at, at+1, results...), nil
		}
	}
}

// site is what a finding is about. Only a CRD has a version and a path.
type site struct {
	object        *manifest.Object
	version, path string
}

// did reports a change.
func (s *step) did(at site, format string, args ...any) {
	s.findings = append(s.findings, s.finding(report.SeverityInfo, at, fmt.Sprintf(format, args...)))
}

func (s *step) warn(at site, hint, format string, args ...any) {
	f := s.finding(report.SeverityWarning, at, fmt.Sprintf(format, args...))
	f.Hint = hint
	s.findings = append(s.findings, f)
}

func (p *Patch) finding(severity report.Severity, at site, message string) report.Finding {
	f := report.Finding{Rule: finding.Patch, Severity: severity, Effect: report.Requested, Message: message, Reason: p.Reason}
	f.File, f.Line = p.Source.Position()
	if at.object.IsCRD() {
		f.CRD, f.Version, f.Path = at.object.Name(), at.version, cmp.Or(at.path, ".")
	} else {
		f.Subject = kindAndName(at.object)
		f.Message = f.Subject + ": " + message
	}
	return f
}

// fail records an error in the config that only the input shows.
func (s *step) fail(at *manifest.Node, hint, format string, args ...any) {
	s.errs = append(s.errs, hinted(manifest.ErrorAt(at, "%s", s.run.actions.spell(fmt.Sprintf(format, args...))), hint))
}

func hinted(err *report.InputError, hint string) error {
	err.Hint = hint
	return err
}

func (s *step) drop(target *subject) {
	target.dropped = true
	s.did(site{object: target.Object}, "left out")
}
