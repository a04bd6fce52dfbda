package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/report"
)

const recording = "../../../testdata/probes.jsonl"

func read(t *testing.T) []*probe {
	t.Helper()
	probes, err := readProbes(recording)
	if err != nil {
		t.Fatal(err)
	}
	return probes
}

func text(probes []*probe) string {
	var lines []byte
	for _, p := range probes {
		lines = append(append(lines, encode(p)...), '\n')
	}
	return string(lines)
}

func TestRecordingTheSameVerdictsChangesNoByte(t *testing.T) {
	data, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Split(string(data), "\n")
	for at, p := range read(t) {
		v, _ := p.verdictOn(compat.Newest)
		p.set(compat.Newest, v)
		if got := string(encode(p)); got != want[at] {
			t.Errorf("got  %s\nwant %s", got, want[at])
		}
	}
}

func TestAVerdictJoinsItsNeighboursThatAgree(t *testing.T) {
	p := &probe{Verdicts: []verdict{{On: "1.11 1.12 1.13", Result: report.Accepted}}}
	p.set(12, verdict{Result: report.NotServed})
	p.set(14, verdict{Result: report.Accepted})
	want := `[{"on": "1.11", "result": "accepted"}, {"on": "1.12", "result": "not-served"}, {"on": "1.13 1.14", "result": "accepted"}]`
	if got := string(encode(p.Verdicts)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestARefusalLosesItsStructureAndKeepsItsReason(t *testing.T) {
	for value, want := range map[string]string{
		`apiextensions.ValidationRule{Rule:"a\"}: (", Old:(*bool)(nil)}: missing ): x`: "missing ): x",
		`[]apiextensions.Version{apiextensions.Version{Name:"v1"}}: identical`:         "identical",
		`{"Rule":"}: "}: undeclared (in container ''): x`:                              "undeclared (in container ''): x",
		`[]string{"v1"}: unknown`: `[]string{"v1"}: unknown`,
		`"v1": must match`:        `"v1": must match`,
	} {
		if got := withoutStructure(invalidValue + value); got != invalidValue+want {
			t.Errorf("%s: got %s", value, got)
		}
	}
}

func TestEachBadLineIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "probes.jsonl")
	if err := os.WriteFile(file, []byte("{\n\n{\"name\": \"a\"}\n{\"note\": 1}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := readProbes(file)
	for _, want := range []string{":1: unexpected EOF", ":3: a probe needs a name and a crd", `:4: json: unknown field "note"`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
