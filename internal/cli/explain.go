package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/typo"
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
		names = append(names, rule.Name)
		if rule.Name == name {
			found = append(found, rule)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	hint := "`crdpatch explain` lists them"
	if nearest := typo.Nearest(name, names); nearest != "" {
		hint = fmt.Sprintf("Did you mean %s? %s", nearest, hint)
	}
	return nil, fmt.Errorf("there is no rule %q\n  %s", name, hint)
}

func explanations() (rules []report.Rule) {
	for _, group := range finding.Groups() {
		for _, rule := range group.Rules {
			explained := report.Rule{Name: rule.Name, Commands: group.Commands, Doc: rule.Doc}
			for _, feature := range rule.Features {
				explained.Features = append(explained.Features, supportOf(feature))
			}
			rules = append(rules, explained)
		}
	}
	return rules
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
