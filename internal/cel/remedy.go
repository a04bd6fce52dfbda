package cel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/cost"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// remedy is what would make an expression fit.
type remedy struct {
	charge  *cost.Charge
	worst   compat.Version
	cheaper string
	// keywords say the same as the rule, by the path of the field that they stand on.
	keywords map[string]*manifest.Node
	bounds   []report.Bound
	// unbounded are those of the bounds' fields that have none now.
	unbounded []string
}

// remediesFor has one for each charge that is too high, or that adds most to a total that is, by the node of its text.
func remediesFor(l *cost.Ledger, on compile.Releases) map[*manifest.Node]*remedy {
	dearestFirst := slices.SortedStableFunc(slices.Values(l.Charges), func(a, b *cost.Charge) int { return cmp.Compare(b.Worst(), a.Worst()) })
	var culprits []*cost.Charge
	totalIsOver := false
	// Those that stay as they are must leave the others room.
	for _, c := range dearestFirst {
		totalIsOver = totalIsOver || c.Worst() <= cost.ExpressionLimit && !l.Fits()
		if c.Worst() > cost.ExpressionLimit || totalIsOver && slices.Max(l.Totals) > cost.SchemaLimit/2 {
			l.Count(c, false)
			culprits = append(culprits, c)
		}
	}
	remedies := map[*manifest.Node]*remedy{}
	for _, c := range culprits {
		r := &remedy{charge: c, worst: worstOn(l, c)}
		if other := rewrite.Cheaper(c.Expression); other != c.Expression && cost.Worst(c.Entry, other, on) <= min(c.Worst()-1, cost.ExpressionLimit) {
			r.cheaper = other.Text
		}
		if c.Key == compile.RuleKey {
			r.keywords = asKeywords(c.Entry, c.Expression).Patch()
		}
		remedies[c.Node.Get(c.Key)] = r
	}
	l.FindBounds(culprits)
	for _, c := range culprits {
		r := remedies[c.Node.Get(c.Key)]
		for _, field := range c.Factors() {
			if _, ok := l.Assumed[field.Schema]; ok && c.Counts {
				r.bounds = append(r.bounds, boundOf(field, l.Assumed))
				if boundOf(field, nil).Value == nil {
					r.unbounded = append(r.unbounded, field.Path().String())
				}
			}
		}
	}
	return remedies
}

// propose gives a finding the remedy as fixes, which the command tries before it shows them. The remedy may be nil.
func (r *remedy) propose(f *report.Finding) {
	if r == nil {
		adviseBounds(f)
		return
	}
	path, index := r.charge.Field.Path(), slices.Index(r.charge.Field.Schema.Get(crd.XValidations).Items(), r.charge.Node)
	if r.cheaper != "" {
		edit := finding.SetInRule(path, index, r.charge.Key, r.cheaper)
		f.Fixes = append(f.Fixes, report.Fix{Title: "Write the " + r.charge.Key + " in a cheaper form", Safe: true, Edits: []report.Edit{edit}})
	}
	if r.bounds != nil {
		f.Fixes = append(f.Fixes, r.boundsFix())
	}
	if r.keywords != nil {
		fix := report.Fix{Title: "Replace the rule with keywords", Changes: "The same objects are refused, but without the rule's message."}
		for _, field := range slices.Sorted(maps.Keys(r.keywords)) {
			for _, keyword := range r.keywords[field].Children {
				fix.Edits = append(fix.Edits, report.Edit{Op: report.Set, Path: field, Keys: []string{keyword.Key}, Value: keyword.JSON()})
			}
		}
		fix.Edits = append(fix.Edits, finding.RemoveRule(path, index))
		f.Fixes = append(f.Fixes, fix)
	}
	f.Hint = strings.TrimSpace(f.Hint + r.diagnosis())
}

func (r *remedy) boundsFix() report.Fix {
	var fix report.Fix
	var paths, excesses []string
	for _, b := range r.bounds {
		unit := map[string]string{"maxItems": "items", "maxProperties": "keys", "maxLength": "characters"}[b.Keyword]
		paths, excesses = append(paths, b.Path), append(excesses, fmt.Sprintf("more than %d %s in %s", *b.Value, unit, b.Path))
		fix.Edits = append(fix.Edits, report.Edit{Op: report.Set, Path: b.Path, Keys: []string{b.Keyword}, Value: manifest.NewInt(*b.Value).JSON()})
	}
	fix.Title, fix.Changes = "Bound "+strings.Join(paths, " and "), "An object with "+strings.Join(excesses, ", or ")+" is refused."
	return fix
}

// KeepTried takes from a row of Costs each remedy whose fix is no longer among those of its finding.
func KeepTried(row *report.Cost, findings []report.Finding) {
	var hasCheaper, hasBounds, hasKeywords bool
	for _, f := range findings {
		if f.Rule != finding.CELCost || f.Version != row.Version || f.Path != row.Path || f.Line != row.Line {
			continue
		}
		for _, fix := range f.Fixes {
			switch {
			case len(fix.Edits[0].Keys) > 1 && fix.Edits[0].Op == report.Set:
				hasCheaper = true
			case slices.ContainsFunc(fix.Edits, func(e report.Edit) bool { return e.Op == report.Remove }):
				hasKeywords = true
			default:
				hasBounds = true
			}
		}
	}
	if !hasCheaper {
		row.Cheaper = ""
	}
	if !hasBounds {
		row.Bounds = nil
	}
	if !hasKeywords {
		row.Keywords = nil
	}
}

// describe ends the hint of an error of build, which has no fixes, with the remedy. That may be nil.
func (r *remedy) describe(f *report.Finding) {
	if r == nil {
		adviseBounds(f)
		return
	}
	f.GoHint = f.Hint + r.hint(func(keyword string) string { return "+kubebuilder:validation:M" + keyword[1:] + "=" })
	f.Hint += r.hint(func(keyword string) string { return keyword + ": " })
}

func (r *remedy) diagnosis() string {
	switch {
	case len(r.unbounded) > 0:
		return "Nothing bounds " + strings.Join(r.unbounded, " or ") + "."
	case r.bounds == nil && r.cheaper == "" && r.keywords == nil:
		return "No bound was found that makes it fit: simplify it, or raise the target."
	}
	return ""
}

// adviseBounds ends a finding's hint with what holds for any rule that costs too much.
func adviseBounds(f *report.Finding) {
	const rest = " to what it reads and to the lists around it, or simplify it. `crdpatch cost` gives bounds that fit."
	f.GoHint = f.Hint + "Add +kubebuilder:validation:MaxItems, MaxProperties or MaxLength" + rest
	f.Hint += "Add maxItems, maxProperties or maxLength" + rest
}

func (r *remedy) hint(assignment func(keyword string) string) string {
	sentences := []string{r.diagnosis()}
	if r.cheaper != "" {
		sentences = append(sentences, "Write it as: "+r.cheaper+".")
	}
	var limits []string
	for _, b := range r.bounds {
		limits = append(limits, fmt.Sprintf("%s%d on %s", assignment(b.Keyword), *b.Value, b.Path))
	}
	if limits != nil {
		sentences = append(sentences, "It fits with "+strings.Join(limits, ", ")+".")
	}
	if r.keywords != nil {
		sentences = append(sentences, "Keywords can say the same at no cost.")
	}
	return strings.TrimSpace(strings.Join(sentences, " ") + " `crdpatch cost` spells it out.")
}

// adviser searches for the remedies of a schema, when one is first asked for.
type adviser func() map[*manifest.Node]*remedy

func newAdviser(entries []compile.Entry, on compile.Releases) adviser {
	return sync.OnceValue(func() map[*manifest.Node]*remedy { return remediesFor(ledgerOf(entries, on), on) })
}

func (advise adviser) remedy(at compile.Entry, key string) *remedy {
	if advise == nil {
		return nil
	}
	return advise()[at.Node.Get(key)]
}
