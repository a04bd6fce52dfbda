package rewrite

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

// base64Pattern matches the base64 of the values that hold some bytes: at their start, at their end, or anywhere.
// Three bytes make four characters, so bytes that may stand anywhere have three spellings.
func base64Pattern(want []byte, atStart, atEnd bool) string {
	if len(want) == 0 && atStart != atEnd {
		return ""
	}
	var spellings []string
	for offset := 0; offset == 0 || offset < 3 && !atStart; offset++ {
		spelling := base64Characters(want, want, offset)
		if atEnd {
			spelling += strings.Repeat("=", restOfGroup(offset+len(want))) + "$"
		}
		spellings = append(spellings, spelling)
	}
	if atStart {
		return "^" + spellings[0]
	}
	return "^(....)*(" + strings.Join(spellings, "|") + ")"
}

// base64Characters matches the characters of some bytes that follow offset others. The first and last share bits with their neighbours.
// A bit in which want and alsoWant differ may have either value.
func base64Characters(want, alsoWant []byte, offset int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	with := func(bytes []byte, neighbour byte) string {
		return base64.RawStdEncoding.EncodeToString(slices.Concat(slices.Repeat([]byte{neighbour}, offset), bytes, []byte{neighbour}))
	}
	low, high := with(want, 0), with(alsoWant, 0xff)
	var pattern strings.Builder
	for at := range base64.RawStdEncoding.EncodedLen(offset + len(want)) {
		fixed := strings.IndexByte(alphabet, low[at])
		free := fixed ^ strings.IndexByte(alphabet, high[at])
		class := strings.Map(func(letter rune) rune {
			if strings.IndexRune(alphabet, letter)&^free != fixed {
				return -1
			}
			return letter
		}, alphabet)
		switch {
		case class == alphabet:
			pattern.WriteString(".")
		case len(class) > 1 || class == "+":
			pattern.WriteString("[" + class + "]")
		default:
			pattern.WriteString(class)
		}
	}
	return pattern.String()
}

// countInBase64 matches whole groups of four characters, so that each match starts on one. The last match takes the rest, with the ! after it.
func countInBase64(text code.Code, want []byte) code.Code {
	var spellings []string
	for offset := range 3 {
		spellings = append(spellings, base64Characters(want, want, offset)+strings.Repeat(".", restOfGroup(offset+len(want))))
	}
	matches := code.Chain("+", code.Arithmetic, text, code.Quoted("!")).Method("findAll", code.Quoted("(....)*?("+strings.Join(spellings, "|")+")|.+$"))
	return code.Chain("-", code.Arithmetic, code.Call("size", matches), code.Word("1"))
}

// sharingAGroup matches the base64 of the values in which some bytes start again within the group that they end in.
func sharingAGroup(want []byte) string {
	var spellings []string
	for offset := range 3 {
		for gap := range restOfGroup(offset + len(want)) {
			pair := func(between byte) []byte { return slices.Concat(want, slices.Repeat([]byte{between}, gap), want) }
			spellings = append(spellings, base64Characters(pair(0), pair(0xff), offset))
		}
	}
	return "^(....)*(" + strings.Join(spellings, "|") + ")"
}

// restOfGroup returns how many bytes it takes to fill the last group of three, after so many.
func restOfGroup(length int) int { return (3 - length%3) % 3 }
