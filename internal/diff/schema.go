package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// change is a finding that is not yet tied to a CRD, and what would prove it.
type change struct {
	rule    string
	effect  report.Effect
	impact  report.Impact
	message string
	hint    string
	path    string
	// at is the node whose line the finding gives.
	at *manifest.Node
	// goals are tried in order. A witness for any of them makes the change breaking.
	goals []sample.Goal
	// refusal is what the server says of the change, where it has words of its own.
	refusal string
	// rewrites is set where the server, which validates nothing as it reads, changes a stored value all the same.
	rewrites bool
}

// altersStored reports whether the change reaches objects that are only stored in this version.
func (ch change) altersStored() bool { return ch.impact == report.Pruning || ch.rewrites }

// place is one field in both schemas.
type place struct {
	old, next *apiserver.Schema
	path      manifest.Path
	above     *place
}

func (p *place) down(step manifest.Step, old, next *apiserver.Schema) *place {
	return &place{old: old, next: next, path: append(slices.Clip(p.path), step), above: p}
}

// comparison gathers the changes between two schemas of one version.
type comparison struct {
	// oldNeverPrunes and nextNeverPrunes are the CRDs' spec.preserveUnknownFields.
	oldNeverPrunes, nextNeverPrunes bool
	changes                         []change
	// nowPruned are the objects that prune because spec.preserveUnknownFields is gone.
	nowPruned []*place
}

func compareSchemas(old, next *apiserver.Schema, oldNeverPrunes, nextNeverPrunes bool) []change {
	c := &comparison{oldNeverPrunes: oldNeverPrunes, nextNeverPrunes: nextNeverPrunes}
	root := &place{old: old, next: next}
	c.compare(root)
	c.sumUpPruning(root)
	return c.changes
}

// add records a change of the field. The line is that of the keyword, where the new schema has it.
func (c *comparison) add(p *place, keyword string, ch change) {
	for at := p; ch.at == nil && at != nil; at = at.above {
		if at.next == nil {
			continue
		}
		for _, node := range []*manifest.Node{at.next.Source.Get(keyword), at.next.Source} {
			if _, line := node.Position(); line > 0 && ch.at == nil {
				ch.at = node
			}
		}
		keyword = ""
	}
	ch.path = p.path.String()
	c.changes = append(c.changes, ch)
}

func (c *comparison) compare(p *place) {
	same := c.oldNeverPrunes == c.nextNeverPrunes && p.old.KeepsUnknown == p.next.KeepsUnknown
	if same && p.old.Source.Equal(p.next.Source) {
		return
	}
	c.compareDocs(p)
	c.compareType(p)
	shared := p.old.Kinds() & p.next.Kinds()
	if shared == 0 {
		return
	}
	c.compareNullable(p)
	c.compareDefault(p)
	c.compareKeywords(p)
	c.compareRules(p)
	c.compareOtherKeywords(p)
	if shared&apiserver.Object != 0 {
		c.compareObject(p)
	}
	if shared&apiserver.List != 0 {
		c.compareListType(p)
		if p.old.Item != nil || p.next.Item != nil {
			c.compareOpen(p.down(manifest.Step{Each: true}, p.old.Each(), p.next.Each()), p.old.Item != nil, p.next.Item != nil)
		}
	}
}

func docKeywords() []string { return []string{"description", "title", "example", "externalDocs"} }

func (c *comparison) compareDocs(p *place) {
	if p.old.Implied || p.next.Implied {
		return
	}
	for _, keyword := range docKeywords() {
		old, next := p.old.Source.Get(keyword), p.next.Source.Get(keyword)
		if old.Equal(next) {
			continue
		}
		if before, after := prose(old), prose(next); before != after {
			c.add(p, keyword, change{rule: "description", effect: report.Docs, message: keyword + " " + verb(before != "", after != "")})
		}
	}
}

// prose returns a text without its wrapping.
func prose(node *manifest.Node) string {
	if node.Is(manifest.Map) || node.Is(manifest.List) {
		return spell(apiserver.ValueOf(node))
	}
	return unwrapped(node.Text())
}

func unwrapped(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

func verb(before, after bool) string {
	switch {
	case !before:
		return "added"
	case !after:
		return "removed"
	}
	return "changed"
}

// compareOtherKeywords leaves no change unreported, even in a keyword that crdpatch does not know.
func (c *comparison) compareOtherKeywords(p *place) {
	known := slices.Concat(docKeywords(), strings.Fields(`type nullable default required properties items additionalProperties
		x-kubernetes-int-or-string x-kubernetes-embedded-resource x-kubernetes-preserve-unknown-fields x-kubernetes-list-type
		x-kubernetes-list-map-keys x-kubernetes-map-type x-kubernetes-validations`))
	for _, k := range keywords() {
		known = append(known, k.name, k.modifier)
	}
	for _, entry := range slices.Concat(p.old.Source.Entries(), p.next.Source.Entries()) {
		old, next := p.old.Source.Get(entry.Key), p.next.Source.Get(entry.Key)
		if slices.Contains(known, entry.Key) || old.Equal(next) {
			continue
		}
		known = append(known, entry.Key)
		c.add(p, entry.Key, change{
			rule: "keyword", effect: report.Unknown,
			message: fmt.Sprintf("%s %s, and it is not a keyword of a CRD's schema", entry.Key, verb(old != nil, next != nil)),
			hint:    "Run `crdpatch check` on the CRD.",
		})
	}
}

// shownBy is the goal of a change that the field's own value shows.
func (p *place) shownBy(hints *sample.Hints, shows func(value any) bool) []sample.Goal {
	return []sample.Goal{{Path: p.path, Hints: hints, Shows: shows}}
}

// refusedAbove returns the goals of a change that only the constraints at or above the field can
// turn into a refusal: one for each level that has any, the nearest first.
func (p *place) refusedAbove(hints *sample.Hints, shows func(value any) bool) []sample.Goal {
	var goals []sample.Goal
	for at := p; at != nil; at = at.above {
		if at == p || at == p.above && countsFields(at.next) || looksInside(at.next) {
			goals = append(goals, sample.Goal{Path: p.path, Hints: hints, Shows: shows, Judge: at.next, JudgeDepth: len(at.path)})
		}
	}
	return goals
}

func countsFields(s *apiserver.Schema) bool {
	return len(s.Required) > 0 || s.MinProperties != nil || s.MaxProperties != nil
}

func looksInside(s *apiserver.Schema) bool {
	return len(s.Rules)+len(s.Enum)+len(s.Branches()) > 0 || s.ListType() != "atomic"
}

// readByRule reports whether a rule of the new schema can read the field: its own, or one above
// it that names each field on the way.
func (p *place) readByRule() bool {
	for at := p; at != nil; at = at.above {
		for _, rule := range at.next.Rules {
			if mentionsAll(sample.HintsOfRule(rule.Rule), p.path[len(at.path):]) {
				return true
			}
		}
	}
	return false
}

func mentionsAll(hints *sample.Hints, steps manifest.Path) bool {
	return !slices.ContainsFunc(steps, func(step manifest.Step) bool { return !step.Each && !hints.Mentions(step.Name) })
}
