package evaluate

import (
	"testing"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestARuleSurelyHoldsOnlyWhereCELAgrees(t *testing.T) {
	const fields = `s: {type: string}, i: {type: integer}, max: {type: integer}, f: {type: number}, wait: {type: string, format: duration},
  none: {type: string, nullable: true}, gone: {type: string}, odd: {type: string}, a-b: {type: boolean}, m: {type: object, additionalProperties: {type: string}},
  l: {type: array, items: {type: object, properties: {k: {type: integer}}}}`
	value, err := manifest.ParseNode("", []byte(`{s: é/b, i: 2, max: 9223372036854775807, f: 2, wait: 1s, none: null, odd: 1, a-b: true, m: {k: v}, l: [{k: 1}, {k: 2}, {k: 2}]}`))
	if err != nil {
		t.Fatal(err)
	}
	// Each test is also tried with a ! before it. The value says whether the shortcut decides it.
	for test, isKnown := range map[string]bool{
		"self.s == 'é/b'": true, "size(self.s) == 3": true, "self.s.startsWith('b')": true, "self.s.endsWith('b')": true, "self.s.contains('/')": true,
		"self.s.matches('^.{3}$')": true, "self.i >= 2 && self.i < 2": true, "self.i in [1, 2]": true, "self.i + -3 > 0": true, "self.a__dash__b == true": true,
		"has(self.none) || has(self.gone)": true, "(has(self.s) ? self.i : 0) == 2": true, "self.i == oldSelf.i": true, "self.l[1].k == 2": true,
		"self.l.all(x, self.l.exists_one(y, x.k == y.k))": true, "self.l.exists(x, x.k == 1)": true, "self.l.filter(x, x.k == 2)[1].k == 2": true,
		"has(self.odd)": false, "self.gone == ''": false, "self.none == ''": false, "self.max + 1 > 0": false, "self.l[3].k == 1": false, "self.f == 2": false,
		"self.wait == '1s'": false, "has(self.m.k)": false, "self.l == oldSelf.l": false, "self.s.matches(self.s)": false,
	} {
		node, err := manifest.ParseNode("", []byte(`{type: object, properties: {`+fields+`}, x-kubernetes-validations: [{rule: "`+test+`"}, {rule: "!(`+test+`)"}]}`))
		if err != nil {
			t.Fatal(err)
		}
		field, _ := schema.Read(node)
		known := false
		for _, c := range field.Constraints()[1:] {
			self := schema.ValueOf(value)
			isTrue := SurelyHolds(c.Rule, self, self)
			if isTrue && c.Judge(self, self) != syntax.True {
				t.Errorf("%s is not true for cel-go", c.Rule.Rule)
			}
			known = known || isTrue
		}
		if known != isKnown {
			t.Errorf("%s: decided is %v", test, known)
		}
	}
}
