package diff

import (
	"cmp"
	"context"
	"errors"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// pair is one CRD in both sets. A side is zero where that set lacks it.
type pair struct {
	// name is the one that users know: the old one, if there is one.
	name      string
	old, next crd.Definition
	// neighbours are all the CRDs of NEW.
	neighbours []crd.Definition

	ctx   context.Context
	rules *cel.Engine
	// targeted are the releases that the user named, and releases those on which the pair is judged. Both have the oldest first.
	targeted, releases []compat.Version
	// oldMinimum and nextMinimum are the oldest releases that take each side, or zero where none does.
	oldMinimum, nextMinimum compat.Version

	findings []report.Finding
	errs     []error
	// unwitnessed has the fields whose change was neither proved harmless nor given a witness.
	unwitnessed []string

	validators map[versionOn]*apiserver.Validator
	searches   map[*apiserver.Validator]*sample.Search
}

type versionOf struct {
	crd     crd.Definition
	version string
}

// versionOn is a version as one release has it. The zero release has it as it is written.
type versionOn struct {
	versionOf
	release compat.Version
}

func newPair(old, next crd.Definition) *pair {
	return &pair{
		name: cmp.Or(old, next).Name(), old: old, next: next,
		validators: map[versionOn]*apiserver.Validator{}, searches: map[*apiserver.Validator]*sample.Search{},
	}
}

func (p *pair) compare(engine *patches.Engine) error {
	switch {
	case p.old.Object == nil:
		p.add("", change{rule: "crd-added", effect: report.Compatible, message: "CRD added, with the kind " + p.next.ResourceKind()})
	case p.next.Object == nil:
		p.add("", change{
			rule: "crd-removed", effect: report.Breaking, impact: report.Serving, message: "CRD removed",
			hint: "Back up its objects and stop using it. Deleting a CRD from a cluster deletes its objects.",
		})
	case !p.old.Root.Equal(p.next.Root):
		var causes []report.Finding
		p.oldMinimum, _ = engine.MinVersion(p.old.Object)
		p.nextMinimum, causes = engine.MinVersion(p.next.Object)
		p.releases = p.chooseReleases()
		p.compareIdentity()
		p.compareMetadata()
		p.compareConversion()
		p.compareVersions()
		p.compareRoundTrips()
		if len(p.errs) == 0 && p.ctx.Err() == nil {
			p.compareMinVersion(engine, causes)
			p.judgeStored()
		}
		if len(p.unwitnessed) > 0 {
			p.findings = append(p.findings, finding.NotTriedIn(cmp.Or(p.next, p.old).Root, p.name, "the search found no witness for a change at", p.unwitnessed))
		}
	}
	return errors.Join(p.errs...)
}

// validator returns nil for a version with a fault.
func (p *pair) validator(d crd.Definition, version string) *apiserver.Validator {
	return p.validatorOn(versionOf{d, version}, 0)
}

func (p *pair) validatorOn(of versionOf, release compat.Version) *apiserver.Validator {
	if release != 0 && apiserver.JudgeAlike(release, compat.Newest) {
		release = 0
	}
	key := versionOn{of, release}
	if _, tried := p.validators[key]; !tried {
		validator, err := apiserver.NewOn(of.crd, of.version, cmp.Or(release, compat.Newest))
		if err != nil {
			validator, p.errs = nil, append(p.errs, err)
		}
		p.validators[key] = validator
	}
	return p.validators[key]
}

// add records a change, once the search for its witness has settled its effect.
func (p *pair) add(version string, ch change) {
	f := report.Finding{
		Rule: ch.rule, Severity: report.SeverityInfo, Effect: ch.effect, Impact: ch.impact,
		CRD: p.name, Version: version, Path: ch.path, Subject: ch.subject, Message: ch.message, Hint: ch.hint, NewField: ch.newField,
	}
	f.File, f.Line = ch.at.Position()
	if f.File == "" {
		f.File, f.Line = cmp.Or(p.next, p.old).Root.Position()
	}
	if ch.onlyOn != nil {
		f.SetReleases(ch.onlyOn)
		f.Message += ", which matters on Kubernetes " + f.Target
	}
	w := p.findWitness(version, ch)
	if w == nil && len(ch.goals) > 0 && (ch.effect == report.Unknown || ch.impact == report.Validation) {
		p.unwitnessed = append(p.unwitnessed, ch.path)
	}
	if w != nil {
		f.Effect, f.Witness, f.Refusal = report.Breaking, []byte(schema.Spell(w.Object)), w.Refusal.Brief()
		if w.Stored != nil {
			f.Witness, f.Update = nil, &report.Update{Stored: []byte(schema.Spell(w.Stored)), Object: f.Witness, Status: w.Status}
		}
	}
	switch {
	case f.Effect == report.Breaking, f.Effect == report.Unknown:
		f.Severity = report.SeverityError
	case len(ch.goals) > 0:
		// The hint was for a witness, and there is none.
		f.Hint = ""
	case f.Hint != "":
		f.Severity = report.SeverityWarning
	}
	p.findings = append(p.findings, f)
}

// mostWork bounds the search for one version's witnesses. Changes beyond it keep their effect, and get none.
const mostWork = 1_000_000

func (p *pair) searchIn(old *apiserver.Validator) *sample.Search {
	if p.searches[old] == nil {
		p.searches[old] = sample.NewSearch(p.ctx, old, sample.Options{MaxWork: mostWork})
	}
	return p.searches[old]
}

func (p *pair) findWitness(version string, ch change) *sample.Case {
	if len(ch.goals) == 0 {
		return nil
	}
	old, next := p.validatorOn(versionOf{p.old, version}, ch.judgedOn), p.validatorOn(versionOf{p.next, version}, ch.judgedOn)
	// After a move, no one object can be put to both.
	if old == nil || next == nil || old.APIVersion != next.APIVersion || old.Kind != next.Kind {
		return nil
	}
	for _, goal := range ch.goals {
		goal.Judge = next
		if w := p.searchIn(old).Find(goal); w != nil {
			return w
		}
	}
	return nil
}
