package patches

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
)

var update = flag.Bool("update", false, "rewrite the generated pages under docs")

var escapeMarkdown = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "*", `\*`, "[", `\[`).Replace

// gaps says where a feature does not simply work.
func gaps(feature compat.Feature) string {
	var runs []string
	for outcome := compat.Rejected; outcome > compat.Works; outcome-- {
		on := func(api compat.API) []compat.Version {
			return slices.DeleteFunc(compat.All().Versions(), func(v compat.Version) bool { return !v.Serves(api) || feature.On(v, api) != outcome })
		}
		beta, v1 := on(compat.V1beta1), on(compat.V1)
		both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(beta, v1))))
		differ := slices.ContainsFunc(both, func(v compat.Version) bool {
			return v.Serves(compat.V1) && v.Serves(compat.V1beta1) && slices.Contains(beta, v) != slices.Contains(v1, v)
		})
		if !differ && len(both) > 0 {
			runs = append(runs, fmt.Sprintf("%s: %s", compat.Spell(both), outcome))
		}
		if differ && len(beta) > 0 {
			runs = append(runs, fmt.Sprintf("%s in v1beta1: %s", compat.Spell(beta), outcome))
		}
		if differ && len(v1) > 0 {
			runs = append(runs, fmt.Sprintf("%s in v1: %s", compat.Spell(v1), outcome))
		}
	}
	slices.Sort(runs)
	for _, patch := range feature.EarlyPatches(compat.All()) {
		runs = append(runs, fmt.Sprintf("before %s.%d: %s", patch.Minor, patch.Fixed, patch.How))
	}
	return strings.Join(runs, "; ")
}

func featuresPage() string {
	var page strings.Builder
	fmt.Fprintf(&page, `# Features by Kubernetes version

What each release from %s to %s does with each feature of a CRD. A feature works wherever the table names no release.
The page is made from the table in the compat package by `+"`make docs`"+`. [Lowering](lowering.md) says how that table is checked.

| Outcome | Means |
|---|---|
| rejected | The CRD is refused, or never becomes Established. |
| dropped | The CRD is created, and the feature is missing when it is read back. |
| kubectl refuses it | The server takes it, and that release's kubectl does not. |
| refuses good objects | The CRD installs, and valid custom resources then fail. |
| some builds refuse it | It depends on the Go release that built the server. |
| ignored | It is stored, and has no effect. |

| Feature | Where it does not work | Rule |
|---|---|---|
`, compat.Oldest, compat.Newest)
	rules := finding.Lowering()
	for _, feature := range compat.Features() {
		var names []string
		for _, rule := range rules {
			if slices.Contains(rule.Features, feature) {
				names = append(names, fmt.Sprintf("[%s](rules.md#%[1]s)", rule.Name))
			}
		}
		fmt.Fprintf(&page, "| %s | %s | %s |\n", escapeMarkdown(feature.Title()), escapeMarkdown(gaps(feature)), strings.Join(names, ", "))
	}
	return page.String()
}

func rulesPage() string {
	var page strings.Builder
	page.WriteString("# Rules\n\nThe rules of lowering and of `crdpatch check`. A finding names one, and `crdpatch explain RULE` prints its text.\n" +
		"The page is made from the rules themselves by `make docs`.\n")
	for _, rule := range finding.Lowering() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", rule.Name, escapeMarkdown(rule.Doc))
	}
	return page.String()
}

func TestDocsAreCurrent(t *testing.T) {
	for path, want := range map[string]string{"../docs/features.md": featuresPage(), "../docs/rules.md": rulesPage()} {
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s is stale; run make docs (%v)", path, err)
		}
	}
}

func TestEachRuleThatLowersIsListedWithItsFeatures(t *testing.T) {
	for _, r := range passes() {
		if len(finding.FeaturesOf(r.name)) == 0 {
			t.Errorf("package finding has no features for the rule %q, so it never runs", r.name)
		}
	}
}
