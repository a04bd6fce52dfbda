// Package scalar knows how numbers and strings are spelt in YAML 1.1 and in JSON, apart from any document.
// For example, YAML's 0x10 is JSON's 16, and JSON's 1e3 must be written 1.0e+3 for each YAML reader to see a number.
package scalar

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var floatSyntax = regexp.MustCompile(`^([-+]?)(\.[0-9]+|[0-9]+(?:\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)

// NumberAsJSON respells a YAML number as JSON, keeping every digit.
func NumberAsJSON(text string) (string, bool) {
	digits := strings.ReplaceAll(text, "_", "")
	if value, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return strconv.FormatInt(value, 10), true
	}
	if value, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return strconv.FormatUint(value, 10), true
	}
	if binary, ok := strings.CutPrefix(digits, "0b"); ok {
		value, err := strconv.ParseInt(binary, 2, 64)
		return strconv.FormatInt(value, 10), err == nil
	}
	if text[0] != '.' {
		text = digits
	}
	parts := floatSyntax.FindStringSubmatch(digits)
	if _, err := strconv.ParseFloat(text, 64); err != nil || parts == nil {
		return "", false
	}
	if json.Valid([]byte(digits)) {
		return digits, true
	}
	whole, fraction, _ := strings.Cut(parts[2], ".")
	whole = cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction != "" {
		whole += "." + fraction
	}
	return strings.TrimPrefix(parts[1], "+") + whole + parts[3], true
}

// AppendNumber writes 1.0 and 1e3 as integers, as kubectl sends them, so that they fit integer fields.
func AppendNumber(out []byte, literal string) []byte {
	if strings.ContainsAny(literal, ".eE") {
		const exact = 1 << 53
		if value, err := strconv.ParseFloat(literal, 64); err == nil && value == math.Trunc(value) && math.Abs(value) <= exact {
			return strconv.AppendInt(out, int64(value), 10)
		}
	}
	return append(out, literal...)
}

// PortableNumber gives an exponent the point and the sign without which YAML 1.1 sees text.
func PortableNumber(literal string) string {
	mantissa, exponent, found := strings.Cut(strings.ToLower(literal), "e")
	if !found {
		return literal
	}
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	if !strings.HasPrefix(exponent, "-") && !strings.HasPrefix(exponent, "+") {
		exponent = "+" + exponent
	}
	return mantissa + "e" + exponent
}

// AppendQuoted writes a string in double quotes, in a way that both JSON and YAML read.
func AppendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	copied := 0
	for at := 0; at < len(text); {
		c := text[at]
		if c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			at++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if size > 1 && IsPrintable(r) {
			at += size
			continue
		}
		out = append(out, text[copied:at]...)
		if short := strings.IndexByte("\"\\\n\r\t", c); short >= 0 {
			out = append(out, '\\', `"\nrt`[short])
		} else {
			out = fmt.Appendf(out, `\u%04x`, r)
		}
		at += size
		copied = at
	}
	return append(append(out, text[copied:]...), '"')
}

// IsPrintable reports whether YAML takes the character as it is, and not as a line break.
func IsPrintable(r rune) bool {
	if r < 0xa0 {
		return r >= ' ' && r < 0x7f
	}
	return r != 0x2028 && r != 0x2029 && r != 0xfeff && r != 0xfffe && r != 0xffff
}

// IsOneLine reports whether the text can stand on one line without escapes.
func IsOneLine(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !IsPrintable(r) })
}

// CanBeBlock reports whether text of several lines reads well as a block scalar with no indentation indicator.
func CanBeBlock(text string) bool {
	if !strings.Contains(text, "\n") || strings.IndexByte(" \t\r\n", text[0]) >= 0 || strings.HasSuffix(text, "\n\n") {
		return false
	}
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasSuffix(line, " ") || !IsOneLine(strings.ReplaceAll(line, "\t", "")) {
			return false
		}
	}
	return true
}
