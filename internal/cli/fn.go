package cli

import (
	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/report"
)

func newFnCommand(in *Invocation) *cobra.Command {
	var targets []string
	var failOnLoss bool
	cmd := &cobra.Command{
		Use:   "fn",
		Short: "Run build as a KRM function, for kustomize",
		Long: `Runs build on the ResourceList on standard input, and writes the result to standard output.
The spec of the functionConfig holds the keys of crdpatch.yaml, or names such a file as config.`,
		Example: `  # crds.yaml, listed under transformers in kustomization.yaml
  apiVersion: crdpatch/v1
  kind: CRDPatch
  metadata:
    name: crds
    annotations:
      config.kubernetes.io/function: |
        exec: {path: crdpatch, args: [fn]}
  spec:
    target: "1.24"

  kustomize build --enable-alpha-plugins --enable-exec`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := in.Options(nil)
			options.Targets, options.FailOnLoss = targets, failOnLoss
			reply, findings, err := pipeline.RunFunction(cmd.Context(), options)
			if err != nil {
				return err
			}
			if _, err := cmd.OutOrStdout().Write(reply); err != nil {
				return err
			}
			return in.Emit(cmd, &report.Report{Command: "build", Findings: findings})
		},
	}
	cmd.Flags().StringArrayVar(&targets, "target", nil, "lower for this `TARGET`, in place of the config's")
	cmd.Flags().BoolVar(&failOnLoss, "fail-on-loss", false, "exit 1 on any weakened finding that allowLoss does not cover")
	return cmd
}
