package regular

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// Piece is a pattern without its anchors, so that it can stand inside another.
type Piece struct {
	// Body needs no parentheses in a sequence.
	Body           string
	AtStart, AtEnd bool
}

// PieceOf returns a pattern as it matches within text that lacks one character, or any text with 0.
// It fails where an anchor, or a word boundary, stands anywhere but at the pattern's ends.
func PieceOf(pattern string, lacking rune) (p Piece, ok bool) {
	body, atStart := strings.CutPrefix(pattern, "^")
	atEnd := strings.HasSuffix(body, "$") && !strings.HasSuffix(body, `\$`)
	if atEnd {
		body = body[:len(body)-1]
	}
	tree, err := syntax.Parse(body, syntax.Perl)
	grouped, groupErr := syntax.Parse(map[bool]string{true: "^"}[atStart]+"(?:"+body+")"+map[bool]string{true: "$"}[atEnd], syntax.Perl)
	whole, wholeErr := syntax.Parse(pattern, syntax.Perl)
	// In ^a|b$ each anchor belongs to one side.
	if err != nil || groupErr != nil || wholeErr != nil || looksAround(tree) || !grouped.Equal(whole) {
		return p, false
	}
	if lacking != 0 && remove(tree, lacking) {
		body = tree.String()
	}
	if tree.Op == syntax.OpAlternate || strings.Contains(body, "|") && tree.Op != syntax.OpCapture || strings.Contains(body, "(?") {
		body = "(" + body + ")"
	}
	return Piece{body, atStart, atEnd}, true
}

func looksAround(tree *syntax.Regexp) bool {
	return tree.Op >= syntax.OpBeginLine && tree.Op <= syntax.OpNoWordBoundary || slices.ContainsFunc(tree.Sub, looksAround)
}

// remove keeps a pattern from matching a character that has no other case, and reports whether it could before.
func remove(tree *syntax.Regexp, letter rune) (changed bool) {
	switch tree.Op {
	case syntax.OpLiteral:
		if changed = slices.Contains(tree.Rune, letter); changed {
			tree.Op = syntax.OpNoMatch
		}
		return changed
	case syntax.OpAnyChar:
		tree.Op, tree.Rune = syntax.OpCharClass, []rune{0, unicode.MaxRune}
	case syntax.OpAnyCharNotNL:
		tree.Op, tree.Rune = syntax.OpCharClass, []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
	default:
	}
	if tree.Op == syntax.OpCharClass {
		var kept []rune
		for span := range slices.Chunk(tree.Rune, 2) {
			changed = changed || span[0] <= letter && letter <= span[1]
			for _, part := range [][]rune{{span[0], min(span[1], letter-1)}, {max(span[0], letter+1), span[1]}} {
				if part[0] <= part[1] {
					kept = append(kept, part...)
				}
			}
		}
		tree.Rune = kept
	}
	for _, inner := range tree.Sub {
		changed = remove(inner, letter) || changed
	}
	return changed
}
