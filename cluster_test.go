package crdpatch_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/dev/projecttest"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// crdWithRule has the rule on a short string.
func crdWithRule(rule string) string {
	object := schematest.CRD("example.com", schematest.Schema{Type: "string", MaxLength: new(int64(20))})
	object.Schemas()[0].Root.Get("properties", "spec").Set("x-kubernetes-validations", manifest.NewList(manifest.NewMap().Set("rule", manifest.NewString(rule))))
	return string(object.Root.JSON())
}

// judgeForAuto returns what check says of a CRD for the kubeconfig's cluster, and what build makes of it.
func judgeForAuto(t *testing.T, kubeconfig, crd string) (checked *report.Report, built string) {
	t.Helper()
	options := crdpatch.Options{Dir: projecttest.New(t, map[string]string{"in.json": crd}), Inputs: []string{"in.json"}, Targets: []string{"auto"}, Kubeconfig: kubeconfig}
	checked, err := crdpatch.Check(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	result, err := crdpatch.Build(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return checked, string(result.Outputs[0].Variants[0].Objects[0].Root.JSON())
}

const semver, named, sorted, indexed = "isSemver(self)", "format.uuid().validate(self).hasValue()", "[self].sort()[0] == 'a'", "[self].all(i, s, i == 0)"

func TestTargetAutoHasTheCELLibrariesOfTheMinimumCompatibilityVersion(t *testing.T) {
	for _, c := range []struct {
		binary, emulation, minCompatibility, rule string
		works                                     bool
	}{
		{"34", "34", "33", semver, true},
		{"35", "35", "34", sorted, true},
		{"35", "35", "33", sorted, false},
		{"35", "35", "33", semver, true},
		{"35", "34+", "32", semver, false},
		{"35", "33", "33", semver, true},
		{"34", "31", "31", named, true},
		{"34", "34", "34", sorted, false},
		{"37", "37", "33", "[self].first().hasValue()", true},
	} {
		cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"gitVersion": "v1.%s.1-gke.1", "emulationMinor": %q, "minCompatibilityMinor": %q}`, c.binary, c.emulation, c.minCompatibility)
		}))
		defer cluster.Close()
		kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
		text := fmt.Sprintf("{current-context: a, contexts: [{name: a, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", cluster.URL)
		if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		checked, built := judgeForAuto(t, kubeconfig, crdWithRule(c.rule))
		if report.Failed(checked.Findings) == c.works || strings.Contains(built, c.rule) != c.works ||
			!strings.HasPrefix(checked.Findings[0].Message, "the target auto is 1."+strings.TrimSuffix(c.emulation, "+")+":") {
			t.Errorf("%+v: check says %+v, and build gives %s", c, checked.Findings, built)
		}
	}
}
