package guarantees

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

var nearMisses = flag.Int("near-misses", 200, "how many strings each rule of testdata/strings.yaml is tried on")

// spelling is a CRD whose spec has one rule, with objects on both sides of it.
type spelling struct {
	rule     string
	original *manifest.Object
	objects  []map[string]any
}

func widget(group string, spec any) map[string]any {
	return map[string]any{"apiVersion": group + "/v1", "kind": "Widget", "metadata": map[string]any{"generateName": "a-"}, "spec": spec}
}

// stringSpellings puts each rule on a string that may be null.
func stringSpellings(t *testing.T) (all []spelling) {
	t.Helper()
	data, err := os.ReadFile("testdata/strings.yaml")
	sets, parseErr := manifest.ParseNode("strings.yaml", data)
	if err := errors.Join(err, parseErr); err != nil {
		t.Fatal(err)
	}
	for _, set := range sets.Items() {
		texts := near(set.Get("seeds").Texts())
		for _, rule := range set.Get("rules").Texts() {
			group := fmt.Sprintf("rule%d.example.com", len(all))
			text := schematest.Schema{Type: "string", Nullable: true, MaxLength: new(int64(400)), XValidations: []apiextensionsv1.ValidationRule{{Rule: rule}}}
			s := spelling{rule: rule, original: schematest.CRD(group, schematest.Schema{Type: "object", Properties: map[string]schematest.Schema{"f": text}})}
			for _, value := range append([]any{nil}, texts...) {
				s.objects = append(s.objects, widget(group, map[string]any{"f": value}))
			}
			all = append(all, s)
		}
	}
	return all
}

// endless matches the quantities that the library takes minutes to parse.
var endless = regexp.MustCompile(`^[+-]?[\d.]*[1-9][\d.]*[eE][+-]?\d{4,}$`)

// undecided matches the strings of which keywords cannot tell whether they are a quantity. Lowering says so.
var undecided = regexp.MustCompile(`^[+-]?\.?[eE][+-]?\d{10,}$`)

func isUndecided(object map[string]any) bool {
	text, _ := object["spec"].(map[string]any)["f"].(string)
	return undecided.MatchString(text)
}

// near returns the seeds, and strings a few edits from them. A seed that is a large number stands for names of about that length.
func near(seeds []string) (texts []any) {
	for _, seed := range slices.Clone(seeds) {
		if length, err := strconv.Atoi(seed); err == nil && length > 50 {
			long := strings.Repeat("a", length-2)
			seeds = append(seeds, long+"aa", long+"aa-", long+"-a/a", "a/"+long+"aa")
		}
	}
	letters := []rune(strings.Join(seeds, "") + "0019fF:.-/ \né")
	random := rand.New(rand.NewPCG(1, 3))
	for n := range *nearMisses {
		text := []rune(seeds[n%len(seeds)])
		for edits := min(n/len(seeds), 1+random.IntN(3)); edits > 0; edits-- {
			from := random.IntN(len(text) + 1)
			to := min(len(text), from+random.IntN(3))
			insert := [][]rune{nil, {letters[random.IntN(len(letters))]}, slices.Repeat(text[from:to], 2)}[random.IntN(3)]
			text = slices.Concat(text[:from], insert, text[to:])
		}
		if !endless.MatchString(string(text)) {
			texts = append(texts, string(text))
		}
	}
	return texts
}

// objectSpellings have rules on the fields of one object, each of which may be absent, and some null.
func objectSpellings(t *testing.T) (all []spelling) {
	t.Helper()
	const fields = `{type: object, properties: {
  kind: {type: string, enum: [A, B, C], default: A}, a: {type: string, maxLength: 9}, b: {type: integer}, c: {type: boolean},
  n1: {type: string, maxLength: 9, nullable: true}, n2: {type: integer, nullable: true}, ratio: {type: number},
  port: {x-kubernetes-int-or-string: true, x-kubernetes-validations: [{rule: "type(self) == int ? self > 0 : self.startsWith('a')"}]},
  inner: {type: object, properties: {a: {type: string, maxLength: 9}, b: {type: integer}}},
  list: {type: array, maxItems: 3, items: {type: object, properties: {a: {type: string, maxLength: 9}}}},
  words: {type: array, maxItems: 3, items: {type: string, maxLength: 9}}, map: {type: object, maxProperties: 3, additionalProperties: {type: integer}}}}`
	for at, rule := range []string{
		"(has(self.a)?1:0)+(has(self.b)?1:0)+(has(self.n1)?1:0) == 1",
		"[has(self.a),has(self.b),has(self.c)].filter(x,x==true).size() <= 1",
		"[has(self.n1),has(self.n2)].exists_one(x, x)",
		"(has(self.a)?1:0)+(has(self.n2)?1:0) >= 1",
		"has(self.kind) && self.kind == 'B' ? has(self.b) : !has(self.b)",
		"self.kind in ['A', 'C'] || has(self.n1)",
		"has(self.a) == has(self.n2)",
		"!has(self.n1) || self.n1 == 'a' || self.n1.endsWith('b')",
		"self.?n1.orValue('a') != 'a'",
		"self.?inner.a.orValue('').size() > 1 ? !has(self.b) : self.?b.orValue(0) < 3",
		"self.inner.b >= 2 || self.c",
		"!has(self.ratio) || self.ratio > 0.0 && self.ratio <= 3.0",
		"!has(self.list) || self.list.all(x, has(x.a) && x.a.matches('^a'))",
		"!has(self.list) || !self.list.exists(x, x.a == 'a')",
		"!has(self.words) || 'a' in self.words || size(self.words) == 2",
		"!has(self.map) || !('a' in self.map) && size(self.map) != 1",
		"!(has(self.c) && !self.c && self.kind != 'A')",
	} {
		var schema schematest.Schema
		if err := yaml.Unmarshal([]byte(fields), &schema); err != nil {
			t.Fatal(err)
		}
		group := fmt.Sprintf("shape%d.example.com", at)
		port := schema.Properties["port"]
		schema.Properties["port"] = schematest.Schema{XIntOrString: true}
		objects := schematest.New(1).Objects(validator(t, schematest.CRD(group, schema)), 300)
		schema.Properties["port"], schema.XValidations = port, []apiextensionsv1.ValidationRule{{Rule: rule}}
		// A null in a field that is not nullable is outside the guarantees.
		original := validator(t, schematest.CRD(group, schema))
		objects = slices.DeleteFunc(objects, func(object map[string]any) bool {
			stored, _ := original.Create(object)
			return !holds(stored["spec"], object["spec"])
		})
		all = append(all, spelling{rule, schematest.CRD(group, schema), objects})
	}
	return all
}

// lowered fails the test if any validation is lost, but for that of undecided strings.
func (s spelling) lowered(t *testing.T, engine *patches.Engine, release compat.Version) *manifest.Object {
	t.Helper()
	lowered := s.original.Clone()
	for _, f := range engine.Lower(lowered, compat.Only(release), nil) {
		mayLose := release < compat.CEL.Since() && strings.Contains(strings.ToLower(s.rule), "quantity")
		if f.Severity == report.SeverityError || f.Effect == report.Weakened && f.Impact != report.Display && !mayLose {
			t.Errorf("%s for %s: %s", s.rule, release, f.Message)
		}
	}
	return lowered
}

func TestEachOlderSpellingAcceptsWhatTheOriginalDoes(t *testing.T) {
	engine := patches.NewEngine()
	for _, s := range schematest.Some(append(stringSpellings(t), objectSpellings(t)...)) {
		original, accepted := validator(t, s.original), 0
		older := map[string]*apiserver.Validator{"CEL": validator(t, s.lowered(t, engine, 25)), "keywords": validator(t, s.lowered(t, engine, 21))}
		for _, object := range s.objects {
			_, refusals := original.Create(object)
			accepted += 1 - min(len(refusals), 1)
			for form, v := range older {
				if _, now := v.Create(object); (len(now) == 0) != (len(refusals) == 0) && (form == "CEL" || len(now) > 0 || !isUndecided(object)) {
					t.Errorf("%s as %s, on %#v:\noriginal: %v\nnow: %v", s.rule, form, object["spec"], refusals, now)
					delete(older, form)
				}
			}
		}
		if accepted < 2 || accepted == len(s.objects) {
			t.Errorf("%s accepts %d of %d objects, which proves little", s.rule, accepted, len(s.objects))
		}
	}
}

func TestDiffCallsEachLosslessRewriteCompatible(t *testing.T) {
	engine, rewritten := patches.NewEngine(), 0
	for _, s := range schematest.Some(append(stringSpellings(t), objectSpellings(t)...)) {
		for _, release := range []compat.Version{25, 28, 30} {
			lowered := s.original.Clone()
			findings := engine.Lower(lowered, compat.Target{From: release, To: compat.Newest}, nil)
			if len(findings) == 0 || slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Effect != report.Lossless }) {
				continue
			}
			rewritten++
			changes, err := diff.Compare(t.Context(), engine, []*manifest.Object{s.original}, []*manifest.Object{lowered})
			if err != nil || report.Failed(changes) {
				t.Errorf("%s for %s: %v %+v", s.rule, release, err, changes)
			}
		}
	}
	if rewritten < schematest.Rounds(60) {
		t.Errorf("only %d rules were rewritten", rewritten)
	}
}
