//go:build corpus

package crdpatch_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/report"
)

func sizedProject(t *testing.T, set, patches string) crdpatch.Options {
	t.Helper()
	config := fmt.Sprintf("inputs: [%q]\nsize: {max: apply, shrink: true}\npatches: [%s]\n", absolute(t, "../shared/corpus/"+set+"/crds"), patches)
	return crdpatch.Options{Dir: newProject(t, map[string]string{"crdpatch.yaml": config}), Output: "out"}
}

func TestCorpusCRDsWithinTheApplyBudgetGoInByClientSideApply(t *testing.T) {
	shrunk := sizedProject(t, "prometheus-operator", "")
	for _, crd := range buildAndWrite(t, shrunk).Outputs[0].Variants[0].Objects {
		for _, schema := range crd.Schemas() {
			if schema.Root.Get("description") == nil || schema.Root.Get("properties", "spec", "description") == nil {
				t.Errorf("%s lost its top-level descriptions", crd.Name())
			}
		}
	}
	opaque := sizedProject(t, "kuberay", `{opaque: "**.template"}`)
	buildAndWrite(t, opaque)

	server := startServer(t, "1.34")
	for _, options := range []crdpatch.Options{shrunk, opaque} {
		runKubectl(t, server, "apply", "-f", filepath.Join(options.Dir, "out"))
	}
	awaitEstablished(t, server)
}

func TestCorpusCRDsWithNothingToShrinkNameTheirLargestFields(t *testing.T) {
	result, err := crdpatch.Build(t.Context(), sizedProject(t, "kuberay", ""))
	if err != nil {
		t.Fatal(err)
	}
	var named string
	for _, f := range result.Findings {
		_, fields, _ := strings.Cut(f.Message, "its largest fields are ")
		if named += fields; f.Severity != report.SeverityError || fields == "" {
			t.Errorf("%s: %s: %s", f.CRD, f.Severity, f.Message)
		}
	}
	if !strings.Contains(named, "template") {
		t.Errorf("no pod template is among the largest fields: %s", named)
	}
}
