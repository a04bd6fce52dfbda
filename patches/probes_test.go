package patches

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

type probe struct {
	Name     string          `json:"name"`
	CRD      json.RawMessage `json:"crd"`
	Verdicts []verdict       `json:"verdicts"`
}

type verdict struct {
	On      string         `json:"on"`
	Result  report.Verdict `json:"result"`
	Fields  []string       `json:"fields"`
	Kubectl string         `json:"kubectl"`
	Objects map[string]struct {
		Refused json.RawMessage `json:"refused"`
	} `json:"objects"`
}

// formatProbes have each format, alone and in each junctor.
const formatProbes = "../testdata/format-probes.jsonl"

func readProbes(t *testing.T) []probe {
	t.Helper()
	return readProbeFile(t, "../testdata/probes.jsonl")
}

// readEdgeProbes returns odd and invalid CRDs, recorded from 1.15 on.
func readEdgeProbes(t *testing.T) []probe {
	t.Helper()
	return readProbeFile(t, "../testdata/edge-probes.jsonl")
}

func readProbeFile(t *testing.T, path string) []probe {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var probes []probe
	for line := range bytes.Lines(data) {
		var p probe
		if err := json.Unmarshal(line, &p); err != nil {
			t.Fatal(err)
		}
		probes = append(probes, p)
	}
	return probes
}

func (p probe) object(t *testing.T) *manifest.Object {
	t.Helper()
	return parse(t, p.Name+".json", string(p.CRD))
}

func parse(t *testing.T, name, text string) *manifest.Object {
	t.Helper()
	objects, err := manifest.Parse(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func parseTarget(t *testing.T, text string) compat.Target {
	t.Helper()
	target, _, err := compat.ParseTarget(text)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestCheckGivesEachRecordedVerdict(t *testing.T) {
	engine := NewEngine()
	for _, p := range slices.Concat(readProbes(t), readEdgeProbes(t), readProbeFile(t, formatProbes)) {
		t.Run(p.Name, func(t *testing.T) {
			result, _ := engine.Check(p.object(t), compat.Target{})
			for _, recorded := range p.Verdicts {
				for minor := range strings.FieldsSeq(recorded.On) {
					if got := result.Versions[minor]; got != recorded.Result {
						t.Errorf("on %s: got %s, recorded %s", minor, got, recorded.Result)
					}
				}
			}
		})
	}
}

func TestCheckWarnsWhereOnlyKubectlRefused(t *testing.T) {
	engine := NewEngine()
	for _, p := range readProbes(t) {
		for _, recorded := range p.Verdicts {
			if recorded.Result != report.Accepted || recorded.Kubectl == "" {
				continue
			}
			_, findings := engine.Check(p.object(t), parseTarget(t, strings.Fields(recorded.On)[0]))
			if !slices.ContainsFunc(findings, func(f report.Finding) bool { return strings.HasPrefix(f.Message, "kubectl ") }) {
				t.Errorf("%s on %s: no warning among %v", p.Name, recorded.On, findings)
			}
		}
	}
}

// The probes that no release accepts have no meaning to keep, so lowering may stop at them.
func TestEachProbeLowersToAnAcceptedFixedPoint(t *testing.T) {
	engine := NewEngine()
	targets := []string{"1.11..1.21", "1.12", "1.14", "1.15", "1.15..1.21", "1.16..", "1.20", "1.22..", "1.25", "1.29..1.31", "1.37"}
	for _, p := range schematest.Some(readProbes(t)) {
		installsSomewhere := slices.ContainsFunc(p.Verdicts, func(v verdict) bool { return v.Result == report.Accepted })
		for _, text := range targets {
			object, target := p.object(t), parseTarget(t, text)
			findings := engine.Lower(object, target, nil)
			if report.Failed(findings) {
				needsChoice := slices.ContainsFunc(findings, func(f report.Finding) bool { return strings.Contains(f.Hint, "api-approved") })
				if installsSomewhere && !needsChoice && p.Name != "beta-per-version-status" {
					t.Errorf("%s for %s: %v", p.Name, text, findings)
				}
				continue
			}
			assertSettled(t, engine, object, target)
		}
	}
}

func TestEachEdgeProbeThatATargetAcceptsLowersForItAndBelow(t *testing.T) {
	engine := NewEngine()
	for _, p := range readEdgeProbes(t) {
		for accepting, texts := range map[string][]string{"1.21": {"1.15", "1.16..1.21"}, "1.37": {"1.16..", "1.25..", "1.30"}} {
			if !slices.ContainsFunc(p.Verdicts, func(v verdict) bool { return v.Result == report.Accepted && strings.Contains(v.On, accepting) }) {
				continue
			}
			for _, text := range texts {
				object, target := p.object(t), parseTarget(t, text)
				if findings := engine.Lower(object, target, nil); report.Failed(findings) {
					t.Errorf("%s for %s: %v", p.Name, text, findings)
					continue
				}
				assertSettled(t, engine, object, target)
			}
		}
	}
}

// assertSettled checks that the target accepts a lowered CRD, and that lowering it again does nothing.
func assertSettled(t *testing.T, engine *Engine, lowered *manifest.Object, target compat.Target) {
	t.Helper()
	text := manifest.WriteYAML([]*manifest.Object{lowered})
	again := parse(t, "lowered.yaml", string(text))
	if _, findings := engine.Check(again, target); report.Failed(findings) {
		t.Errorf("%s for %s is not accepted: %v\n%s", lowered.Name(), target, findings, text)
	}
	for _, finding := range engine.Lower(again, target, nil) {
		if finding.Effect != "" {
			t.Errorf("%s for %s, lowered again: %v", lowered.Name(), target, finding)
		}
	}
	if second := manifest.WriteYAML([]*manifest.Object{again}); !bytes.Equal(text, second) {
		t.Errorf("%s for %s changed when lowered again:\n%s\nthen:\n%s", lowered.Name(), target, text, second)
	}
}

func TestLoweringMendsEachJunctorThatAReleaseMisjudgesAFormatIn(t *testing.T) {
	engine, mended := NewEngine(), 0
	for _, p := range readProbeFile(t, formatProbes) {
		verdicts := slices.DeleteFunc(slices.Clone(p.Verdicts), func(v verdict) bool { return v.Objects == nil })
		newest := slices.MaxFunc(verdicts, func(a, b verdict) int { return strings.Compare(a.On[len(a.On)-2:], b.On[len(b.On)-2:]) })
		for _, recorded := range verdicts {
			// The first sample is one that no format takes, and the junctor's other branch does.
			for sample, field := range map[string]string{"anyof-0": "anyOf", "oneof-0": "oneOf", "not-0": "not"} {
				if recorded.Objects[sample].Refused == nil || newest.Objects[sample].Refused != nil {
					continue
				}
				for minor := range strings.FieldsSeq(recorded.On) {
					findings := engine.Lower(p.object(t), parseTarget(t, minor), nil)
					mended++
					if !slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Path == "spec.f."+field && f.Effect != "" }) {
						t.Errorf("%s on %s: %s is left as it is", p.Name, minor, field)
					}
				}
			}
		}
	}
	if mended == 0 {
		t.Error("no recording shows such a junctor")
	}
}
