package cli

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/report"
)

// filesToName is the most files that build lists without --verbose.
const filesToName = 5

func newBuildCommand(in *Invocation) *cobra.Command {
	var flags pipeline.Options
	var check bool
	cmd := &cobra.Command{
		Use:   "build [INPUT...]",
		Short: "Patch CRDs, lower them to a target, and write them",
		Long: `Reads or generates CRDs, applies the patches of crdpatch.yaml, lowers the result to the
target, and writes it. The report, on standard error, says what each change gave up.

INPUT is a YAML or JSON file, a folder of them, -, Go packages, a kustomization, or
git:REF:PATH. With neither INPUT nor -o, each output of crdpatch.yaml is built.`,
		Example: `  crdpatch build config/crd/bases --target 1.24 > crds.yaml
  crdpatch build ./api/... --target 1.11.. -o dist
  crdpatch build ./api/... --target chart:charts/app --helm -o charts/app/templates/crds
  crdpatch build --target bundle:bundle -o bundle/manifests
  crdpatch build --check`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if in.reportsToFile() && flags.Output != "" && output.Identity(flags.Output) == output.Identity(in.reportFile) {
				in.reportFile = ""
				return errors.New("-o and --report name one file")
			}
			options := in.Options(args)
			options.Targets, options.Output = flags.Targets, flags.Output
			options.Split, options.Helm, options.FailOnLoss = flags.Split, flags.Helm, flags.FailOnLoss
			result, err := pipeline.Build(cmd.Context(), options)
			if err != nil {
				return err
			}
			var onDisk []report.Finding
			if check {
				onDisk, err = result.Stale()
			} else {
				onDisk, err = in.write(cmd, result)
			}
			if err != nil && !report.Failed(result.Findings) {
				return err
			}
			return errors.Join(in.Emit(cmd, &report.Report{Findings: slices.Concat(result.Findings, onDisk)}), err)
		},
	}
	cmd.Flags().StringArrayVar(&flags.Targets, "target", nil, "lower for this `TARGET`: 1.24, 1.11..1.21, 1.25.., openshift-3.11, chart:DIR, bundle:DIR or auto (repeatable)")
	cmd.Flags().StringVarP(&flags.Output, "output", "o", "", "write to this folder or file `PATH`, and not to standard output")
	cmd.Flags().BoolVar(&flags.Split, "split", false, "write the fewest variants that give each version the strongest CRDs it can take")
	cmd.Flags().BoolVar(&flags.Helm, "helm", false, "write Helm templates, with a branch for each variant")
	cmd.Flags().BoolVar(&check, "check", false, "write nothing; exit 1 with a diff if the files on disk are stale")
	cmd.Flags().BoolVar(&flags.FailOnLoss, "fail-on-loss", false, "exit 1 on any weakened finding that allowLoss does not cover")
	in.AddFailOn(cmd)
	return cmd
}

func (in *Invocation) write(cmd *cobra.Command, result *pipeline.Result) ([]report.Finding, error) {
	// Standard output can block for good, so it waits outside the lock.
	var stdout bytes.Buffer
	in.writing.Lock()
	written, err := result.Write(cmd.Context(), &stdout)
	in.writing.Unlock()
	if _, printErr := stdout.WriteTo(cmd.OutOrStdout()); printErr != nil {
		err = errors.Join(err, fmt.Errorf("cannot write to standard output: %w", printErr))
	}
	named := written.Changed
	if len(named) > filesToName+1 && !in.verbose {
		named = append(named[:filesToName:filesToName], fmt.Sprintf("%d more files", len(named)-filesToName))
	}
	for _, name := range named {
		in.Progress("wrote " + name)
	}
	return written.Findings, err
}
