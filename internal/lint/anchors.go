package lint

import (
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// leadingFlags matches the (?i) that a pattern may open with.
var leadingFlags = regexp.MustCompile(`^\(\?[isU]+\)`)

// looseAnchor finds a pattern such as ^a|b$, in which each anchor holds for one branch alone.
func (v *version) looseAnchor(path manifest.Path, field *schema.Schema) {
	body := leadingFlags.ReplaceAllString(field.Pattern, "")
	if field.Kinds()&schema.String == 0 || !strings.HasPrefix(body, "^") || !endsInAnchor(body) {
		return
	}
	branches := branchesOf(body)
	if !slices.ContainsFunc(branches, func(branch string) bool { return !strings.HasPrefix(branch, "^") || !endsInAnchor(branch) }) {
		return
	}
	anchored := anchor(field.Pattern)
	least, most := field.Sizes()
	stray, outcome := v.strings.Find(regular.Query{Match: []string{field.Pattern}, Miss: []string{anchored}, MinLength: least, MaxLength: min(most, math.MaxInt32)})
	if outcome != regular.Found || !field.IsMetBy(stray) {
		return
	}
	f := report.Finding{
		Rule: finding.LooseAnchor, Keyword: "pattern",
		Message: fmt.Sprintf("the pattern's ^ and $ each hold for one branch of its | alone, so it takes %q", stray),
		Hint:    "Put the branches in parentheses, between the anchors.",
		Fixes: []report.Fix{changingFix("Anchor each branch", fmt.Sprintf("A string of which only a part matches, such as %q, is now refused.", stray),
			finding.SetKeyword(path, "pattern", manifest.NewString(anchored)))},
	}
	if found := v.search.With(path, stray); found != nil {
		f.Witness = spell(found.Object)
	}
	v.warnAt(path, field.Source.Get("pattern"), f)
}

// anchor returns the pattern of the strings that one of a pattern's branches matches whole.
func anchor(pattern string) string {
	flags := leadingFlags.FindString(pattern)
	branches := branchesOf(pattern[len(flags):])
	for at, branch := range branches {
		if endsInAnchor(branch) {
			branch = strings.TrimSuffix(branch, "$")
		}
		branches[at] = strings.TrimPrefix(branch, "^")
	}
	if len(branches) == 1 {
		return flags + "^" + branches[0] + "$"
	}
	return flags + "^(" + strings.Join(branches, "|") + ")$"
}

// endsInAnchor is false where a backslash makes the last $ a plain character.
func endsInAnchor(pattern string) bool {
	rest, found := strings.CutSuffix(pattern, "$")
	return found && (len(rest)-len(strings.TrimRight(rest, `\`)))%2 == 0
}

// branchesOf cuts a pattern at each | that lies in no group or class. regexp/syntax would merge the branches, and lose
// their text. A bar is such a one where the text since the last cut is a whole pattern by itself.
func branchesOf(pattern string) (branches []string) {
	open := ""
	for piece := range strings.SplitSeq(pattern, "|") {
		open += piece
		if _, err := syntax.Parse(open, syntax.Perl); err != nil {
			open += "|"
			continue
		}
		branches, open = append(branches, open), ""
	}
	return branches
}
