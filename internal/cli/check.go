package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/pipeline"
)

func newCheckCommand(in *Invocation) *cobra.Command {
	var targets, goTypes []string
	var baseline string
	var edits pipeline.Edits
	cmd := &cobra.Command{
		Use:   "check [INPUT...]",
		Short: "Say on which Kubernetes versions each CRD installs, with no server",
		Long: `Says on which Kubernetes versions each CRD installs as it is, and why not on the others.
With a target, it exits 1 unless every version of the target accepts every CRD.

No patch applies to an INPUT. Without one, each output of crdpatch.yaml is built in memory
and checked, against its own target unless --target names another.

It also warns of bugs that install cleanly. --fix mends them in the Go source, in the patches
of crdpatch.yaml, or in the YAML file. A baseline accepts today's findings, and no new ones.`,
		Example: `  crdpatch check config/crd/bases
  crdpatch check ./api/... --target 1.28..
  crdpatch check config/crd/bases --go-types ./api/...
  crdpatch check --fix=all --dry-run
  crdpatch check --write-baseline
  crdpatch check --target chart:charts/app
  crdpatch check --target bundle:bundle`,
		RunE: func(cmd *cobra.Command, args []string) error {
			options := in.Options(args)
			options.Targets, options.Baseline, options.GoTypes = targets, baseline, goTypes
			r, files, err := pipeline.CheckAndEdit(cmd.Context(), options, edits)
			if r == nil {
				return err
			}
			if err := in.writeFiles(cmd, files); err != nil {
				return err
			}
			return errors.Join(in.Emit(cmd, r), err)
		},
	}
	cmd.Flags().StringArrayVar(&targets, "target", nil, "demand that all of this `TARGET` accepts the CRDs: 1.24, 1.25.., chart:DIR, bundle:DIR or auto (repeatable)")
	cmd.Flags().StringSliceVar(&edits.Fix, "fix", nil, "make the safe fixes; with =`RULES`, the first fix of each finding of those; with =all, of all rules")
	cmd.Flags().Lookup("fix").NoOptDefVal = pipeline.FixSafe
	cmd.Flags().BoolVar(&edits.DryRun, "dry-run", false, "with --fix, print the edits as a diff, and write nothing")
	cmd.Flags().StringVar(&baseline, "baseline", "", "let the findings in this `FILE` fail nothing")
	cmd.Flags().BoolVar(&edits.WriteBaseline, "write-baseline", false, "write today's findings into the baseline")
	AddGoTypes(cmd, &goTypes)
	in.AddFailOn(cmd)
	return cmd
}

// writeFiles replaces all of the files or none. A signal waits for it.
func (in *Invocation) writeFiles(cmd *cobra.Command, files []output.File) error {
	in.writing.Lock()
	changed, err := output.Write(cmd.Context(), files)
	in.writing.Unlock()
	for _, name := range changed {
		in.Progress("wrote " + name)
	}
	return err
}
