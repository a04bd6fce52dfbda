//go:build corpus

package envtest_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// fixInPlace runs `check --fix` on files, and returns its report and how many files it wrote.
func fixInPlace(t *testing.T, which string, files ...string) (*report.Report, int) {
	g := NewWithT(t)
	r, edited, err := pipeline.CheckAndEdit(t.Context(), pipeline.Options{NoConfig: true, Inputs: files}, pipeline.Edits{Fix: []string{which}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(output.Write(t.Context(), edited)).To(HaveLen(len(edited)))
	return r, len(edited)
}

func TestBehaviourAfterAllFixesTheCorpusInstallsAndTheFindingsAreGone(t *testing.T) {
	g, server := NewWithT(t), servertest.Shared(t, "1.34")
	installs := func(d crd.Definition) bool {
		path := "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All"
		_, ok := servertest.Send(t, server, http.MethodPost, path, string(d.Root.JSON()))
		return ok
	}
	offered, gone, installed := 0, 0, 0
	err := filepath.WalkDir(corpus, func(path string, _ fs.DirEntry, err error) error {
		objects, _, _ := source.ReadAsServer(t.Context(), path, source.Options{}) // a suite has no objects
		if err != nil || filepath.Ext(path) != ".yaml" || len(crd.Among(objects)) == 0 {
			return err
		}
		file := filepath.Join(t.TempDir(), "crds.yaml")
		g.Expect(os.WriteFile(file, manifest.Write(objects), 0o600)).To(Succeed())
		before, err := pipeline.Check(t.Context(), pipeline.Options{NoConfig: true, Inputs: []string{file}})
		g.Expect(err).NotTo(HaveOccurred())
		fixable := slices.DeleteFunc(before.Findings, func(f report.Finding) bool { return len(f.Fixes) == 0 })
		if len(fixable) == 0 {
			return nil
		}
		after, _ := fixInPlace(t, pipeline.FixAll, file)
		for _, f := range fixable {
			offered++
			if !slices.ContainsFunc(after.Findings, func(left report.Finding) bool { return left.ID() == f.ID() }) {
				gone++
			}
		}
		for _, left := range after.NotFixed {
			t.Logf("%s: %+v", path, left)
		}
		_, written := fixInPlace(t, pipeline.FixAll, file)
		g.Expect(written).To(BeZero(), "a second run changed %s", path)
		fixed, err := source.Read(t.Context(), []string{file}, source.Options{})
		for at, d := range crd.Among(fixed) {
			if installs(d) {
				installed++
			} else if installs(crd.Among(objects)[at]) {
				t.Errorf("%s of %s no longer installs", d.Name(), path)
			}
		}
		return err
	})
	g.Expect(err).NotTo(HaveOccurred())
	t.Logf("%d of %d findings with a fix are gone, and %d fixed CRDs install", gone, offered, installed)
	g.Expect(installed).NotTo(BeZero())
	g.Expect(100 * gone).To(BeNumerically(">=", 95*offered))
}

func TestBehaviourSafeFixesChangeNoVerdictOfOpenShiftsSuites(t *testing.T) {
	failed := func(findings []report.Finding) (names []string) {
		for _, f := range findings {
			if f.Severity == report.SeverityError {
				names = append(names, f.CRD+": "+f.Test)
			}
		}
		return names
	}
	g, fixes := NewWithT(t), 0
	want, before := runOpenShift(t, "1.34", func(*envtest.Options) {})
	got, after := runOpenShift(t, "1.34", func(options *envtest.Options) {
		r, _ := fixInPlace(t, pipeline.FixSafe, options.Build.Inputs...)
		fixes += len(r.Fixed)
	})
	t.Logf("%d safe fixes", fixes)
	g.Expect(fixes).NotTo(BeZero())
	g.Expect(failed(after)).To(ConsistOf(failed(before)), "%v", errorsAmong(after))
	g.Expect(got).To(Equal(want))
}
