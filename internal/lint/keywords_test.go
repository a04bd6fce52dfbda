package lint

import (
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/report"
)

// brief spells findings as their rules, each with the titles of its fixes.
func brief(findings []report.Finding) string {
	var parts []string
	for _, f := range findings {
		part := f.Rule
		for _, fix := range f.Fixes {
			part += "/" + fix.Title
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func TestAKeywordThatChecksNothingOrRefusesEverythingIsDead(t *testing.T) {
	for field, want := range map[string]string{
		"type: array, items: {type: string}, maxLength: 8":       "dead-keyword/Move maxLength to the entries/Write it as maxItems/Remove maxLength",
		"type: integer, maxLength: 2":                            "dead-keyword/Remove maxLength",
		"type: string, maximum: 5, exclusiveMaximum: true":       "dead-keyword/Write it as maxLength/Remove maximum",
		"type: string, multipleOf: 5":                            "dead-keyword/Remove multipleOf",
		"type: integer, exclusiveMinimum: true":                  "dead-keyword/Remove exclusiveMinimum",
		"type: string, format: '^[a-z]+$'":                       "dead-keyword/Write it as a pattern/Remove format",
		"type: string, format: IPv4":                             "dead-keyword/Use the format ipv4/Remove format",
		`type: string, pattern: "'^a+$'"`:                        "dead-keyword/Take the quotes out of the pattern/Remove pattern",
		"type: string, pattern: 'a^b'":                           "dead-keyword/Remove pattern",
		"type: string, pattern: '[a-z]*'":                        "dead-keyword/Anchor the pattern/Remove pattern",
		"type: string, pattern: '.*'":                            "",
		"type: string, format: binary":                           "",
		"type: integer, format: uint32":                          "",
		"x-kubernetes-int-or-string: true, maxLength: 3":         "",
		"x-kubernetes-preserve-unknown-fields: true, maximum: 3": "",
	} {
		if got := brief(warningsOn(t, "{type: object, properties: {f: {"+field+"}}}")); got != want {
			t.Errorf("%s:\n got %s\nwant %s", field, got, want)
		}
	}
}

func TestAnAnchorThatHoldsForOneBranchIsLoose(t *testing.T) {
	for pattern, want := range map[string]string{
		`^([0-9]+d)|(off)$`:   `"^(([0-9]+d)|(off))$"`,
		`(?i)^a$|b|^c$`:       `"(?i)^(a|b|c)$"`,
		`^[|]|\|$`:            `"^([|]|\\|)$"`,
		`^(a|b)$`:             "",
		`^$|^a$`:              "",
		`^a|b`:                "",
		`^a|b\$`:              "",
		`^(?s:a.*)|(?s:.*b)$`: "",
	} {
		got := ""
		for _, f := range warningsOn(t, "{type: object, properties: {f: {type: string, pattern: '"+pattern+"'}}}") {
			if f.Rule != "loose-anchor" || f.Witness == nil {
				t.Fatalf("%s gives %+v", pattern, f)
			}
			got = string(f.Fixes[0].Edits[0].Value)
		}
		if got != want {
			t.Errorf("%s is mended to %s, want %s", pattern, got, want)
		}
	}
}
