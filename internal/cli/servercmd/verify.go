// Package servercmd holds the commands that run an API server.
package servercmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/internal/cli"
)

// Verify returns the verify command.
func Verify(in *cli.Invocation) *cobra.Command {
	var (
		options     envtest.Options
		targets     []string
		split, asIs bool
	)
	cmd := &cobra.Command{
		Use:   "verify [INPUT...]",
		Short: "Try the built CRDs and your samples on real API servers",
		Long: `Verify builds the CRDs in memory, and gives each server the variant for its release.

Each CRD must be created, become Established, read back whole, pass that release's kubectl
and stay as it is when applied again. Valid samples must be stored whole, and invalid ones
refused. Servers run on loopback and end with the command; no cluster of yours is touched.`,
		Example: `  crdpatch verify config/crd/bases --valid config/samples
  crdpatch verify ./api/... --target 1.25.. --valid config/samples --invalid test/invalid
  crdpatch verify config/crd/bases --target 1.11.. --available
  crdpatch verify config/crd/bases --server 1.34 --upgrade-from git:v1.4.0:config/crd/bases`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// An unset variable in a script must not pass for the default.
			for _, name := range []string{"server", "upgrade-from"} {
				if flag := cmd.Flag(name); flag.Changed && strings.Trim(flag.Value.String(), "[]") == "" {
					return fmt.Errorf("--%s is empty", name)
				}
			}
			options.Build = crdpatch.Options(in.Options(args))
			options.Build.Targets, options.Build.Split, options.Build.AsIs = targets, split, asIs
			options.Progress, options.EmbeddedCommand = in.Progress, embeddedCommand()
			result, err := envtest.Verify(cmd.Context(), options)
			if result == nil {
				return err
			}
			return errors.Join(in.Emit(cmd, result), err)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&targets, "target", nil, "build for this `TARGET`: 1.24, 1.11..1.21, 1.25.., chart:DIR or auto (repeatable)")
	flags.BoolVar(&split, "split", false, "build the fewest variants that give each release its strongest CRDs")
	flags.BoolVar(&asIs, "as-is", false, "try the CRDs as they are, without patches or lowering")
	flags.StringSliceVar(&options.Servers, "server", nil, "try this `VERSION`: 1.25, 1.25.3, 1.25..1.30 or embedded (repeatable; default: both ends of each variant)")
	flags.BoolVar(&options.Available, "available", false, "try each release in the range that can be had, and list the rest")
	flags.StringArrayVar(&options.Valid, "valid", nil, "a `PATH` of samples that must be stored whole (repeatable)")
	flags.StringArrayVar(&options.Invalid, "invalid", nil, "a `PATH` of samples that must be refused (repeatable)")
	flags.StringVar(&options.UpgradeFrom, "upgrade-from", "", "also try the upgrade from the earlier CRDs in this `INPUT`")
	flags.IntVarP(&options.Jobs, "jobs", "j", 0, "run up to `N` servers at once (default: one a core, 4 at most)")
	return cmd
}
