//go:build corpus

package olm_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/dev/projecttest"
	"github.com/crdpatch/crdpatch/report"
)

func TestCorpusBundlesGetTheirClaimsNamedAndPassOnceLowered(t *testing.T) {
	for name, claims := range map[string]string{
		"nexus-operator": "minKubeVersion: 1.25.0 and com.redhat.openshift.versions: v4.12-v4.17",
		"kubevirt-wol":   "minKubeVersion: 1.17.0 and com.redhat.openshift.versions: v4.4",
	} {
		t.Run(name, func(t *testing.T) {
			original, dir := "../../../shared/corpus/bundles/"+name, t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(original)); err != nil {
				t.Fatal(err)
			}
			options := crdpatch.Options{Dir: dir, Targets: []string{"bundle:."}, NoConfig: true}
			r, err := crdpatch.Check(t.Context(), options)
			if err != nil || !slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
				return f.Severity == report.SeverityError && strings.HasSuffix(f.Message, claims)
			}) {
				t.Fatalf("no error names the claims: %v, %v", r, err)
			}
			inPlace := options
			inPlace.Output = "manifests"
			projecttest.Build(t, inPlace)
			if r, err := crdpatch.Check(t.Context(), options); err != nil || report.Failed(r.Findings) {
				t.Errorf("once lowered: %v, %v", r, err)
			}
			paths, _ := fs.Glob(os.DirFS(original), "*/*")
			for _, path := range paths {
				before, beforeErr := os.ReadFile(filepath.Join(original, path))
				after, afterErr := os.ReadFile(filepath.Join(dir, path))
				if beforeErr != nil || afterErr != nil || !bytes.Equal(before, after) && !bytes.Contains(before, []byte("\nkind: CustomResourceDefinition")) {
					t.Errorf("%s has changed: %v, %v", path, beforeErr, afterErr)
				}
			}
		})
	}
}
