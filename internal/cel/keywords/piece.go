package keywords

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/regular"
)

// mostRepeats is the largest count that a pattern may have.
const mostRepeats = 1000

// piece is a part of a string: text.substring(n), or text.split(separator)[n].
type piece struct {
	text *compile.Term
	// before matches all that comes before it. after matches what follows, and any one of its characters.
	before, after, any string
	// separator is the character that it cannot hold, or 0.
	separator rune
}

// splitOf reads text.split(separator) or text.split(separator, most), for one character that is not a letter.
func splitOf(t *compile.Term) (separator rune, most int64, ok bool) {
	if t == nil || !t.Calls("split") {
		return 0, 0, false
	}
	letters, limit := []rune(t.Args[0].ConstantText()), types.Int(mostRepeats+1)
	if len(t.Args) > 1 {
		limit, _ = t.Args[1].Literal().(types.Int)
		if limit > mostRepeats {
			return 0, 0, false
		}
	}
	if len(letters) != 1 || !unicode.IsPunct(letters[0]) && !unicode.IsSymbol(letters[0]) && letters[0] != ' ' || limit < 1 {
		return 0, 0, false
	}
	return letters[0], int64(limit), true
}

func repeated(pattern string, times int64) string {
	if times < 2 {
		return strings.Repeat(pattern, int(times))
	}
	return fmt.Sprintf("(%s){%d}", pattern, times)
}

func pieceOf(t *compile.Term) (_ piece, ok bool) {
	const anyCharacter = `[\s\S]`
	if t.Calls("substring") && len(t.Args) == 1 {
		from, ok := t.Args[0].Literal().(types.Int)
		return piece{text: t.Target, before: repeated(anyCharacter, max(int64(from), 0)), after: "$", any: anyCharacter}, ok && from >= 0 && from <= mostRepeats
	} else if !t.Calls(operators.Index) {
		return piece{}, false
	}
	separator, most, ok := splitOf(t.Args[0])
	index, isIndex := t.Args[1].Literal().(types.Int)
	if !ok || !isIndex || index < 0 || int64(index) >= most {
		return piece{}, false
	}
	mark := regexp.QuoteMeta(string(separator))
	p := piece{t.Args[0].Target, repeated("[^"+mark+"]*"+mark, int64(index)), "(" + mark + "|$)", "[^" + mark + "]", separator}
	if int64(index) == most-1 { // the last piece takes the rest
		p.after, p.any, p.separator = "$", anyCharacter, 0
	}
	return p, true
}

// ofWhole turns the verdicts on a piece into those on its string. Where there is no such piece, the term fails.
func (p piece) ofWhole(v verdicts) (_ verdicts, ok bool) {
	ok = true
	ofPattern := func(pattern string) Condition {
		inner, isPlain := regular.PieceOf(pattern, p.separator)
		ok = ok && isPlain
		return Matching("^" + p.before + map[bool]string{false: p.any + "*"}[inner.AtStart] + inner.Body + map[bool]string{true: p.after}[inner.AtEnd])
	}
	translate := func(leaf Condition) Condition {
		switch {
		case leaf.kind != keywordKind:
			return leaf
		case leaf.name == "pattern":
			return ofPattern(leaf.value.Value)
		case leaf.name == "enum":
			options := leaf.value.Texts()
			for at := range options {
				options[at] = regexp.QuoteMeta(options[at])
			}
			return ofPattern("^(" + strings.Join(options, "|") + ")$")
		case leaf.name == "minLength" && *compile.WholeNumber(leaf.value) <= mostRepeats:
			return Matching(fmt.Sprintf("^%s%s{%s}", p.before, p.any, leaf.value.Value))
		case leaf.name == "maxLength" && *compile.WholeNumber(leaf.value) <= mostRepeats:
			return Matching(fmt.Sprintf("^%s%s{0,%s}%s", p.before, p.any, leaf.value.Value, p.after))
		}
		ok = false
		return leaf
	}
	exists := Holds(true)
	if p.before != "" {
		exists = Matching("^" + p.before)
	}
	within := func(c Condition) Condition {
		c = c.replace(translate)
		if c.kind == keywordKind {
			return c // it says that the piece is there
		}
		return allOf(exists, c)
	}
	return verdicts{within(v.yes), within(v.no), v.total && exists.is(true)}, ok
}

// ofPieces turns the verdicts on the size of text.split(separator) into those on the text.
func ofPieces(separator rune, most int64, v verdicts) (_ verdicts, ok bool) {
	ok = true
	mark := regexp.QuoteMeta(string(separator))
	atLeast := func(count int64) Condition {
		ok = ok && count <= mostRepeats
		if count <= 1 || count > most || !ok {
			return Holds(count <= 1)
		}
		return Matching("^" + repeated("[^"+mark+"]*"+mark, count-1))
	}
	translate := func(leaf Condition) Condition {
		switch leaf.name {
		case "minItems":
			return atLeast(*compile.WholeNumber(leaf.value))
		case "maxItems":
			return Negate(atLeast(*compile.WholeNumber(leaf.value) + 1))
		}
		ok = ok && leaf.kind != keywordKind
		return leaf
	}
	return verdicts{v.yes.replace(translate), v.no.replace(translate), v.total}, ok
}

// eachPiece reads text.split(separator).all(x, x.matches(pattern)), where the pattern is for a whole piece.
func eachPiece(t *compile.Term) *StringTest {
	separator, most, ok := splitOf(t.Target)
	if !ok || !t.IsMacro("all") || len(t.Variables) != 1 || !t.Args[0].Calls("matches") || t.Args[0].Target == nil ||
		t.Args[0].Target.Code() != code.Word(t.Variables[0]) || !t.Args[0].Args[0].IsText() {
		return nil
	}
	one, isPlain := regular.PieceOf(t.Args[0].Args[0].ConstantText(), separator)
	last, _ := regular.PieceOf(t.Args[0].Args[0].ConstantText(), 0)
	// With a limit, the last piece may hold the separator.
	if !isPlain || !one.AtStart || !one.AtEnd || most <= mostRepeats && last != one {
		return nil
	}
	passes := Matching("^" + one.Body + "(" + regexp.QuoteMeta(string(separator)) + one.Body + ")*$")
	if most <= mostRepeats {
		withinLimit, _ := ofPieces(separator, mostRepeats+1, certain(limit("maxItems", most)))
		passes = allOf(passes, withinLimit.yes)
	}
	return &StringTest{Text: t.Target.Target, Passes: passes}
}
