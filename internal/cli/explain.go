package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/lint"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

func newExplainCommand(in *Invocation) *cobra.Command {
	return &cobra.Command{
		Use:   "explain [RULE]",
		Short: "Say what a rule of a report means, or list the rules",
		Example: `  crdpatch explain
  crdpatch explain int-or-string`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRule,
		RunE: func(cmd *cobra.Command, args []string) error {
			rules := explanations()
			if len(args) == 1 {
				var err error
				if rules, err = named(rules, args[0]); err != nil {
					return err
				}
			}
			style := in.style(cmd.OutOrStdout())
			style.Verbose = style.Verbose || len(args) == 1
			return report.WriteRules(cmd.OutOrStdout(), rules, in.Format, style)
		},
	}
}

func completeRule(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, rule := range explanations() {
		if len(args) == 0 {
			names = append(names, cobra.CompletionWithDesc(rule.Name, rule.Summary()))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// named may return several rules: commands can use one name for kindred things.
func named(rules []report.Rule, name string) ([]report.Rule, error) {
	var found []report.Rule
	var names []string
	for _, rule := range rules {
		if names = append(names, rule.Name); rule.Name == name {
			found = append(found, rule)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	hint := "`crdpatch explain` lists them"
	if nearest := manifest.Nearest(name, names); nearest != "" {
		hint = fmt.Sprintf("Did you mean %s? %s", nearest, hint)
	}
	return nil, fmt.Errorf("there is no rule %q\n  %s", name, hint)
}

func explanations() []report.Rule {
	var rules []report.Rule
	for _, rule := range patches.Rules() {
		explained := report.Rule{Name: rule.Name, Commands: "build and check", Doc: rule.Doc}
		for _, feature := range rule.Features {
			explained.Features = append(explained.Features, supportOf(feature))
		}
		rules = append(rules, explained)
	}
	return slices.Concat(rules, lint.Rules(), verifyrule.All(), diff.Rules(), gosource.Rules(), runRules())
}

// runRules are the findings about a run, as against those about a feature of a CRD.
func runRules() []report.Rule {
	rule := func(name, doc string) report.Rule { return report.Rule{Name: name, Commands: "any run", Doc: doc} }
	return []report.Rule{
		rule("bundle-claim", "What an OLM bundle's minKubeVersion and com.redhat.openshift.versions should be, for its CRDs. "+
			"It is an error of check where a claimed release does not take them whole, and a warning where the bundle claims nothing."),
		rule("helm-size", "A chart is too large for Helm. A file over 5 MiB is an error, since Helm does not load it. A release over 90% of its 1 MiB Secret is a warning, "+
			"since `helm template` and Argo CD store none, and an error under size: {max: helm}. Write a file for each CRD, or set size: {max: helm, shrink: true}."),
		rule("input", "The call, an input or the environment is wrong. The run exits 2, and its report carries the error under this rule."),
		rule(edit.RuleName, "What a patch of crdpatch.yaml did. Its effect is requested, so it never counts as a loss. It is an error where the patch leaves a CRD invalid."),
		rule("stale", "A file on disk differs from what build would write. `crdpatch build --check` shows the diff; `crdpatch build` mends it."),
		rule("stale-file", "A CRD file fits an output's path, but was not built. crdpatch deletes nothing: remove the file, or add its CRD to the inputs."),
		rule("target", "What a target such as auto, chart:DIR or bundle:DIR came to. It is a warning where a release is newer than crdpatch knows, "+
			"where a bundle claims one that is too old for its CRDs' apiVersion, and where a subchart has not been fetched."),
		rule(source.UnknownKeyRule, "An earlier release of a CRD has a key that Kubernetes does not know. It is read without that key, as a server reads it."),
		rule("unused-allowance", "An entry of allowLoss, leave, check.allow or diff.allow covers no finding. Remove it, or mend its rule, crd, version or path. "+
			"leave covers only what each server of the target drops at most, and its kubectl takes."),
	}
}

// supportOf says what each release does with a feature, by apiVersion where the two differ.
func supportOf(feature compat.Feature) report.Feature {
	releases := map[string][]compat.Version{}
	var outcomes []string
	for _, v := range compat.All().Versions() {
		var onRelease []string
		apis := slices.DeleteFunc([]compat.API{compat.V1beta1, compat.V1}, func(api compat.API) bool { return !v.Serves(api) })
		for _, api := range apis {
			onRelease = append(onRelease, feature.On(v, api).String())
		}
		outcome := onRelease[0]
		if len(apis) > 1 && onRelease[0] != onRelease[1] {
			outcome = fmt.Sprintf("in v1beta1: %s; in v1: %s", onRelease[0], onRelease[1])
		}
		if releases[outcome] == nil {
			outcomes = append(outcomes, outcome)
		}
		releases[outcome] = append(releases[outcome], v)
	}
	support := report.Feature{Name: feature.Title()}
	for _, outcome := range outcomes {
		support.Outcomes = append(support.Outcomes, report.Outcome{Releases: compat.Spell(releases[outcome]), Outcome: outcome})
	}
	return support
}
