package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/report"
)

const inOrder = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder

// addCompletions completes each flag by its name, in whichever command has it.
func addCompletions(root *cobra.Command, in *Invocation) {
	byFlag := map[string]cobra.CompletionFunc{
		"config":  cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt),
		"context": cobra.NoFileCompletions,
		"fix":     completeRule,
		"format":  completeFormat,
		"jobs":    cobra.NoFileCompletions,
		"only":    in.completeOutput,
		"server":  completeServer,
		"target":  completeTarget,
		"var":     cobra.NoFileCompletions,
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		register := func(flag *pflag.Flag) {
			if complete, ok := byFlag[flag.Name]; ok {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // fails only where the command has its own
			}
		}
		cmd.PersistentFlags().VisitAll(register)
		cmd.Flags().VisitAll(register)
		if cmd.Name() == "install" && cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = completeServer
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(root)

	// Left alone, cobra answers a shell that it does not know with its help, and exit 0.
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Short = "Print a script that completes crdpatch's words in a shell"
		completion.RunE = func(*cobra.Command, []string) error {
			return errors.New("completion needs a shell: bash, zsh, fish or powershell")
		}
	}
}

func completeFormat(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, format := range report.Formats() {
		names = append(names, string(format))
	}
	return names, inOrder
}

func completeServer(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return append([]string{"embedded"}, minorsFrom(compat.Oldest, "", "")...), inOrder
}

func completeTarget(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if first, _, isRange := strings.Cut(typed, ".."); isRange {
		from, err := compat.ParseVersion(first)
		if err != nil {
			return nil, inOrder
		}
		return append([]string{first + ".."}, minorsFrom(from+1, first+"..", "")...), inOrder
	}
	prefixes := []string{"bundle:", "chart:"}
	for _, prefix := range prefixes {
		if typed != "" && strings.HasPrefix(prefix, typed) {
			return []string{prefix}, inOrder | cobra.ShellCompDirectiveNoSpace
		}
	}
	return slices.Concat(minorsFrom(compat.Oldest, "", ""), minorsFrom(compat.Oldest, "", ".."), []string{"auto"}, prefixes), inOrder
}

func minorsFrom(first compat.Version, prefix, suffix string) []string {
	var minors []string
	for _, v := range (compat.Target{From: first, To: compat.Newest}).Versions() {
		minors = append(minors, prefix+v.String()+suffix)
	}
	return minors
}

func (in *Invocation) completeOutput(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	if in.begin(cmd) != nil {
		return nil, inOrder
	}
	loaded, err := pipeline.LoadConfig(in.Options(nil))
	if err != nil {
		return nil, inOrder
	}
	var names []string
	for _, output := range loaded.Outputs {
		names = append(names, output.Name)
	}
	return names, inOrder
}
