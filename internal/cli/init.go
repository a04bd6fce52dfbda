package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/scaffold"
	"github.com/crdpatch/crdpatch/report"
)

func newInitCommand(in *Invocation) *cobra.Command {
	var options scaffold.Options
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first crdpatch.yaml for the project in this folder",
		Long: `Finds the project's API packages, CRD folder, controller-gen options and CRD
kustomization, and writes a crdpatch.yaml from them. It overwrites nothing.

Where the project has generated CRDs, their folder is the input, so that its own
controller-gen stays in charge. Otherwise the API packages are.`,
		Example: `  crdpatch init
  crdpatch init --target 1.25.. --from-go`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path := cmp.Or(in.config, config.FileName)
			result, err := scaffold.Init(cmd.Context(), path, options)
			if err != nil {
				return err
			}
			if in.Format == report.JSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
					Findings []report.Finding `json:"findings"`
					*scaffold.Result
				}{[]report.Finding{}, result})
			}
			_, err = io.WriteString(cmd.OutOrStdout(), describeInit(path, result))
			return err
		},
	}
	cmd.Flags().StringArrayVar(&options.Targets, "target", nil, "the Kubernetes `VERSIONS` to support, such as 1.25.. (repeatable)")
	cmd.Flags().BoolVar(&options.FromGo, "from-go", false, "generate the CRDs from the API packages, in place of the project's controller-gen")
	return cmd
}

func describeInit(path string, result *scaffold.Result) string {
	text := "Wrote " + path + ".\n"
	for _, row := range [][2]string{
		{"API packages", strings.Join(result.Packages, ", ")},
		{"CRDs", strings.Join(result.CRDs, ", ")},
		{"controller-gen", strings.Join(result.ControllerGen, ", ")},
		{"Kustomization", result.Kustomization},
	} {
		if row[1] != "" {
			text += fmt.Sprintf("  %-16s%s\n", row[0], report.Printable(row[1]))
		}
	}
	for _, note := range result.Notes {
		text += "Note: " + report.Printable(note) + "\n"
	}
	// A second recipe for the project's own manifests target would replace the first.
	where, rule := "Or add this to the Makefile", "crds:"
	switch {
	case result.FromGo:
		where += ", and take crd off any controller-gen line"
	case result.MakeTarget != "":
		rule += " " + result.MakeTarget
	}
	return text + fmt.Sprintf(`
Run crdpatch build to try it. To keep the output current, add this to a Go file:

//go:generate %[1]s build

%[2]s:

CRDPATCH ?= %[1]s

.PHONY: crds
%[3]s
	$(CRDPATCH) build

In CI, crdpatch build --check fails when the output is stale.
`, goRun("crdpatch-lite"), where, rule)
}
