package upgrade

import (
	"flag"
	"reflect"
	"sync"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

var seeds = flag.Uint64("seeds", 30, "how many random upgrades to try")

func TestTheShortcutsAgreeWithUpstreamOnRandomUpgrades(t *testing.T) {
	taken, refused := 0, 0
	for seed := range *seeds {
		g := schematest.New(seed)
		spec := g.Spec()
		old, oldErr := apiserver.New(crd.Of(schematest.CRD("example.com", spec)), schematest.Version)
		next, nextErr := install(crd.Of(schematest.CRD("example.com", g.Edit(g.Edit(spec)))), compat.Newest)
		if oldErr != nil || nextErr != nil {
			t.Fatal(oldErr, nextErr)
		}
		for _, object := range g.Objects(old, 6) {
			read := next.storage.Read(object)
			stored, refusals := next.storage.Create(object)
			tried := &trial{version: next.storage, given: object, stored: read}
			if faults := tried.try(); !reflect.DeepEqual(read["spec"], stored["spec"]) || (len(faults) == 0) != (len(refusals) == 0) {
				t.Errorf("seed %d: read %s with %d faults; upstream stores %s, and says %v", seed, schema.Spell(read), len(faults), schema.Spell(stored), refusals)
			} else if len(faults) == 0 {
				continue
			}
			for edit := range tried.edits(nil) {
				faults := tried.refusingEdit(edit)
				if _, refusals := next.storage.Replace(read, edit.Object, false); (len(faults) == 0) != (len(refusals) == 0) {
					t.Errorf("seed %d: the edit of %s in %s meets %d faults; upstream says %v", seed, edit.At, schema.Spell(read), len(faults), refusals)
				} else if len(faults) == 0 {
					taken++
				} else {
					refused++
				}
			}
		}
	}
	if taken < 50 || refused < 50 {
		t.Errorf("of the edits of faulty objects, only %d were taken and %d refused", taken, refused)
	}
}

func TestAPlainRuleIsTrueOnlyWhereCELAgrees(t *testing.T) {
	const fields = `s: {type: string}, i: {type: integer}, max: {type: integer}, f: {type: number}, wait: {type: string, format: duration},
  none: {type: string, nullable: true}, gone: {type: string}, a-b: {type: boolean}, m: {type: object, additionalProperties: {type: string}},
  l: {type: array, items: {type: object, properties: {k: {type: integer}}}}`
	value, err := manifest.ParseNode("", []byte(`{s: é/b, i: 2, max: 9223372036854775807, f: 2, wait: 1s, none: null, a-b: true, m: {k: v}, l: [{k: 1}, {k: 2}, {k: 2}]}`))
	if err != nil {
		t.Fatal(err)
	}
	// Each test is also tried with a ! before it. The value says whether the shortcut decides it.
	for test, isKnown := range map[string]bool{
		"self.s == 'é/b'": true, "size(self.s) == 3": true, "self.s.startsWith('b')": true, "self.s.endsWith('b')": true, "self.s.contains('/')": true,
		"self.s.matches('^.{3}$')": true, "self.i >= 2 && self.i < 2": true, "self.i in [1, 2]": true, "self.i + -3 > 0": true, "self.a__dash__b == true": true,
		"has(self.none) || has(self.gone)": true, "(has(self.s) ? self.i : 0) == 2": true, "self.i == oldSelf.i": true, "self.l[1].k == 2": true,
		"self.l.all(x, self.l.exists_one(y, x.k == y.k))": true, "self.l.exists(x, x.k == 1)": true, "self.l.filter(x, x.k == 2)[1].k == 2": true,
		"self.gone == ''": false, "self.none == ''": false, "self.max + 1 > 0": false, "self.l[3].k == 1": false, "self.f == 2": false,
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
			isTrue := (&plainRule{patterns: &sync.Map{}}).isTrue(c.Rule, self, self)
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
