package regular

import (
	"math"
	"regexp"
	"slices"
	"testing"
)

func TestFindAgreesWithTheRegexpPackageOnEveryPair(t *testing.T) {
	patterns := []string{
		``, `a`, `^a`, `a$`, `^[ab]+$`, `^(a|b)+$`, `^[ab]{1,3}$`, `^a*b?$`, `(?i)^a+$`, `\ba\b`, `\Bb`, `(?m)^b$`,
		`^.$`, `(?s)^.$`, `^\S+$`, `^[^a]*$`, `^$|^1`, `\p{Lu}`, `^\w+$`, `^a|b$`,
	}
	texts := []string{""}
	for at := 0; len([]rune(texts[at])) < 4; at++ {
		for _, letter := range "abA1 \né" {
			texts = append(texts, texts[at]+string(letter))
		}
	}
	for _, match := range patterns {
		for _, miss := range patterns {
			in, out := regexp.MustCompile(match), regexp.MustCompile(miss)
			fits := func(text string) bool { return in.MatchString(text) && !out.MatchString(text) }
			text, outcome := Find(Query{Match: []string{match}, Miss: []string{miss}, MaxLength: math.MaxInt64})
			if outcome == GaveUp || outcome == Found && !fits(text) || outcome == None && slices.ContainsFunc(texts, fits) {
				t.Errorf("in %q and not in %q: got %q, outcome %d", match, miss, text, outcome)
			}
		}
	}
}

func TestFindKeepsToTheLengths(t *testing.T) {
	pairs := []string{`^(ab)+$`}
	if text, _ := Find(Query{Match: pairs, MinLength: 3, MaxLength: 9}); text != "abab" {
		t.Errorf("got %q, want abab", text)
	}
	if _, outcome := Find(Query{Match: pairs, MinLength: 3, MaxLength: 3}); outcome != None {
		t.Errorf("got outcome %d for an odd length, want None", outcome)
	}
}

func TestFindGivesUpOnAnAutomatonThatExplodes(t *testing.T) {
	if _, outcome := Find(Query{Match: []string{`a[ab]{20}$`}, Miss: []string{`a[ab]{19}[ab]$`}, MaxLength: math.MaxInt64}); outcome != GaveUp {
		t.Errorf("got outcome %d, want GaveUp", outcome)
	}
}
