package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

// NewRoot returns the tree of commands.
func NewRoot(in *Invocation, more ...func(*Invocation) *cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:   "crdpatch",
		Short: "Make CRDs install on the Kubernetes versions that you name",
		Long: `crdpatch makes CRDs install on the Kubernetes versions that you name,
says what that cost, and proves it on real API servers.

Exit codes: 0 fine; 1 the CRDs fall short; 2 the call, input or environment is wrong.`,
		Example: `  crdpatch check config/crd/bases
  crdpatch build ./api/... --target 1.25.. -o config/crd/bases
  crdpatch verify config/crd/bases --target 1.25.. --valid config/samples
  crdpatch diff git:v1.4.0:config/crd/bases config/crd/bases`,
		Version:           readVersion().Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return in.begin(cmd) },
	}
	root.SetVersionTemplate("crdpatch {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\n  `%s --help` lists the flags", err, cmd.CommandPath())
	})
	in.addFlags(root)

	root.AddCommand(
		newBuildCommand(in), newCheckCommand(in), newCostCommand(in), newDiffCommand(in), newImpactCommand(in), newFnCommand(in),
		newInitCommand(in), newExplainCommand(in), newVersionCommand(in),
	)
	for _, newCommand := range more {
		root.AddCommand(newCommand(in))
	}
	addCompletions(root, in)
	return root
}

// needsServer stands in for a command that crdpatch-lite leaves out.
func needsServer(name string) func(*Invocation) *cobra.Command {
	return func(*Invocation) *cobra.Command {
		return &cobra.Command{
			Use:                name,
			Short:              "Only in the full crdpatch, which links a server",
			FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
			RunE: func(*cobra.Command, []string) error {
				return fmt.Errorf("crdpatch-lite links no server, so %s needs the full command, crdpatch\n  %s %[1]s", name, goRun("crdpatch"))
			},
		}
	}
}
