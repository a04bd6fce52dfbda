package compile

import (
	"slices"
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
	for _, v := range EveryRelease().Versions() {
		offered := overloadsOf(environment.MustBaseEnvSet(version.MajorMinor(1, uint(v-1))).NewExpressionsEnv())
		for id := range linked {
			feature := overloadFeature(id)
			if has := feature == "" || ReleasesWith(feature).Has(v); has != offered[id] && !slices.Contains(unversioned, feature) {
				t.Errorf("%s on %s: the table says %t (%q), the library %t", id, v, has, feature, offered[id])
			}
		}
	}
}

func TestASchemaWithoutRulesBuildsNoEnvironment(t *testing.T) {
	compiler := New()
	compiler.strict = func() *cel.Env {
		t.Error("an environment was built")
		return strictEnv()
	}
	schema, err := manifest.ParseNode("schema.yaml", []byte("{type: object, properties: {a: {type: string}}}"))
	if entries := compiler.Entries(schema, false); err != nil || len(entries) > 0 {
		t.Errorf("%v %v", entries, err)
	}
}
