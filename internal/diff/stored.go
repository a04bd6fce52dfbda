package diff

import (
	"encoding/json"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/upgrade"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// judgeStored says of each breaking change in a schema what becomes of a stored object that it hits.
// It asks the judge that impact asks, about the change's witness or else an object with the field.
func (p *pair) judgeStored() {
	releases := p.targeted
	if len(releases) == 0 {
		releases = []compat.Version{compat.Newest}
	}
	var judge *upgrade.Judge
	for at := range p.findings {
		f := &p.findings[at]
		path, err := manifest.ParsePath(f.Path)
		if f.Effect != report.Breaking || err != nil || !p.old.Serves(f.Version) || p.old.Group() != p.next.Group() || p.ctx.Err() != nil {
			continue
		}
		object, isWitness := p.objectHitBy(f, path)
		if object == nil {
			continue
		}
		if judge == nil {
			judge, err = upgrade.NewOn(p.old, p.next, releases)
			if err != nil {
				// No server takes such a CRD, as one with no storage version, so nothing is stored under it. Its changes still stand.
				return
			}
		}
		// Only a witness shows that no harm comes: another object may just not be one that the change hits.
		if worst, isHarmed := upgrade.Worst(judge.Object(object), path, f.Rule); isHarmed {
			f.Stored, f.StoredOn = report.Stored(worst.Verdict), compat.Spell(worst.Releases)
		} else if isWitness {
			f.StoredOn = compat.Spell(releases)
		}
	}
}

// objectHitBy returns an object as OLD stores it, or nil.
func (p *pair) objectHitBy(f *report.Finding, path manifest.Path) (object map[string]any, isWitness bool) {
	old := p.validator(p.old, f.Version)
	switch {
	case old == nil:
		return nil, false
	case f.Witness != nil:
		return old.Read(decoded(f.Witness)), true
	case f.Update != nil && f.Update.Status:
		return old.Read(decoded(f.Update.Object)), true
	case f.Update != nil:
		return old.Read(decoded(f.Update.Stored)), true
	}
	goal := sample.Goal{Path: path}
	switch f.Rule {
	case "field-removed", "round-trip", "type":
	case "nullable":
		goal.Values, goal.Shows = []any{nil}, func(value any) bool { return value == nil }
	case "pruning":
		goal.Path = path.Field("undeclared")
	default:
		// Without a witness, no object is known to be hit.
		return nil, false
	}
	if found := p.searchIn(old).Find(goal); found != nil {
		return found.Result, false
	}
	return nil, false
}

func decoded(witness json.RawMessage) map[string]any {
	node, _ := manifest.ParseNode("", witness) // The witness was spelt from a value.
	object, _ := schema.ValueOf(node).(map[string]any)
	return object
}
