package verify

import (
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

func TestATrialKnowsWhatLeaveKept(t *testing.T) {
	original := schematest.CRD("example.com", schematest.Schema{Type: "string"})
	rules := manifest.NewList(manifest.NewMap().Set("rule", manifest.NewString("self != 'a'")))
	original.Schemas()[0].Root.Get("properties", "spec").Set("x-kubernetes-validations", rules)
	engine, built, target := patches.NewEngine(), original.Clone(), compat.Only(24)
	notes := engine.Leaving(func(*report.Finding) bool { return true }).Lower(built, target, nil)

	lower := func(notes []report.Finding) *manifest.Object {
		return variant{Variant: pipeline.Variant{Target: target, Findings: notes}}.judge(engine).Lower(original)
	}
	if again := lower(notes); !again.Root.Equal(built.Root) || !built.Root.Equal(original.Root) {
		t.Errorf("the build gave %s, and the trial %s", built.Root.JSON(), again.Root.JSON())
	}
	if lower(nil).Root.Equal(original.Root) {
		t.Error("the rule stays where nothing leaves it")
	}
}
