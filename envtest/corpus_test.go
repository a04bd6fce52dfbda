//go:build corpus

package envtest_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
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

const oneManifest = "1.11..1.21"

type targetOnServer struct{ target, server string }

func TestCorpusPassesOnRealServersOnceLowered(t *testing.T) {
	passesOnceLowered(t, []targetOnServer{{oneManifest, "1.16"}})
}

func TestBehaviourOfTheCorpusOnceLowered(t *testing.T) {
	passesOnceLowered(t, []targetOnServer{
		{oneManifest, "1.15"}, {oneManifest, "1.21"}, {"1.15", "1.15"}, {"1.16", "1.16"}, {"1.18", "1.18"},
		{"1.24", "1.24"}, {"1.25", "1.25"}, {"1.29", "1.29"}, {"1.31", "1.31"}, {"1.34", "1.34"},
	})
}

func passesOnceLowered(t *testing.T, runs []targetOnServer) {
	for _, run := range runs {
		t.Run("for "+run.target+" on "+run.server, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			trial, err := casesTrial(t.Context(), run.target, run.server)
			g.Expect(err).NotTo(HaveOccurred())
			for _, set := range corpusSets(g) {
				more, err := lower(t.Context(), run.target, filepath.Join(set, "crds"))
				g.Expect(err).NotTo(HaveOccurred())
				trial.CRDs, trial.Originals = append(trial.CRDs, more.CRDs...), append(trial.Originals, more.Originals...)
				trial.Losses = append(trial.Losses, more.Losses...)
				trial.Valid = append(trial.Valid, samplesIn(t, filepath.Join(set, "valid"))...)
				trial.Invalid = append(trial.Invalid, samplesIn(t, filepath.Join(set, "invalid"))...)
			}
			result, findings := tryOnOwnServer(t.Context(), g, run.server, trial)
			// These two do serve fields that their storage version prunes, and ship with no webhook.
			for _, name := range []string{"rayservices.ray.io", "alertmanagerconfigs.monitoring.coreos.com"} {
				findings = slices.DeleteFunc(findings, func(f report.Finding) bool { return f.Rule == "version-prunes" && f.CRD == name })
				result.CRDs[name] = report.Passed
			}
			g.Expect(errorsIn(findings)).To(BeEmpty())
			g.Expect(result.CRDs).To(And(HaveLen(len(trial.Originals)), HaveEach(report.Passed)))
			g.Expect(result.Samples.Invalid).To(Equal(len(trial.Invalid)))
			g.Expect(result.Samples.Skipped).To(Equal(11), "only Gateway API's namespaces are of other kinds")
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

func TestCorpusGatewayAPIUpgradesAsDiffForetells(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	dir := filepath.Join(corpus, "gateway-api")
	result, err := envtest.Verify(t.Context(), envtest.Options{
		Build:   crdpatch.Options{Dir: dir, Inputs: []string{"crds"}, NoConfig: true},
		Servers: []string{"1.34"}, Valid: []string{"valid"}, UpgradeFrom: []string{"previous"},
	})
	g.Expect(err).NotTo(HaveOccurred())
	// Of 92 examples, 6 are of newer kinds, and 8 use values that the earlier release refuses. The rest are generated.
	g.Expect(result.Servers[0].Upgrades).To(ConsistOf(And(HaveField("CRDs", 6), HaveField("Objects", BeNumerically(">=", 78+2*6)))))

	read := func(name string) []*manifest.Object {
		objects, err := source.Read(t.Context(), []string{name}, source.Options{Dir: dir})
		g.Expect(err).NotTo(HaveOccurred())
		return objects
	}
	changes, err := diff.Compare(t.Context(), patches.NewEngine(), read("previous"), read("crds"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Findings).NotTo(ContainElement(HaveField("Rule", "apply-refused")))
	for _, f := range result.Findings {
		isForetold := slices.ContainsFunc(changes, func(change report.Finding) bool {
			changed, _ := manifest.ParsePath(change.Path)
			path, _ := manifest.ParsePath(f.Path)
			return change.Effect == report.Breaking && change.CRD == f.CRD && changed.Covers(path)
		})
		if t.Log(f.Rule, f.CRD, f.Message); (f.Severity == report.SeverityError || strings.HasPrefix(f.Rule, "upgrade-")) && !isForetold {
			t.Errorf("diff sees no breaking change behind %s of %s: %s", f.Rule, f.CRD, f.Message)
		}
	}
}
