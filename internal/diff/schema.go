package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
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
	// subject tells apart the changes of one rule at one path.
	subject  string
	newField *report.NewField
	// isProved is set where the change is compatible by a proof, which may not hold on each release.
	isProved bool
	// judgedOn is the release that the effect and the goals are for, or zero for the newest.
	// onlyOn has the releases on which the change breaks, where the target's newest is not among them.
	judgedOn compat.Version
	onlyOn   []compat.Version
	// rewrites is set where the server, which validates nothing as it reads, changes a stored value all the same.
	rewrites bool
}

// altersStored reports whether the change reaches objects that are only stored in this version.
func (ch change) altersStored() bool { return ch.impact == report.Pruning || ch.rewrites }

// place is one field in both schemas.
type place struct {
	old, next *schema.Schema
	path      manifest.Path
	above     *place
	// implied is old with the keywords that its rules imply, once that is needed.
	implied *schema.Schema
}

func (p *place) down(step manifest.Step, old, next *schema.Schema) *place {
	return &place{old: old, next: next, path: p.path.Below(step), above: p}
}

// comparison gathers the changes between two schemas of one version.
type comparison struct {
	ctx context.Context
	// oldNeverPrunes and nextNeverPrunes are the CRDs' spec.preserveUnknownFields.
	oldNeverPrunes, nextNeverPrunes bool
	prover                          *logic.Prover
	rules                           *cel.Engine
	changes                         []change
	// nowPruned are the objects that prune because spec.preserveUnknownFields is gone.
	nowPruned []*place
}

func (p *pair) compareSchemas(old, next *schema.Schema) []change {
	c := &comparison{ctx: p.ctx, oldNeverPrunes: old.NeverPrunes(), nextNeverPrunes: next.NeverPrunes(), prover: logic.NewProver(old, next), rules: p.rules}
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
	if same && p.old.Source.Equal(p.next.Source) || c.ctx.Err() != nil {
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
	if shared&schema.Object != 0 {
		c.compareObject(p)
	}
	if shared&schema.List != 0 {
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
		return schema.Spell(schema.ValueOf(node))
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

// breaking is the goal of a change that makes a constraint of the field itself refuse.
func (p *place) breaking(c *schema.Constraint) []sample.Goal {
	if c == nil {
		return nil
	}
	return []sample.Goal{{Path: p.path, Constraint: c, Outcomes: syntax.False}}
}

// refusedAbove returns the goals of a change that only the constraints at or above the field can turn into
// a refusal: one for each that could see it, the nearest first. inner leads on from the field to what changed.
func (p *place) refusedAbove(goal sample.Goal, inner ...manifest.Step) (goals []sample.Goal) {
	goal.Path, goal.Outcomes = p.path, syntax.False|syntax.Fails
	for at := p; at != nil; at = at.above {
		below := slices.Concat(p.path[len(at.path):], inner)
		for _, c := range at.next.Constraints() {
			isSeen := len(below) == 0 || c.Branches != nil || c.Keyword == "enum" || c.Keyword == crd.XListType
			switch {
			case c.Rule != nil:
				isSeen = names(c.Rule, below) || compares(c.Rule, below)
			case len(below) == 1:
				isSeen = isSeen || strings.HasSuffix(c.Keyword, "Properties") || c.Keyword == "required" && c.Node.Value == below[0].Name
			}
			if isSeen {
				goal.Constraint, goal.Above, goal.Update = c, len(p.path)-len(at.path), c.Rule != nil && !c.Rule.OnCreate()
				goals = append(goals, goal)
			}
		}
	}
	return goals
}
