package cel

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

func overloadsOf(env *cel.Env) map[string]bool {
	ids := map[string]bool{}
	for _, function := range env.Functions() {
		for _, overload := range function.OverloadDecls() {
			ids[overload.ID()] = true
		}
	}
	return ids
}

// A newer Kubernetes library fails this until its new functions are in the table.
func TestEachOverloadArrivesWhenTheLibrarySaysItDoes(t *testing.T) {
	linked := overloadsOf(New().strict())
	// cel-go added these by itself, and the first releases had no versioned environment.
	unversioned := []compat.Feature{
		compat.CELGlobalMatches, compat.CELListEnds, compat.CELMixedNumbers, compat.CELAuthorizer,
	}
	for _, v := range everyRelease().versions() {
		offered := overloadsOf(environment.MustBaseEnvSet(version.MajorMinor(1, uint(v-1))).NewExpressionsEnv())
		for id := range linked {
			feature := overloadFeature(id)
			if has := feature == "" || having(feature).has(v); has != offered[id] && !slices.Contains(unversioned, feature) {
				t.Errorf("%s on %s: the table says %t (%q), the library %t", id, v, has, feature, offered[id])
			}
		}
	}
}

func TestEachCELFeatureBelongsToOneRule(t *testing.T) {
	for _, feature := range compat.Features() {
		owners := slices.DeleteFunc(Rules(), func(doc Doc) bool { return !slices.Contains(doc.Features, feature) })
		if strings.HasPrefix(string(feature), "cel-") && len(owners) != 1 {
			t.Errorf("%s belongs to %d rules", feature, len(owners))
		}
	}
}

func TestCheckWarnsOfEarlyPatchReleases(t *testing.T) {
	for rule, want := range map[string][]string{
		"self.l.join() == 'a'":              {"before 1.27.2, join()"},
		"self.s.lowerAscii().matches('^a')": {"before 1.26.9, the result", "before 1.27.6, the result", "before 1.28.2, the result"},
		"size(self.s) == size(self.t)":      {"before 1.25.1, a computed number"},
		"self.s == self.t":                  nil,
	} {
		problems := slices.DeleteFunc(New().Check(below(withRule(selfSchema(t), rule)), compat.Target{}), func(p Problem) bool { return p.Outcome != compat.Works })
		if !slices.EqualFunc(problems, want, func(p Problem, start string) bool { return strings.HasPrefix(p.Finding.Message, start) }) {
			t.Errorf("%s: %v, want %q", rule, problems, want)
		}
	}
}

func TestAProblemNamesItsLineFieldAndCause(t *testing.T) {
	problems := New().Check(parse(t, `type: object
properties:
  hosts:
    type: array
    maxItems: 4
    items:
      type: string
      maxLength: 64
      x-kubernetes-validations:
      - message: must be an address
        rule: isIP(self)
`), compat.Target{})
	if len(problems) != 1 {
		t.Fatalf("problems: %v", problems)
	}
	if f := problems[0].Finding; f.File != "schema.yaml" || f.Line != 11 || f.Path != "hosts[*]" || f.Rule != functionRule ||
		f.Message != "isIP() needs Kubernetes 1.31" {
		t.Errorf("finding: %+v", f)
	}
}

func TestASchemaWithoutRulesBuildsNoEnvironment(t *testing.T) {
	engine := New()
	engine.strict = func() *cel.Env {
		t.Error("an environment was built")
		return strictEnv()
	}
	if problems, findings := engine.Check(selfSchema(t), compat.Target{}), lowerFor(engine, selfSchema(t), compat.All()); len(problems)+len(findings) > 0 {
		t.Errorf("%v %v", problems, findings)
	}
}

func TestAnEngineServesManyGoroutinesAlike(t *testing.T) {
	engine, to := New(), target(t, "1.25..")
	results := make([]*manifest.Node, 4)
	var group sync.WaitGroup
	for at := range results {
		results[at] = manifest.NewList()
		cases := schemaCases(t)
		group.Go(func() {
			for _, c := range cases {
				lowerFor(engine, c.schema, to)
				results[at].Append(c.schema)
			}
		})
	}
	group.Wait()
	for _, result := range results[1:] {
		if !result.Equal(results[0]) {
			t.Error("the goroutines' results differ")
		}
	}
}
