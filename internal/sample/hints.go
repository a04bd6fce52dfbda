package sample

import (
	"math"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// hints are what some constraints speak of: where a search should look.
type hints struct {
	values   []any
	numbers  []float64
	patterns []string
	// pieces are the parts of a string that a rule looks at by themselves.
	pieces []string
	// isOwn is set on the hints of keywords, which even an enum's field may have to break.
	isOwn bool
	// isDeep is set where any change may matter, to null too.
	isDeep bool
}

func (h hints) and(more hints) hints {
	return hints{
		slices.Concat(h.values, more.values), slices.Concat(h.numbers, more.numbers), slices.Concat(h.patterns, more.patterns),
		slices.Concat(h.pieces, more.pieces), h.isOwn || more.isOwn, h.isDeep || more.isDeep,
	}
}

// hintsOf returns the hints of a schema's keywords and branches.
func hintsOf(s *schema.Schema) hints {
	h := hints{isOwn: true}
	for _, value := range s.Enum {
		h.values = append(h.values, value)
		if schema.KindOf(value)&schema.Number != 0 {
			h.numbers = append(h.numbers, schema.FloatOf(value))
		}
	}
	for _, number := range []*float64{s.Minimum, s.Maximum, s.MultipleOf} {
		if number != nil {
			h.numbers = append(h.numbers, *number)
		}
	}
	for _, size := range []*int64{s.MinLength, s.MaxLength} {
		if size != nil {
			h.numbers = append(h.numbers, float64(*size))
		}
	}
	if s.Pattern != "" {
		h.patterns = append(h.patterns, s.Pattern)
	}
	if s.Format != "" {
		h.values = slices.Concat(h.values, formatSamples(s.Format), []any{int64(math.MaxInt32 + 1), int64(math.MinInt32 - 1), 1e39})
	}
	if len(s.Enum) > 0 {
		h.values = append(h.values, "other", true, false)
	}
	for _, branch := range s.Branches() {
		h = h.and(hintsOf(branch))
	}
	return h
}

// hintsFor returns the hints of a CEL test: its constants, and the values that it now works on.
func (s steering) hintsFor(d *draft, e *syntax.Expr, reads []spot) (h hints) {
	for _, p := range reads {
		if value, found := d.written(p); found {
			h.values = append(h.values, value)
			if schema.KindOf(value)&schema.Number != 0 {
				h.numbers = append(h.numbers, schema.FloatOf(value))
			}
		}
	}
	for part := range e.Parts() {
		if pattern, ok := part.Pattern(); ok {
			h.patterns = append(h.patterns, pattern)
		} else if part.Is("find", "findAll") && len(part.Args) > 1 {
			pattern, _ := part.Args[1].Value.(string)
			h.patterns = append(h.patterns, pattern)
		}
		switch kind := schema.KindOf(part.Value); {
		case kind&schema.Number != 0:
			h.numbers = append(h.numbers, schema.FloatOf(part.Value))
		case kind == schema.String && !slices.Contains(h.patterns, part.Value.(string)):
			h.values = append(h.values, part.Value)
		case kind == 0 && len(part.Args) > 0 && !part.IsTest() && !part.Is(syntax.Field, syntax.List, syntax.Map) && !part.IsMacro():
			switch value := s.value(d, part).value.(type) {
			case string:
				h.pieces, h.values = append(h.pieces, value), append(h.values, value)
			case int64:
				h.numbers = append(h.numbers, float64(value))
			}
		}
	}
	h.values = append(h.values, samplesFor(e)...)
	return h
}

// samplesFor returns strings of the kinds that an expression parses.
func samplesFor(e *syntax.Expr) (samples []any) {
	for part := range e.Parts() {
		samples = append(samples, formatSamples(strings.TrimPrefix(part.Op, "is"))...)
	}
	return samples
}

// formatSamples returns strings of a format, or of what a CEL function such as isIP tests for.
func formatSamples(format string) []any {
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
