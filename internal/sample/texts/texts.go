// Package texts has the strings that a search tries: samples of each format, and small edits of a string that
// may make it pass or fail a test. For the rule !self.contains('..'), WithWord turns a/b into a/b.., ..a/b and a/..b.
package texts

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	// MaxLength bounds the strings that are made to pass a limit.
	MaxLength = 1 << 19
	// These bound the pieces that a text is given, and the parts of it that are edited.
	maxPieces, maxSeparators, maxDigitRuns = 416, 3, 12
)

var (
	digitRun = regexp.MustCompile(`\d+`)
	wordRun  = regexp.MustCompile(`[[:alnum:]]+`)
)

// Numbers returns where the first runs of digits lie in a text.
func Numbers(text string) [][]int { return digitRun.FindAllStringIndex(text, maxDigitRuns) }

// WithWord puts a word in each likely place of a text, after one of the separators too.
func WithWord(text, word string, pieces, separators []string) []string {
	texts := []string{word, text + word, word + text, text + word + "a", "a" + word + text}
	for _, piece := range pieces {
		if piece != "" {
			for _, other := range []string{word, piece + word, word + piece, "a" + word} {
				texts = append(texts, strings.Replace(text, piece, other, 1))
			}
		}
	}
	for _, separator := range separators[:min(len(separators), maxSeparators)] {
		texts = append(texts, text+separator+word, word+separator+text)
	}
	if at := wordRun.FindAllStringIndex(text, 2); len(at) == 2 {
		texts = append(texts, text[:at[1][0]]+word+text[at[1][0]:], text[:at[0][1]]+word+text[at[0][1]:])
	}
	return append(texts, strings.ReplaceAll(text, word, ""), strings.Replace(text, word, "a", 1))
}

// WithNumber gives a text, or a piece of it, a length near the number; or puts the number into it.
func WithNumber(text string, number float64, pieces, separators []string) (texts []string) {
	for _, near := range []int{int(number) + 1, int(number), int(number) - 1} {
		digits := strconv.Itoa(near)
		texts = append(texts, digits)
		for _, at := range Numbers(text) {
			texts = append(texts, text[:at[0]]+digits+text[at[1]:])
		}
		for _, piece := range pieces {
			if at := strings.LastIndex(text, piece); at >= 0 {
				texts = append(texts, text[:at]+digits+text[at+len(piece):])
			}
		}
		for _, separator := range separators[:min(len(separators), maxSeparators)] {
			texts = append(texts, text+separator+digits)
			if near > 0 && near < maxPieces {
				texts = append(texts, text+strings.Repeat(separator+"a", near-1))
			}
		}
		if near < 0 || near > MaxLength {
			continue
		}
		for _, piece := range append([]string{text}, pieces...) {
			for _, resized := range ofLength(piece, near) {
				texts = append(texts, strings.Replace(text, piece, resized, 1))
			}
		}
	}
	return texts
}

// Extended returns the text with more pieces after it. Each constant of one character may be their separator,
// and each whole number their count, or the last of them.
func Extended(text string, constants []any) (texts []string) {
	for _, constant := range constants {
		separator, _ := constant.(string)
		if len(separator) != 1 {
			continue
		}
		texts = append(texts, text+separator+"a", text+separator+"1")
		for _, constant := range constants {
			number, _ := constant.(int64)
			for near := number - 1; number > 1 && near-1 <= number && near < math.MaxInt64; near++ {
				texts = append(texts, text+separator+strconv.FormatInt(near, 10))
				if lacking := near - 1 - int64(strings.Count(text, separator)); lacking > 0 && lacking < maxPieces {
					texts = append(texts, text+strings.Repeat(separator+"a", int(lacking)))
				}
			}
		}
	}
	return texts
}

// ofLength cuts or pads a text, in each way that some kind of name allows.
func ofLength(text string, length int) []string {
	letters := []rune(text)
	lacking := length - len(letters)
	if lacking <= 0 {
		return []string{string(letters[:length])}
	}
	padding := strings.Repeat("a", lacking)
	const label = 50
	dotted := strings.Repeat("a", lacking%label) + strings.Repeat(strings.Repeat("a", label-1)+".", lacking/label)
	return []string{text + padding, padding + text, dotted + text, text + "/" + padding[1:], text + strings.Repeat("0", lacking)}
}

// Misspelt returns the usual mistakes in a text.
func Misspelt(text string, pieces []string) []string {
	texts := []string{strings.ToUpper(text), strings.ToLower(text), text + "2", text + "b"}
	for _, piece := range append([]string{text}, pieces...) {
		for _, mark := range []string{"!", "-", ".", "/", " ", "_", ":", "é", "\n"} {
			texts = append(texts, strings.Replace(text, piece, piece+mark, 1), strings.Replace(text, piece, mark+piece, 1))
		}
		texts = append(texts, strings.Replace(text, piece, "", 1), strings.Replace(text, piece, "other", 1), strings.Replace(text, piece, strings.ToUpper(piece), 1))
	}
	for _, ending := range []string{"/a", "?a=b", "#a", ":1", "@a", ".a"} {
		texts = append(texts, text+ending)
	}
	return append(texts, strings.Replace(text, "://", "://a:b@", 1), strings.Replace(text, "://", ":///", 1))
}

// Samples returns strings of a format, or of what a CEL function such as isIP tests for.
func Samples(format string) []any {
	switch strings.ToLower(strings.ReplaceAll(format, "-", "")) {
	case "bsonobjectid":
		return []any{"507f1f77bcf86cd799439011"}
	case "uri", "url":
		return []any{"https://example.com", "https://example.com/a", "http://example.com/a?b=c", "/a"}
	case "email":
		return []any{"a@example.com", "A <a@example.com>"}
	case "hostname", "k8slongname", "dns1123subdomain":
		return []any{"example.com", "a", "EXAMPLE.com", "a-1.example.com"}
	case "ip", "ipv4", "ipv6", "canonical", "containsip":
		return []any{"192.0.2.1", "2001:db8::1", "198.51.100.1", "127.0.0.1", "2001:DB8::1", "0.0.0.0", "169.254.0.1", "224.0.0.1"}
	case "cidr", "containscidr":
		return []any{"192.0.2.0/24", "2001:db8::/32", "198.51.100.0/25", "10.0.0.0/8", "192.0.2.1/32", "2001:db8::/64"}
	case "mac":
		return []any{"00:00:5e:00:53:01", "00-00-5E-00-53-01"}
	case "uuid", "uuid3", "uuid4", "uuid5":
		return []any{"123e4567-e89b-42d3-a456-426614174000", "123e4567-e89b-32d3-a456-426614174000", "123E4567-E89B-52D3-A456-426614174000"}
	case "isbn", "isbn10", "isbn13":
		return []any{"0321751043", "978-0321751041"}
	case "creditcard":
		return []any{"4111111111111111"}
	case "ssn":
		return []any{"000-00-0000"}
	case "hexcolor":
		return []any{"#ffffff", "FFF"}
	case "rgbcolor":
		return []any{"rgb(0,0,0)"}
	case "byte":
		return []any{"YQ==", "YWJj", "YWJjZGVm"}
	case "date":
		return []any{"2024-01-31", "1970-01-01", "2100-01-01"}
	case "datetime", "timestamp":
		return []any{"2024-01-31T10:00:00Z", "1970-01-01T00:00:00.5+01:00", "2100-01-01T00:00:00Z"}
	case "duration":
		return []any{"5s", "0s", "1h30m", "10000h", "1ms", "1ns", "-1s"}
	case "quantity":
		return []any{"1", "500m", "1Gi", "0", "-1", "1Ei"}
	case "semver":
		return []any{"1.2.3", "0.0.0", "100.0.0"}
	}
	return nil
}
