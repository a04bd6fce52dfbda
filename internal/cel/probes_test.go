package cel

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

type probe struct {
	Name     string
	CRD      json.RawMessage
	Verdicts []struct {
		On, Result string
		Objects    map[string]struct{ Refused json.RawMessage }
	}
}

func celProbes(t *testing.T) []probe {
	var probes []probe
	for line := range strings.Lines(read(t, "../../testdata/probes.jsonl")) {
		var p probe
		if err := json.Unmarshal([]byte(line), &p); err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(p.Name, "ga-") && strings.Contains(string(p.CRD), crd.XValidations) {
			probes = append(probes, p)
		}
	}
	if len(probes) == 0 {
		t.Fatal("no probe has a rule")
	}
	return probes
}

func (p probe) schema(t *testing.T) *manifest.Node {
	return (&manifest.Object{Root: parse(t, string(p.CRD))}).Schemas()[0].Root
}

func TestCheckGivesTheRecordedVerdictOfEachProbe(t *testing.T) {
	engine := New()
	for _, p := range celProbes(t) {
		got := outcomes(engine.Check(p.schema(t), compat.Target{}))
		for _, recorded := range p.Verdicts {
			want := map[string]compat.Outcome{"dropped": compat.Dropped, "rejected": compat.Rejected}[recorded.Result]
			if want == compat.Works && recorded.Objects["good"].Refused != nil {
				want = compat.Misjudged
			}
			for _, minor := range strings.Fields(recorded.On) {
				// A probe with no sample cannot show that good objects are refused.
				if v := target(t, minor).From; compile.EveryRelease().Has(v) && got[v] != want && (got[v] != compat.Misjudged || want != compat.Works || recorded.Objects != nil) {
					t.Errorf("%s on %s: %s, recorded %s", p.Name, v, got[v], want)
				}
			}
		}
	}
}

func TestEachProbeIsLoweredForEachTargetOrRefused(t *testing.T) {
	engine := New()
	for at, p := range celProbes(t) {
		for _, to := range someTargets(at) {
			expectSoundLowering(t, engine, p.Name, p.schema(t), to)
		}
	}
}

var allTargets = flag.Bool("all-targets", false, "lower each rule for each release, and each range that is open at the top")

// someTargets returns the oldest release, the widest range, and two more targets that differ from one case to the next.
func someTargets(at int) []compat.Target {
	var targets []compat.Target
	for _, v := range compile.EveryRelease().Versions() {
		targets = append(targets, compat.Only(v), compat.Target{From: v, To: compat.Newest, Open: true})
	}
	if *allTargets {
		return targets
	}
	rest := targets[2:]
	return append(targets[:2:2], rest[at%len(rest)], rest[(at+len(rest)/2-1)%len(rest)])
}

// expectSoundLowering lowers the schema in place, and holds the result to what Check says.
func expectSoundLowering(t *testing.T, engine *Engine, name string, schema *manifest.Node, to compat.Target) []report.Finding {
	t.Helper()
	works := func() bool {
		worst := outcomes(engine.Check(schema, compat.Target{}))
		for _, v := range to.Versions() {
			if worst[v] != compat.Works {
				return false
			}
		}
		return true
	}
	before, workedBefore := schema.Clone(), works()
	findings := lowerFor(engine, schema, to)
	switch {
	case workedBefore && len(findings) > 0:
		t.Errorf("%s for %s: it works as it is, yet: %v", name, to, findings)
	case report.Failed(findings) || len(findings) == 0:
		if !schema.Equal(before) {
			t.Errorf("%s for %s: changed, with findings %v", name, to, findings)
		}
		if !workedBefore && len(findings) == 0 {
			t.Errorf("%s for %s: it does not work, and nothing was done", name, to)
		}
	case !works():
		t.Errorf("%s for %s: still does not work: %v", name, to, engine.Check(schema, compat.Target{}))
	default:
		if again := lowerFor(engine, schema.Clone(), to); len(again) > 0 {
			t.Errorf("%s for %s: a second lowering finds %v", name, to, again)
		}
	}
	return findings
}
