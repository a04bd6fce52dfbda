package diff

import (
	"regexp"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/report"
)

// sentence ends at a full stop that no small letter or digit follows, so that "e.g. this" and "v1.2" stay whole.
var sentence = regexp.MustCompile(`(?s)^\s*(.*?[.!?])(?:\s+[^\sa-z0-9]|\s*$)`)

var paragraphEnd = regexp.MustCompile(`\S\s*\n\s*\n`)

// describeNew returns what release notes say of a new field.
func describeNew(field *schema.Schema) *report.NewField {
	summary := field.Source.Get("description").Text()
	if end := paragraphEnd.FindStringIndex(summary); end != nil {
		summary = summary[:end[1]]
	}
	if found := sentence.FindStringSubmatch(summary); found != nil {
		summary = found[1]
	}
	return &report.NewField{Type: wholeTypeName(field), Summary: unwrapped(summary)}
}

func wholeTypeName(s *schema.Schema) string {
	switch {
	case s.Item != nil:
		return "list of " + wholeTypeName(s.Item)
	case s.Value != nil && len(s.Fields) == 0:
		return "map of " + wholeTypeName(s.Value)
	}
	return typeName(s)
}
