package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

func TestARealServerMendsAWrongRecording(t *testing.T) {
	if _, err := exec.LookPath("micromamba"); err == nil && os.Getenv("CRDPATCH_SOURCES") == "" {
		t.Setenv("CRDPATCH_SOURCES", "conda-forge")
	}
	// One probe for each shape of verdict that 1.34 gives.
	const minor = 34
	seen := map[[5]any]bool{}
	probes := slices.DeleteFunc(read(t), func(p *probe) bool {
		v, _ := p.verdictOn(minor)
		shape := [5]any{v.Result, v.Kubectl, len(v.Warnings), bytes.Contains(v.Objects, []byte("stored")), bytes.Contains(v.Objects, []byte("refused"))}
		repeats := seen[shape]
		seen[shape] = true
		return repeats
	})
	want := text(probes)
	for _, p := range probes {
		p.set(minor, verdict{Result: report.Dropped, Fields: []string{"spec.wrong"}})
	}
	file := filepath.Join(t.TempDir(), "probes.jsonl")
	if err := writeProbes(file, probes); err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct {
		check bool
		err   error
		file  string
	}{{true, errDiffers, text(probes)}, {false, nil, want}} {
		var out bytes.Buffer
		err := run(t.Context(), file, []string{"1.34"}, c.check, &out)
		got, _ := os.ReadFile(file)
		if !errors.Is(err, c.err) || string(got) != c.file || !strings.Contains(out.String(), probes[0].Name+" on 1.34") {
			t.Errorf("with check %t: %v\n%s\ngot:\n%s\nwant:\n%s", c.check, err, &out, got, c.file)
		}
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
