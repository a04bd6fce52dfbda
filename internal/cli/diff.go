package cli

import (
	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/pipeline"
)

func newDiffCommand(in *Invocation) *cobra.Command {
	var failOn string
	var targets []string
	cmd := &cobra.Command{
		Use:   "diff [OLD NEW]",
		Short: "Say what changed in meaning between two sets of CRDs, and whom it breaks",
		Long: `Diff reports each change as breaking, compatible, docs, or unknown where it cannot decide.
For a tightened schema it shows an object that OLD accepts and NEW refuses.

Without arguments, OLD is diff.against in crdpatch.yaml, and NEW is the first output, built in memory.`,
		Example: `  crdpatch diff git:main:config/crd/bases config/crd/bases
  crdpatch diff old.yaml ./api/... --format markdown --fail-on never > NOTES.md`,
		RunE: func(cmd *cobra.Command, args []string) error {
			options := in.Options(args)
			options.Targets = targets
			r, err := pipeline.Diff(cmd.Context(), options, pipeline.FailOn(failOn))
			if err != nil {
				return err
			}
			return in.Emit(cmd, r)
		},
	}
	cmd.Flags().StringArrayVar(&targets, "target", nil, "judge each change on the releases of this `TARGET` (default: the config's, or all that take both sides)")
	cmd.Flags().StringVar(&failOn, "fail-on", string(pipeline.FailOnBreaking), "exit 1 on these `CHANGES`: breaking (and unknown), any, or never")
	choices := []string{string(pipeline.FailOnBreaking), string(pipeline.FailOnAny), string(pipeline.FailOnNever)}
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(choices, inOrder))
	return cmd
}
