package gosource_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/report"
)

func TestEachFindingOnTheExampleAndItsPodTemplatePointsAtItsMarkerOrField(t *testing.T) {
	dir := newModule(t, map[string]string{"whole.yaml": "{inputs: [./api/...], gates: [Persistence], target: [1.11, 1.16, 1.25], outputs: {all: {path: out}}}"})
	if err := os.CopyFS(filepath.Join(dir, "api"), os.DirFS(example+"/api")); err != nil {
		t.Fatal(err)
	}
	var findings []report.Finding
	for _, options := range []crdpatch.Options{{Dir: example}, {Dir: dir, Config: "whole.yaml"}} {
		built, err := crdpatch.Build(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		options.Inputs = []string{"./api/..."}
		checked, err := crdpatch.Check(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		findings = append(append(findings, built.Findings...), checked.Findings...)
	}
	markers := map[string]string{"default": "default=", "list-type": "+list", "cel-rule": "XValidation"}
	field, inTemplate := regexp.MustCompile("`json:\"(\\w*)"), 0
	for _, f := range findings {
		// What a patch made points at the patch.
		if f.CRD == "" || filepath.Base(f.File) == "crdpatch.yaml" {
			continue
		} else if f.Source == nil {
			t.Errorf("no source: %+v", f)
			continue
		}
		data, err := os.ReadFile(f.Source.File)
		if err != nil {
			t.Fatal(err)
		}
		line := strings.TrimSpace(strings.Split(string(data), "\n")[f.Source.Line-1])
		isRight := strings.HasPrefix(line, "// +") && strings.Contains(line, markers[f.Rule]) || strings.HasPrefix(line, "type ") && len(f.Path) < 2
		if name := field.FindStringSubmatch(line); name != nil {
			isRight = strings.Contains(f.Path+f.Message, name[1]) || len(f.Path) < 2
		}
		if strings.HasPrefix(f.Path, "spec.podTemplate.") {
			inTemplate++
			isRight = strings.Contains(line, "corev1.PodTemplateSpec")
		}
		if !isRight {
			t.Errorf("%s on %s points at %q", f.Rule, f.Path, line)
		}
	}
	if inTemplate < 50 {
		t.Errorf("only %d of %d findings are in the pod template", inTemplate, len(findings))
	}
}
