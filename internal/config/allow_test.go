package config

import (
	"testing"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func TestAnEntryCoversWhatMatchesAllOfItsKeys(t *testing.T) {
	crds, err := manifest.Parse("crd", []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: widgets.example.com}, spec: {names: {kind: Widget}, versions: [{name: v1}, {name: v2}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	loss := report.Finding{Rule: "cel-function", Effect: report.Weakened, CRD: "widgets.example.com", Version: "v1", Path: `spec.hosts[*]["a.b"]`}
	shared, lossless := loss, loss
	shared.Version, lossless.Effect = "", report.Lossless
	for _, test := range []struct {
		entry   string
		found   report.Finding
		covered bool
	}{
		{"{rule: cel-*, crd: Widget, version: v1, path: spec.hosts}", loss, true},
		{"{crd: [Gadget, '*.example.com']}", loss, true},
		{finding.EntryFor(loss), loss, true},
		{"{rule: cel-function, crd: Gadget}", loss, false},
		{"{path: spec.host}", loss, false},
		{"{version: v2}", loss, false},
		{"{version: v1}", shared, false},
		{"{version: v*}", shared, true},
		{"{rule: '*'}", lossless, false},
	} {
		entries := mustLoad(t, "allowLoss:\n- "+test.entry[:len(test.entry)-1]+", reason: Fine.}", nil, nil).Top.AllowLoss
		findings := []report.Finding{test.found}
		var policy finding.Policy
		policy.List(finding.AllowLoss, entries, crds).AllowEach(findings)
		unused := policy.Unused()
		equal(t, test.entry, []bool{unused == nil, findings[0].Allowed, findings[0].Reason == "Fine."}, []bool{test.covered, test.covered, test.covered})
		if unused != nil {
			equal(t, "the warning's line", unused[0].Line, 2)
		}
	}
}
