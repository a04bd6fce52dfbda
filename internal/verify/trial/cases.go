package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// shareSamples gives each CRD the samples that it serves, counts them, and returns their objects.
func (t *Trial) shareSamples(all []installed, r *results) (objects []cases.Object) {
	counts := &r.counts.Samples
	for at, object := range slices.Concat(t.Valid, t.Invalid) {
		kind, count := cases.Invalid, &counts.Invalid
		if at < len(t.Valid) {
			kind, count = cases.Valid, &counts.Valid
		}
		owner := slices.IndexFunc(all, func(d installed) bool { return d.Defines(object) })
		if owner < 0 {
			counts.Skipped++
			continue
		}
		c := cases.OfSample(all[owner].CRD, object, kind)
		if c.CRD.Serves(c.Version) {
			*count++
			all[owner].samples, objects = append(all[owner].samples, c), append(objects, c.Object)
			continue
		}
		counts.Skipped++
		cause := fmt.Sprintf("the CRD does not serve %s; it serves %s", c.Version, cmp.Or(strings.Join(c.CRD.Served(), ", "), "no version"))
		switch {
		case t.IsElsewhere != nil && t.IsElsewhere(object):
		case kind == cases.Valid:
			r.add(c.Failure(nil, finding.ValidRefused, "the valid sample "+c.Title+" cannot be created: "+cause))
		default:
			r.add(cases.Warning(c.Failure(nil, finding.SampleSkipped, "the invalid sample "+c.Title+" proves nothing: "+cause), ""))
		}
	}
	return objects
}

func trySamples(ctx context.Context, t *Trial, s *session, d installed) error {
	if d.HasWebhook() && s.webhook == nil {
		s.results.add(cases.Warning(d.Failure("spec.conversion", finding.ConversionOff,
			"the CRD was installed as built, but no conversion webhook runs here: samples are tried with conversion off"),
			"Give --webhook-command to test the conversions."))
	}
	return t.playAll(ctx, s, d.samples)
}

// tryCases runs the suites' cases for one CRD, and the generated ones.
func tryCases(ctx context.Context, t *Trial, s *session, d installed) error {
	specs := slices.DeleteFunc(slices.Clone(t.Cases), func(c *suite.Case) bool { return !d.Defines(c.Object()) })
	for _, version := range d.Original.Served() {
		if !t.Generate || !d.Serves(version) {
			continue
		}
		generated, untried, err := t.Generator.Suite(d.CRD, version)
		if err != nil {
			return err
		}
		s.results.add(untried...)
		own := generated.Cases
		// Coverage is counted for each version.
		if t.Count == nil {
			own = withoutRepeats(d.CRD, version, own, specs)
		}
		specs = append(specs, own...)
		t.Progress.expect(len(own))
	}
	var all []cases.Case
	var objects []cases.Object
	for _, spec := range specs {
		c, err := cases.New(d.CRD, spec)
		if err != nil {
			return err
		}
		if slices.Contains(d.VersionNames(), c.Version) {
			all, objects = append(all, c), append(objects, c.Object)
		} else {
			t.record(s.results, c, []report.Finding{cases.Warning(c.Finding(finding.TestExcused, "was not run: lowering removed the version "+c.Version), "")}, 0)
		}
	}
	if err := s.prepare(ctx, objects); err != nil {
		return err
	}
	return t.playAll(ctx, s, all)
}

// withoutRepeats leaves out the generated cases for fields that an earlier version has too, where a server cannot
// tell the two versions apart. The cases for the whole object still show that this one is served as it should be.
func withoutRepeats(d *cases.CRD, version string, own, earlier []*suite.Case) []*suite.Case {
	isTwin := map[string]bool{}
	for _, other := range d.Served() {
		isAlike := func(d *cases.CRD) bool {
			return schema.WithoutDescriptions(d.Schema(other)).Equal(schema.WithoutDescriptions(d.Schema(version))) &&
				d.Setting(other, "subresources").Equal(d.Setting(version, "subresources"))
		}
		isTwin[other] = other != version && isAlike(d) && isAlike(d.Original)
	}
	isRepeated := map[string]bool{}
	for _, c := range earlier {
		if c.IsGenerated() && isTwin[c.Version()] && c.Path != (manifest.Path{}).String() {
			isRepeated[c.Name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(own), func(c *suite.Case) bool { return isRepeated[c.Name] })
}

// RunCase runs a case on one of the CRDs that Install has left on the server, and puts that back as it was.
func (s *Server) RunCase(ctx context.Context, judge cases.Judge, d *cases.CRD, c *suite.Case) ([]report.Finding, error) {
	own := s.newSession()
	own.note(d, false)
	judge.Release = s.Minor
	if err := tryCases(ctx, &Trial{Judge: judge, Cases: []*suite.Case{c}}, own, installed{CRD: d}); err != nil {
		return nil, err
	}
	return own.results.findings, own.arrange(ctx, d, own.asBuilt(d))
}

// playAll plays the cases of one CRD, side by side where they can be.
func (t *Trial) playAll(ctx context.Context, s *session, all []cases.Case) error {
	// Cases that share a name take turns. They are not renamed, since a CRD may have rules about names.
	turn := func(c cases.Case) any {
		if c.Spec.CRDPatches != nil {
			return nil
		}
		if c.Name() == "" || isDry(s, c) {
			return c.Spec
		}
		return c.Namespace() + "/" + c.Name()
	}
	// A dry run is refused too while its name is taken, so those go apart from the rest.
	type setup struct {
		arrangement
		patchesCRD, isDry bool
	}
	setupOf := func(c cases.Case) setup {
		return setup{withoutWebhook(c.CRD, c.Version, c.Spec.Storage()), c.Spec.CRDPatches != nil, isDry(s, c)}
	}
	for _, group := range groupBy(all, setupOf) {
		if err := s.arrange(ctx, group[0].CRD, setupOf(group[0]).arrangement); err != nil {
			return err
		}
		err := each(ctx, groupBy(group, turn), func(ctx context.Context, queue []cases.Case) error {
			for _, c := range queue {
				if err := t.play(ctx, s, c); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// isDry is true of the cases that need store nothing.
func isDry(s *session, c cases.Case) bool {
	return c.Kind == cases.Generated && c.Spec.Updated == nil && s.Minor.Server().DryRun
}

// play takes one case through the server, judges the answer, and leaves no object behind.
func (t *Trial) play(ctx context.Context, s *session, c cases.Case) error {
	began := time.Now()
	swapTo := func(d *cases.CRD) error {
		if c.Spec.CRDPatches == nil {
			return nil
		}
		return s.arrange(ctx, d, withoutWebhook(d, c.Version, cmp.Or(c.Spec.Storage(), c.Version)))
	}
	if err := swapTo(t.Judge.Initial(c)); err != nil {
		return fmt.Errorf("%s: initialCRDPatches: %w", c.Spec.Name, err)
	}
	notApplied, err := applySample(ctx, s, c, nil)
	if err != nil {
		return err
	}
	restore := sync.OnceValue(func() error { return swapTo(c.CRD) })
	got, err := c.Play(s.writer(ctx, c.Object, isDry(s, c)), restore)
	if err != nil {
		return err
	}
	findings, err := t.Judge.Findings(c, got)
	// What is wrong with a plain create would only be said again of an apply.
	if err == nil && !slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Rule != finding.ServerWarning }) {
		if notApplied == nil {
			notApplied, err = applySample(ctx, s, c, got.Stored)
		}
		findings = append(findings, notApplied...)
	}
	if c.Kind == cases.Invalid && got.IsForContent() {
		note := report.Refusal{Sample: c.Title, Message: got.Refusal.Message}
		note.File, note.Line = c.Body.Position()
		s.results.change(func() { s.results.counts.Refusals = append(s.results.counts.Refusals, note) })
	}
	t.record(s.results, c, findings, time.Since(began))
	if err == nil && got.Stored != nil && !isDry(s, c) {
		err = s.Client.Remove(ctx, c.PathOf(got.Stored))
	}
	return cmp.Or(err, restore())
}

// applySample tries server-side apply of a valid sample: as a new object before it is stored, and else over it.
func applySample(ctx context.Context, s *session, c cases.Case, stored *manifest.Node) ([]report.Finding, error) {
	if c.Kind != cases.Valid {
		return nil, nil
	}
	body, when := c.Named(), "as a new object"
	if stored != nil {
		body.Get("metadata").Set("name", stored.Get("metadata", "name").Clone())
		when = "over the stored one"
	}
	// A default inside an atomic list would conflict with the create, which a user of apply never makes.
	said, err := s.applyDryRun(ctx, c.PathOf(body), body, true)
	if said == "" {
		return nil, err
	}
	return []report.Finding{cases.Warning(c.Failure(nil, finding.ApplyRefused, "server-side apply of the valid sample "+c.Title+" "+when+" was refused: "+cases.Shorten(said)), "")}, nil
}

// record counts a case that has ended. One that is no sample has one finding at most.
func (t *Trial) record(r *results, c cases.Case, findings []report.Finding, took time.Duration) {
	hasFailed := report.Failed(findings)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findings = append(r.findings, findings...)
	if !hasFailed {
		r.passed = append(r.passed, c)
	}
	if c.IsSample() {
		return
	}
	entry, counts := report.Case{CRD: c.CRD.Name(), Suite: cmp.Or(c.Spec.Suite.Name, c.CRD.ResourceKind()), Name: c.Spec.Name, Took: took}, &r.counts.Tests
	if c.Kind == cases.Generated {
		entry.Suite, counts = entry.Suite+" (generated)", &r.counts.Generated
	}
	*counts = cmp.Or(*counts, &report.Tests{})
	switch {
	case len(findings) == 0:
		(*counts).Passed++
	case hasFailed:
		(*counts).Failed, entry.Finding = (*counts).Failed+1, &findings[0]
	default:
		(*counts).Excused, entry.Finding = (*counts).Excused+1, &findings[0]
	}
	r.counts.Cases = append(r.counts.Cases, entry)
	t.Progress.Change(func(s *Step) {
		s.Done++
		if hasFailed {
			s.Failed++
		}
	})
}
