//go:build integration

package envtest_test

import (
	"context"
	"flag"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

var pairs = flag.Int("pairs", 24, "how many random pairs of CRDs to upgrade")

var _ = It("an upgrade of random CRDs has a finding for each change that diff shows to break, and none where all are compatible", func(ctx context.Context) {
	var old, next []*manifest.Object
	for seed := range *pairs {
		random, group := schematest.New(uint64(seed)), fmt.Sprintf("s%d.example.com", seed)
		spec := random.Spec()
		old, next = append(old, schematest.CRD(group, spec)), append(next, schematest.CRD(group, random.Edit(spec)))
	}
	changes, err := diff.Compare(ctx, patches.NewEngine(), old, next, compat.Only(34))
	Expect(err).NotTo(HaveOccurred())
	_, findings := try(ctx, "1.34", envtest.Trial{CRDs: next, Upgrades: []envtest.Upgrade{{From: "old", CRDs: old}}})
	findings = slices.DeleteFunc(findings, func(f report.Finding) bool { return f.Rule == "server-warning" || f.Rule == "apply-refused" })
	var disagreements []string
	witnessed, breaking := 0, map[string]bool{}
	for _, change := range changes {
		breaking[change.CRD] = breaking[change.CRD] || change.Effect == report.Breaking || change.Effect == report.Unknown
		if change.Witness == nil && change.Update == nil {
			continue
		}
		witnessed++
		changed, _ := manifest.ParsePath(change.Path)
		if !slices.ContainsFunc(findings, func(f report.Finding) bool {
			path, _ := manifest.ParsePath(f.Path)
			return f.CRD == change.CRD && f.Rule != "upgrade-not-tried" && (changed.Covers(path) || path.Covers(changed))
		}) {
			disagreements = append(disagreements, fmt.Sprintf("%s: verify misses %s at %s: %s %v", change.CRD, change.Rule, change.Path, change.Witness, change.Update))
		}
	}
	for _, f := range findings {
		if !breaking[f.CRD] {
			disagreements = append(disagreements, fmt.Sprintf("%s: diff misses %s: %s: %s", f.CRD, f.Rule, f.Message, f.Witness))
		}
	}
	AddReportEntry("changes with a witness", witnessed)
	Expect(disagreements).To(BeEmpty())
	Expect(witnessed).To(BeNumerically(">", 0))
})
