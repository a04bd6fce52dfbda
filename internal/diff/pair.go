package diff

import (
	"cmp"
	"context"
	"errors"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

// pair is one CRD in both sets. A side is zero where that set lacks it.
type pair struct {
	// name is the one that users know: the old one, if there is one.
	name      string
	rules     *cel.Engine
	old, next crd.Definition
	// neighbours are all the CRDs of NEW.
	neighbours []crd.Definition
	findings   []report.Finding
	errs       []error

	validators map[versionOf]*apiserver.Validator
	searches   map[string]*sample.Search
}

type versionOf struct {
	crd     crd.Definition
	version string
}

func newPair(old, next crd.Definition) *pair {
	return &pair{
		name: cmp.Or(old, next).Name(), old: old, next: next,
		validators: map[versionOf]*apiserver.Validator{}, searches: map[string]*sample.Search{},
	}
}

func (p *pair) compare(ctx context.Context, engine *patches.Engine, rules *cel.Engine) error {
	p.rules = rules
	switch {
	case p.old.Object == nil:
		p.add("", change{rule: "crd-added", effect: report.Compatible, message: "CRD added, with the kind " + p.next.ResourceKind()})
	case p.next.Object == nil:
		p.add("", change{
			rule: "crd-removed", effect: report.Breaking, impact: report.Serving, message: "CRD removed",
			hint: "Back up its objects and stop using it. Deleting a CRD from a cluster deletes its objects.",
		})
	case !p.old.Root.Equal(p.next.Root):
		p.compareIdentity()
		p.compareMetadata()
		p.compareConversion()
		p.compareVersions(ctx)
		p.compareRoundTrips()
		if len(p.errs) == 0 && ctx.Err() == nil {
			p.compareMinVersion(engine)
		}
	}
	return errors.Join(p.errs...)
}

// validator returns nil for a version with a fault.
func (p *pair) validator(d crd.Definition, version string) *apiserver.Validator {
	key := versionOf{d, version}
	if _, tried := p.validators[key]; !tried {
		validator, err := apiserver.New(d, version)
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
		CRD: p.name, Version: version, Path: ch.path, Message: ch.message, Hint: ch.hint,
	}
	f.File, f.Line = ch.at.Position()
	if f.File == "" {
		f.File, f.Line = cmp.Or(p.next, p.old).Root.Position()
	}
	if w := p.findWitness(version, ch.goals); w != nil {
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

func (p *pair) findWitness(version string, goals []sample.Goal) *sample.Case {
	if len(goals) == 0 {
		return nil
	}
	old, next := p.validator(p.old, version), p.validator(p.next, version)
	// After a move, no one object can be put to both.
	if old == nil || next == nil || old.APIVersion != next.APIVersion || old.Kind != next.Kind {
		return nil
	}
	if p.searches[version] == nil {
		p.searches[version] = sample.New(old)
	}
	for _, goal := range goals {
		if p.searches[version].Work() > mostWork {
			return nil
		}
		goal.Judge = next
		if w := p.searches[version].Find(goal); w != nil {
			return w
		}
	}
	return nil
}
