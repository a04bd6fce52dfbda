//go:build integration

package verify

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheExamplesSuitesAreShortAndOutliveANewDefault(t *testing.T) {
	// Without the config, no patch makes the pod template opaque.
	variants, _, err := buildVariants(t.Context(), pipeline.Options{Dir: "../../testdata/example", Inputs: []string{"./api/..."}, NoConfig: true}, nil)
	must(t, err)
	files, err := suiteFiles(cases.NewGenerator(t.Context(), nil), variants)
	must(t, err)
	dir, lines := t.TempDir(), 0
	for name, text := range files {
		lines += bytes.Count(text, []byte("\n"))
		must(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	t.Logf("%d lines", lines)
	if lines >= 2000 || !bytes.Contains(files["caches.cache.example.com_v1.yaml"], []byte("livenessProbe")) {
		t.Errorf("the suites have %d lines, and must have a pod template in fewer than 2000", lines)
	}

	var later []*manifest.Object
	for _, d := range variants[0].crds {
		later = append(later, d.Clone())
		for _, schema := range later[len(later)-1].Schemas() {
			schema.Root.Ensure("properties", "spec", "properties", "added").Set("type", manifest.NewString("integer")).Set("default", manifest.NewInt(3))
		}
	}
	suites, warnings, err := suite.Read(dir, "")
	must(t, err)
	crds := cases.CRDs(later, nil)
	for _, spec := range casesOf([]*suiteSet{{suites: suites}}) {
		c, err := cases.New(cases.Defining(crds, spec.Object()), spec)
		must(t, err)
		got, err := c.OnLinkedServer(c.CRD, c.CRD)
		must(t, err)
		findings, err := cases.Judge{}.Findings(c, got)
		must(t, err)
		warnings = slices.Concat(warnings, findings)
	}
	for _, f := range warnings {
		t.Errorf("%s\n%s", f.Message, f.Detail)
	}
}
