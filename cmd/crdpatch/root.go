package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newRootCommand(g *globals) *cobra.Command {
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
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return g.begin(cmd) },
	}
	root.SetVersionTemplate("crdpatch {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\n  `%s --help` lists the flags", err, cmd.CommandPath())
	})
	g.addFlags(root)

	// One line for each command. The blank lines keep edits apart.
	root.AddCommand(
		// build, check, fn
		newBuildCommand(g),
		newCheckCommand(g),
		newFnCommand(g),

		// verify
		newVerifyCommand(g),

		// diff
		newDiffCommand(g),

		// servers, embedded
		newServersCommand(g),
		newEmbeddedCommand(g),

		// init
		newInitCommand(g),

		// explain, version
		newExplainCommand(g),
		newVersionCommand(g),
	)
	addCompletions(root, g)
	return root
}
