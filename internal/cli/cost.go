package cli

import (
	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/pipeline"
)

func newCostCommand(in *Invocation) *cobra.Command {
	var targets []string
	cmd := &cobra.Command{
		Use:   "cost [INPUT...]",
		Short: "Show what each CEL rule costs, why, and which bounds would fit",
		Long: `Lists each CEL rule, the costliest first, with its share of a server's limit on the worst release
of the target, the lists above it that multiply it, and the fields whose size it depends on.
For a rule that does not fit, it gives a cheaper form where there is one, and bounds that fit.`,
		Example: `  crdpatch cost config/crd/bases
  crdpatch cost ./api/... --target 1.28..`,
		RunE: func(cmd *cobra.Command, args []string) error {
			options := in.Options(args)
			options.Targets = targets
			r, err := pipeline.Cost(cmd.Context(), options)
			if err != nil {
				return err
			}
			return in.Emit(cmd, r)
		},
	}
	cmd.Flags().StringArrayVar(&targets, "target", nil, "estimate for the worst release of this `TARGET` (default: the config's, or the newest)")
	return cmd
}
