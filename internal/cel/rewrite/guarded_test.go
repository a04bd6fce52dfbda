package rewrite

import (
	"fmt"
	"testing"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestGuardedTestsFirstAndKeepsWhatTheRuleMeant(t *testing.T) {
	const fields = `{type: object, required: [r], properties: {r: {type: integer}, i: {type: integer},
		s: {type: string}, t: {type: string}, l: {type: array, items: {type: string}}}, x-kubernetes-validations: [{rule: %q}]}`
	for rule, want := range map[string]string{
		"self.r > 3":                             "",
		"!has(self.i) || self.i > 3":             "",
		"self.i > 0":                             "!has(self.i) || self.i > 0",
		"self.s == 'a' || self.r > 3":            "has(self.s) && self.s == 'a' || self.r > 3",
		"self.s != 'a' || self.r > 3":            "!has(self.s) || self.s != 'a' || self.r > 3",
		"self.s != ''":                           "has(self.s) && self.s != ''",
		"self.l != []":                           "has(self.l) && self.l != []",
		"size(self.l) > 0":                       "has(self.l) && size(self.l) > 0",
		"size(self.l) >= 1":                      "has(self.l) && size(self.l) >= 1",
		"self.r > 3 ? self.l.size() != 0 : true": "(self.r > 3) ? (has(self.l) && self.l.size() != 0) : true",
		"self.s == '' || self.t == ''":           "!has(self.s) || self.s == '' || !has(self.t) || self.t == ''",
		"self.s == oldSelf.s":                    "has(self.s) == has(oldSelf.s) && (!has(self.s) || self.s == oldSelf.s)",
	} {
		node, err := manifest.ParseNode("schema.yaml", fmt.Appendf(nil, fields, rule))
		if err != nil {
			t.Fatal(err)
		}
		s, err := schema.Read(node)
		if err != nil {
			t.Fatal(err)
		}
		if got := Guarded(s.Rules[0]); got != want {
			t.Errorf("%s:\n got %s\nwant %s", rule, got, want)
		}
	}
}
