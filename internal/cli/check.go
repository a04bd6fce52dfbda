package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/pipeline"
)

func newCheckCommand(in *Invocation) *cobra.Command {
	var targets []string
	cmd := &cobra.Command{
		Use:   "check [INPUT...]",
		Short: "Say on which Kubernetes versions each CRD installs, with no server",
		Long: `Says on which Kubernetes versions each CRD installs as it is, and why not on the others.
With a target, it exits 1 unless every version of the target accepts every CRD.

No patch applies to an INPUT. Without one, each output of crdpatch.yaml is built in memory
and checked, against its own target unless --target names another.`,
		Example: `  crdpatch check config/crd/bases
  crdpatch check ./api/... --target 1.28..
  crdpatch check --target chart:charts/app
  crdpatch check --target bundle:bundle`,
		RunE: func(cmd *cobra.Command, args []string) error {
			options := in.Options(args)
			options.Targets = targets
			r, err := pipeline.Check(cmd.Context(), options)
			if r == nil {
				return err
			}
			return errors.Join(in.Emit(cmd, r), err)
		},
	}
	cmd.Flags().StringArrayVar(&targets, "target", nil, "demand that all of this `TARGET` accepts the CRDs: 1.24, 1.25.., chart:DIR, bundle:DIR or auto (repeatable)")
	in.AddFailOn(cmd)
	return cmd
}
