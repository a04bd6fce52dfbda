//go:build corpus

package pipeline_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/dev/projecttest"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/report"
)

func sizedProject(t *testing.T, set, patches string) crdpatch.Options {
	t.Helper()
	crds, err := filepath.Abs("../../../shared/corpus/" + set + "/crds")
	if err != nil {
		t.Fatal(err)
	}
	config := fmt.Sprintf("inputs: [%q]\nsize: {max: apply, shrink: true}\npatches: [%s]\n", crds, patches)
	return crdpatch.Options{Dir: projecttest.New(t, map[string]string{"crdpatch.yaml": config}), Output: "out"}
}

func TestCorpusCRDsWithinTheApplyBudgetGoInByClientSideApply(t *testing.T) {
	shrunk := sizedProject(t, "prometheus-operator", "")
	for _, crd := range projecttest.Build(t, shrunk).Outputs[0].Variants[0].Objects {
		for _, schema := range crd.Schemas() {
			if schema.Root.Get("description") == nil || schema.Root.Get("properties", "spec", "description") == nil {
				t.Errorf("%s lost its top-level descriptions", crd.Name())
			}
		}
	}
	opaque := sizedProject(t, "kuberay", `{opaque: "**.template"}`)
	projecttest.Build(t, opaque)

	server := servertest.Start(t, "1.34")
	for _, options := range []crdpatch.Options{shrunk, opaque} {
		projecttest.Kubectl(t, server, "apply", "-f", filepath.Join(options.Dir, "out"))
	}
	projecttest.AwaitEstablished(t, server)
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
