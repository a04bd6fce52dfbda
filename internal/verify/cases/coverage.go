package cases

import (
	"cmp"
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/sample/variant"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Coverage notes, for each constraint of the original CRDs, whether the objects that servers were given met it and broke it.
type Coverage struct {
	mu      sync.Mutex
	entries []*report.Coverage
	byKey   map[report.Coverage]*report.Coverage
	of      map[*schema.Constraint]*report.Coverage
	counted map[any]bool
	// branches are those of each entry that is a rule.
	branches map[*report.Coverage]*variant.Branches
}

// NewCoverage returns one that has counted nothing.
func NewCoverage() *Coverage {
	return &Coverage{
		branches: map[*report.Coverage]*variant.Branches{}, byKey: map[report.Coverage]*report.Coverage{}, of: map[*schema.Constraint]*report.Coverage{}, counted: map[any]bool{},
	}
}

// list adds the constraints of a CRD's versions, but for those that are skipped, or that no object can break.
// Variants and outputs share those that they have in common.
func (t *Coverage) list(output string, d *CRD, versions ...string) {
	for _, version := range versions {
		validator, err := d.Validator(version)
		if err != nil || t.counted[validator] {
			continue
		}
		t.counted[validator] = true
		_, skips := d.skipped(version)
		for path, s := range validator.Schema.Paths() {
			for _, c := range s.Constraints() {
				// The key has no line, since channels have the same constraint on different lines.
				key, node := report.Coverage{CRD: d.Name(), Version: version, Path: path.String(), Keyword: c.Keyword}, c.Node
				switch {
				case c.Implied, skips(path), !sample.CanBreak(validator.Schema, path, c):
					continue
				case c.Rule != nil:
					key.Rule, node = c.Rule.Rule, cmp.Or(node.Get("rule"), node)
				case c.Keyword == "required":
					key.Path = path.Field(node.Value).String()
				}
				entry := key
				entry.Output = output
				entry.File, entry.Line = node.Position()
				if c.Keyword == "allOf" {
					key.Rule = string(node.JSON())
				}
				if t.byKey[key] == nil {
					t.byKey[key], t.entries = &entry, append(t.entries, &entry)
				}
				if c.Rule != nil && t.branches[t.byKey[key]] == nil {
					t.branches[t.byKey[key]] = variant.NewBranches(validator.Schema, path, c)
				}
				t.of[c] = t.byKey[key]
			}
		}
	}
}

// Count notes the cases that did not fail on a server. Each counts as the original CRD judges it.
func (t *Coverage) Count(output string, crds []*CRD, passed []Case) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, d := range crds {
		t.list(output, d.Original, d.Original.Served()...)
	}
	for _, c := range passed {
		key := [2]any{c.Spec.Initial, c.CRD.Original}
		if t.counted[key] {
			continue
		}
		t.counted[key] = true
		t.list(output, c.CRD.Original, c.Version)
		_, err := c.observed(c.Patched, c.CRD.Original, func(d *CRD, step Step, got Answer, before *manifest.Node) {
			// An unchanged update that only leads to the write of a status shows nothing new of the rest.
			if validator, _ := d.Validator(c.Version); step != Updating || !c.isOfStatusOnly() {
				t.note(validator.Schema, got, before)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c Case) isOfStatusOnly() bool {
	initial, updated := content(c.Spec.Initial), content(c.Spec.Updated)
	initial.Delete("status")
	return updated.Delete("status") != nil && c.CRD.HasStatus(c.Version) && initial.Equal(updated)
}

// note looks at one write. A constraint is met only by an object that is accepted, and broken only where the refusal is its own.
func (t *Coverage) note(s *schema.Schema, got Answer, before *manifest.Node) {
	var earlier any
	if before != nil {
		earlier = s.Stored(ValueOf(before))
	}
	for visit := range s.Visits(ValueOf(got.judged), earlier) {
		for _, c := range visit.Schema.Constraints() {
			entry, isAccepted := t.of[c], len(got.reasons) == 0
			if entry == nil || !isAccepted && !slices.ContainsFunc(got.reasons, func(r apiserver.Refusal) bool { return r.IsFrom(c, visit.At) }) {
				continue
			}
			entry.Accepted = entry.Accepted || isAccepted && c.Judge(visit.Value, visit.Before) == syntax.True
			entry.Refused = entry.Refused || !isAccepted && visit.Breaks(c)
			if branches := t.branches[entry]; branches != nil {
				branches.Note(visit)
			}
		}
	}
}

// Entries returns the coverage of each constraint, by file and line.
func (t *Coverage) Entries() (entries []report.Coverage) {
	for _, entry := range t.entries {
		if branches := t.branches[entry]; branches != nil {
			entry.Branches = &report.Branches{}
			entry.Branches.Decided, entry.Branches.Total = branches.Count()
		}
		entries = append(entries, *entry)
	}
	slices.SortStableFunc(entries, func(a, b report.Coverage) int {
		return cmp.Or(cmp.Compare(a.CRD, b.CRD), cmp.Compare(a.Version, b.Version), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	return entries
}
