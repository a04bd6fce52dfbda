//go:build corpus

package sample_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestCorpusRulesAreMostlyBroken(t *testing.T) {
	wantRulesBroken(t, "gateway-api/crds/*.yaml", 90)
	wantRulesBroken(t, "istio/new/*.yaml", 85)
}

func TestBehaviourOfTheSearchOnOpenShiftsRules(t *testing.T) {
	wantRulesBroken(t, "openshift/*/crd.yaml", 85)
}

func wantRulesBroken(t *testing.T, pattern string, percent int) {
	files, _ := filepath.Glob(filepath.Join("../../../shared/corpus", pattern))
	isBroken := map[string]bool{}
	cases, keywords, brokenKeywords := 0, 0, 0
	for _, file := range files {
		for _, validator := range validatorsIn(t, file) {
			broken := map[*schema.Constraint]bool{}
			for c := range sample.NewSearch(t.Context(), validator, sample.Options{}).Cases() {
				cases++
				broken[c.Constraint] = broken[c.Constraint] || len(c.Refusals) > 0
			}
			for _, s := range validator.Schema.Paths() {
				for _, c := range s.Constraints() {
					switch {
					case c.Rule != nil:
						isBroken[c.Rule.Rule] = isBroken[c.Rule.Rule] || broken[c]
					case broken[c]:
						keywords, brokenKeywords = keywords+1, brokenKeywords+1
					case !c.Implied:
						keywords++
					}
				}
			}
		}
	}
	count := 0
	for rule, broken := range isBroken {
		if broken {
			count++
		} else {
			t.Logf("not broken: %q", rule)
		}
	}
	t.Logf("%d cases break %d of %d distinct rules, and %d of %d keywords", cases, count, len(isBroken), brokenKeywords, keywords)
	if len(files) == 0 || count*100 < len(isBroken)*percent {
		t.Errorf("fewer than %d%% of the rules are broken", percent)
	}
}

func validatorsIn(t testing.TB, file string) (validators []*apiserver.Validator) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	objects, err := manifest.Parse(file, text)
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range crd.Among(objects) {
		for _, version := range d.VersionNames() {
			validator, err := apiserver.New(d, version)
			if err != nil {
				t.Fatal(err)
			}
			validators = append(validators, validator)
		}
	}
	return validators
}

func BenchmarkCasesOfGatewayAPI(b *testing.B) {
	files, _ := filepath.Glob("../../../shared/corpus/gateway-api/crds/*.yaml")
	for b.Loop() {
		cases := 0
		for _, file := range files {
			// A CRD's versions have the same schema.
			if validators := validatorsIn(b, file); len(validators) > 0 {
				cases += len(slices.Collect(sample.NewSearch(b.Context(), validators[0], sample.Options{}).Cases()))
			}
		}
		b.ReportMetric(float64(cases), "cases")
	}
}
