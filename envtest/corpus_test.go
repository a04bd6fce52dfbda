//go:build corpus

package envtest_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const corpus = "../../shared/corpus"

// corpusSets returns the folder of each project that has CRDs.
func corpusSets(g Gomega) []string {
	folders, err := filepath.Glob(filepath.Join(corpus, "*", "crds"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(folders).NotTo(BeEmpty(), "the corpus is missing")
	for at, folder := range folders {
		folders[at] = filepath.Dir(folder)
	}
	return folders
}

func samplesIn(t *testing.T, folder string) []*manifest.Object {
	t.Helper()
	if _, err := os.Stat(folder); os.IsNotExist(err) {
		return nil
	}
	objects, err := source.Read(t.Context(), []string{folder}, source.Options{Samples: true})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return objects
}

func startFor(t *testing.T, version string) *envtest.Server {
	t.Helper()
	server, err := envtest.Start(t.Context(), version)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = server.Stop() })
	return server
}

func expectToPass(t *testing.T, server *envtest.Server, trial envtest.Trial) {
	t.Helper()
	g := NewWithT(t)
	result, findings, err := server.Try(t.Context(), trial)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(errorsIn(findings)).To(BeEmpty())
	g.Expect(result.CRDs).To(And(Not(BeEmpty()), HaveEach(report.Passed)))
	g.Expect(result.Samples.Valid > 0).To(Equal(len(trial.Valid) > 0))
	g.Expect(result.Samples.Invalid).To(Equal(len(trial.Invalid)))
}

func TestCorpusPassesOnRealServersOnceLowered(t *testing.T) {
	const oneManifest = "1.11..1.21"
	for version, targets := range map[string][]string{
		"1.15": {oneManifest, "1.15"}, "1.16": {oneManifest, "1.16"}, "1.21": {oneManifest},
		"1.18": {"1.18"}, "1.24": {"1.24"}, "1.25": {"1.25"}, "1.29": {"1.29"}, "1.31": {"1.31"}, "1.34": {"1.34"},
	} {
		t.Run("on "+version, func(t *testing.T) {
			t.Parallel()
			server := startFor(t, version)
			for _, target := range targets {
				t.Run("cases for "+target, func(t *testing.T) {
					trial, err := casesTrial(t.Context(), target, version)
					NewWithT(t).Expect(err).NotTo(HaveOccurred())
					expectToPass(t, server, trial)
				})
				// A set at a time: for each CRD that it gets, a server publishes the schemas of all again.
				for _, set := range corpusSets(NewWithT(t)) {
					t.Run(filepath.Base(set)+" for "+target, func(t *testing.T) {
						trial, err := lower(t.Context(), target, filepath.Join(set, "crds"))
						NewWithT(t).Expect(err).NotTo(HaveOccurred())
						trial.Valid, trial.Invalid = samplesIn(t, filepath.Join(set, "valid")), samplesIn(t, filepath.Join(set, "invalid"))
						expectToPass(t, server, trial)
					})
				}
			}
		})
	}
}

func TestCorpusFailsOn115AsItIs(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var inputs []string
	for _, set := range corpusSets(g) {
		inputs = append(inputs, filepath.Join(set, "crds"))
	}
	result, err := envtest.Verify(t.Context(), envtest.Options{
		Build: crdpatch.Options{Inputs: inputs, AsIs: true, NoConfig: true}, Servers: []string{"1.15"},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(slices.Collect(maps.Values(result.Servers[0].CRDs))).To(And(HaveLen(46), HaveEach(report.FailedResult)))
}

func TestCorpusGatewayAPIUpgradesFromItsEarlierRelease(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	result, err := envtest.Verify(t.Context(), envtest.Options{
		Build:   crdpatch.Options{Dir: filepath.Join(corpus, "gateway-api"), Inputs: []string{"crds"}, NoConfig: true},
		Servers: []string{"1.34"}, Valid: []string{"valid"}, UpgradeFrom: "previous",
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(errorsIn(result.Findings)).To(BeEmpty())
	g.Expect(result.Servers[0].Upgrades).To(ConsistOf(And(HaveField("CRDs", 6), HaveField("Objects", BeNumerically(">", 80)))))
}
