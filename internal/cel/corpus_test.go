//go:build corpus

package cel

import (
	"path/filepath"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const corpus = "../../../shared/corpus/"

// corpusSchemas returns each schema that has rules, by its file and versions.
func corpusSchemas(t testing.TB, patterns ...string) map[string]*manifest.Node {
	schemas := map[string]*manifest.Node{}
	for _, pattern := range patterns {
		names, err := filepath.Glob(corpus + pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("no file matches %s: %v", corpus+pattern, err)
		}
		for _, name := range names {
			objects, err := manifest.Parse(name, []byte(read(t, name)))
			if err != nil {
				t.Fatal(err)
			}
			for _, object := range slices.DeleteFunc(objects, func(o *manifest.Object) bool { return !o.IsCRD() }) {
				for _, schema := range object.Schemas() {
					if len(entriesByLine(schema.Root)) > 0 {
						schemas[name[len(corpus):]+" "+schema.Versions[0]] = schema.Root
					}
				}
			}
		}
	}
	return schemas
}

func entriesByLine(schema *manifest.Node) map[int]*manifest.Node {
	entries := map[int]*manifest.Node{}
	manifest.Walk(schema, func(field *manifest.Field) bool {
		for _, node := range field.Schema.Get(crd.XValidations).Items() {
			_, line := node.Position()
			entries[line] = node
		}
		return true
	})
	return entries
}

// withOnlyLine returns the schema with one rule left, and that without its other keys.
func withOnlyLine(schema *manifest.Node, line int) *manifest.Node {
	schema = schema.Clone()
	manifest.Walk(schema, func(field *manifest.Field) bool {
		field.Schema.Get(crd.XValidations).DeleteFunc(func(node *manifest.Node) bool {
			node.Delete(compile.MessageExpressionKey)
			_, at := node.Position()
			return at != line
		})
		return true
	})
	return schema
}

func TestCorpusLosesNoRuleThatAServerTakes(t *testing.T) {
	engine, schemas := New(), corpusSchemas(t, "*/crds/*.yaml", "*/previous/*.yaml")
	for _, minor := range []string{"1.25", "1.29"} {
		s := start(t, minor)
		var kept, rewritten, dropped, misjudged, bounds int
		for name, original := range schemas {
			lowered := original.Clone()
			findings := lowerFor(engine, lowered, compat.Only(s.Minor))
			if causes := s.createCRD(t, lowered, metav1.DryRunAll); report.Failed(findings) || len(causes) > 0 {
				t.Errorf("%s on %s: %v %v", name, minor, findings, causes)
			}
			expected := outcomes(engine.Check(original, compat.Target{}))[s.Minor]
			if causes := s.createCRD(t, original, metav1.DryRunAll); (expected == compat.Rejected) != (len(causes) > 0) {
				t.Errorf("%s as it is on %s: expected %s, and the server says %v", name, minor, expected, causes)
			}
			for _, f := range findings {
				t.Logf("%s on %s: %s: %s", name, minor, f.Path, f.Message)
				if f.Rule == finding.CELCost && f.Effect == report.Lossless {
					bounds++
				}
			}
			after := entriesByLine(lowered)
			for line, node := range entriesByLine(original) {
				switch {
				case after[line] != nil && after[line].Get(compile.RuleKey).Equal(node.Get(compile.RuleKey)):
					kept++
				case after[line] != nil:
					rewritten++
				case len(s.createCRD(t, withOnlyLine(original, line), metav1.DryRunAll)) > 0:
					dropped++
				case outcomes(engine.Check(withOnlyLine(original, line), compat.Target{}))[s.Minor] == compat.Misjudged:
					misjudged++
				default:
					t.Errorf("%s, line %d: dropped for %s, which takes it", name, line, minor)
				}
			}
		}
		t.Logf("%s: %d kept, %d rewritten, %d dropped as refused, %d dropped as misjudged; %d lossless changes for cost",
			minor, kept, rewritten, dropped, misjudged, bounds)
	}
}

func BenchmarkCheckOfGatewayAPI(b *testing.B) {
	schemas := corpusSchemas(b, "gateway-api/crds/*.yaml")
	for b.Loop() {
		engine := New()
		for _, schema := range schemas {
			engine.Check(schema, compat.Target{})
		}
	}
}
