package cel

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// schemaCase is an item of testdata/schemas.yaml.
type schemaCase struct {
	name                   string
	schema, check, lowered *manifest.Node
}

func schemaCases(t *testing.T) []schemaCase {
	var cases []schemaCase
	for _, item := range parse(t, read(t, "testdata/schemas.yaml")).Items() {
		c := schemaCase{name: item.Get("name").Text(), schema: item.Get("root"), check: item.Get("check"), lowered: item.Get("lowered")}
		if c.schema == nil {
			c.schema = below(item.Get("field"))
		}
		cases = append(cases, c)
	}
	return cases
}

func TestCheckNamesTheReleasesThatRefuseASchema(t *testing.T) {
	engine := New()
	for _, c := range schemaCases(t) {
		sets := map[string]compile.Releases{}
		for v, outcome := range outcomes(engine.Check(c.schema, compat.Target{})) {
			if outcome != compat.Works {
				sets[outcome.String()] |= compile.Release(v)
			}
		}
		got, want := map[string]string{}, map[string]string{}
		for outcome, set := range sets {
			got[outcome] = set.String()
		}
		for _, expected := range c.check.Entries() {
			want[expected.Key] = expected.Value
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s: %v, want %v\n%v", c.name, got, want, engine.Check(c.schema, compat.Target{}))
		}
	}
}

func TestLowerGivesUpOnlyWhatItMustAndSaysSo(t *testing.T) {
	engine := New()
	for at, c := range schemaCases(t) {
		for _, to := range someTargets(at) {
			expectSoundLowering(t, engine, c.name, c.schema.Clone(), to)
		}
		for _, expected := range c.lowered.Entries() {
			schema := c.schema.Clone()
			var kinds []string
			for _, f := range lowerFor(engine, schema, target(t, expected.Key)) {
				kinds = append(kinds, cmp.Or(string(f.Impact), string(f.Effect), string(f.Severity))+" "+f.Rule)
				if f.Line == 0 || f.Path == "" || (f.Effect == report.Weakened) != (f.Severity == report.SeverityWarning) {
					t.Errorf("%s for %s: incomplete finding %+v", c.name, expected.Key, f)
				}
			}
			for _, want := range expected.Entries() {
				if want.Key == "findings" {
					if !slices.Equal(kinds, want.Texts()) {
						t.Errorf("%s for %s: findings %q, want %q", c.name, expected.Key, kinds, want.Texts())
					}
				} else if got := schema.Get("properties", "f", want.Key); !got.Equal(want) {
					t.Errorf("%s for %s: %s is %s, want %s", c.name, expected.Key, want.Key, got.JSON(), want.JSON())
				}
			}
		}
	}
}
