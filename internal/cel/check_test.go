package cel

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestEachCELFeatureBelongsToOneRule(t *testing.T) {
	for _, feature := range compat.Features() {
		owners := slices.DeleteFunc(finding.Names(), func(rule string) bool {
			return !strings.HasPrefix(rule, "cel") || !slices.Contains(finding.FeaturesOf(rule), feature)
		})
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
	if f := problems[0].Finding; f.File != "schema.yaml" || f.Line != 11 || f.Path != "hosts[*]" || f.Rule != finding.CELFunction ||
		f.Message != "isIP() needs Kubernetes 1.31" || f.Call != "isIP" || f.Subject != "isIP(self)" || f.Feature != compat.CELNetwork {
		t.Errorf("finding: %+v", f)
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
