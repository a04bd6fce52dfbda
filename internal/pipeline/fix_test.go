package pipeline

import (
	"flag"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/fix"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var seeds = flag.Int("seeds", 24, "how many random CRDs the property test of fixes tries")

// plantedFields add the bugs that random schemas seldom have.
const plantedFields = `
wait: {type: string, format: duration}
zone: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self == oldSelf}]}
word: {type: string, pattern: '^a|b$'}
count: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: 'int(self) < 5'}]}
pair: {type: object, properties: {a: {type: integer}, b: {type: boolean}}, x-kubernetes-validations: [{rule: 'self.b ? self.a > 3 : true'}]}
size: {type: integer, minimum: 2, enum: [1, 2, 3], x-kubernetes-validations: [{rule: self > 0}]}
`

func validatorOf(t *testing.T, d crd.Definition) *apiserver.Validator {
	t.Helper()
	v, err := apiserver.New(d, schematest.Version)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// withoutRules lets the generator draw objects on both sides of each rule.
func withoutRules(d crd.Definition) crd.Definition {
	d = crd.Of(d.Clone())
	d.Walk(func(_ string, field *manifest.Field) bool {
		field.Schema.Delete(crd.XValidations)
		return true
	})
	return d
}

// effect is one way in which a fix can change what a server does, with the words by which its Changes own up to that.
type effect struct {
	name  string
	words *regexp.Regexp
}

var (
	refusesMore = effect{"refuses more", regexp.MustCompile(`now refused`)}
	acceptsMore = effect{"accepts more", regexp.MustCompile(`let in|now passes`)}
	storesOther = effect{"stores something else", regexp.MustCompile(`now stored|now pruned|default`)}
)

// effectOn compares one write before and after a fix: a create, or with stored an update.
func effectOn(before, after *apiserver.Validator, stored, object map[string]any) (_ effect, refusedBefore []apiserver.Refusal) {
	write := func(v *apiserver.Validator) (map[string]any, []apiserver.Refusal) {
		if stored == nil {
			return v.Create(object)
		}
		return v.Update(stored, object, false)
	}
	was, refusedBefore := write(before)
	is, refusedAfter := write(after)
	switch {
	case len(refusedBefore) == 0 && len(refusedAfter) > 0:
		return refusesMore, refusedBefore
	case len(refusedBefore) > 0 && len(refusedAfter) == 0:
		return acceptsMore, refusedBefore
	case len(refusedBefore) == 0 && !reflect.DeepEqual(was["spec"], is["spec"]):
		return storesOther, refusedBefore
	}
	return effect{}, refusedBefore
}

// Upstream's validators are the judge, on objects that were drawn with no knowledge of the fixes.
func TestASafeFixChangesNothingAndAnyOtherOnlyWhatItSays(t *testing.T) {
	planted, err := manifest.ParseNode("planted", []byte(plantedFields))
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]int{}
	for seed := range uint64(*seeds) {
		g := schematest.New(seed)
		d := crd.Of(schematest.CRD("example.com", g.Spec()))
		field := planted.Children[int(seed)%len(planted.Children)]
		d.Schema(schematest.Version).Ensure("properties", "spec", "properties").Set(field.Key, field.Detached(nil))
		r, err := Check(t.Context(), Options{NoConfig: true, Inputs: []string{"-"}, Stdin: strings.NewReader(string(d.Root.JSON()))})
		if err != nil {
			t.Fatal(seed, err)
		}
		before, objects := validatorOf(t, d), g.Objects(validatorOf(t, withoutRules(d)), 30)
		for _, f := range r.Findings {
			for _, offered := range f.Fixes {
				fixed, err := fix.Applied(d, offered.Edits)
				if err != nil {
					t.Fatal(seed, err)
				}
				seen[fmt.Sprint("safe: ", offered.Safe)]++
				for _, got := range effects(t, before, validatorOf(t, fixed), f, objects) {
					seen[got.name]++
					if offered.Safe || !got.words.MatchString(offered.Changes) {
						t.Errorf("seed %d: after %+v for %s at %s, the CRD %s:\n%s", seed, offered, f.Rule, f.Path, got.name, d.Root.JSON())
						break
					}
				}
			}
		}
	}
	t.Log(seen)
	if seen["safe: true"] == 0 || seen[refusesMore.name] == 0 || seen[acceptsMore.name] == 0 {
		t.Errorf("too little was tried: %v", seen)
	}
}

// effects creates each object, and sends it as an update of the one before it.
func effects(t *testing.T, before, after *apiserver.Validator, f report.Finding, objects []map[string]any) (found []effect) {
	t.Helper()
	var last map[string]any
	for _, object := range objects {
		object["metadata"] = map[string]any{"name": "one"}
		for _, stored := range []map[string]any{nil, last} {
			got, refused := effectOn(before, after, stored, object)
			if got.name != "" {
				found = append(found, got)
			}
			if f.Rule == finding.CELError && got == acceptsMore && !slices.ContainsFunc(refused, func(r apiserver.Refusal) bool { return r.EvaluationError() != "" }) {
				t.Errorf("the fix for %s lets in %v, on which no rule ended in an error", f.Subject, object)
			}
		}
		if stored, refused := before.Create(object); len(refused) == 0 {
			last = stored
		}
	}
	return found
}
