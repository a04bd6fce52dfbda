//go:build integration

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

	"github.com/crdpatch/crdpatch/report"
)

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
