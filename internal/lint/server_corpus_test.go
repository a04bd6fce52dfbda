//go:build corpus

package lint_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func TestCorpusWarningsAreConfirmedByARealServer(t *testing.T) {
	server, counts, groups := servertest.Shared(t, "1.34"), map[string]int{}, 0
	err := filepath.WalkDir("../../../shared/corpus", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".yaml") {
			return err
		}
		objects, _, _ := source.ReadAsServer(t.Context(), path, source.Options{}) // a suite has no objects
		for _, d := range crd.Among(objects) {
			// Many CRDs come in several releases, so each gets a group of its own.
			groups++
			group := fmt.Sprintf("copy%d.example.com", groups)
			d.Root.Get("spec").Set("group", manifest.NewString(group))
			d.Root.Get("spec").Delete("conversion")
			d.Root.Get("metadata").Set("name", manifest.NewString(d.Root.Get("spec", "names", "plural").Text()+"."+group))
			checked, err := crdpatch.Check(t.Context(), crdpatch.Options{NoConfig: true, Inputs: []string{"-"}, Stdin: strings.NewReader(string(manifest.Write([]*manifest.Object{d.Object})))})
			if err != nil {
				return err
			}
			isInstalled := false
			for _, f := range checked.Findings {
				if f.Severity == report.SeverityWarning {
					counts[f.Rule]++
				}
				if f.Witness == nil && f.Steps == nil {
					continue
				}
				c := collectionOf(t, server, d.Object, f.Version)
				if !isInstalled {
					servertest.Install(t, server, d.Object, c.path)
				}
				isInstalled, f.CRD = true, path
				c.confirm(f)
			}
		}
		return nil
	})
	if t.Logf("%d CRDs: %v", groups, counts); err != nil || counts["cel-error"] == 0 || counts["cel-bypass"] == 0 {
		t.Errorf("nothing was tried: %v", err)
	}
}
