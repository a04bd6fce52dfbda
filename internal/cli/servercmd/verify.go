// Package servercmd holds the commands that run an API server.
package servercmd

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/cli"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/verify"
	"github.com/crdpatch/crdpatch/internal/verify/trial"
)

// Verify returns the verify command.
func Verify(in *cli.Invocation) *cobra.Command {
	var (
		options          verify.Options
		targets, goTypes []string
		split, asIs      bool
		minCoverage      config.Percent
	)
	cmd := &cobra.Command{
		Use:   "verify [INPUT...]",
		Short: "Try the built CRDs, your samples and your suites on real API servers",
		Long: `Verify builds the CRDs in memory, and gives each server the variant for its release.

Each CRD must be created, become Established, read back whole, pass that release's kubectl
and stay as it is when applied again. Valid samples must be stored whole, and invalid ones
refused. Suites state what creates and updates must give; --generate makes such cases from the
schemas. Servers run on loopback and end with the command; no cluster of yours is touched.`,
		Example: `  crdpatch verify config/crd/bases --valid config/samples
  crdpatch verify ./api/... --target 1.25.. --valid config/samples --invalid test/invalid
  crdpatch verify ./api/... --target 1.25.. --generate --tests test/suites --coverage
  crdpatch verify config/crd --webhook-command 'go run ./cmd/webhook'
  crdpatch verify config/crd/bases --target 1.11.. --available
  crdpatch verify config/crd/bases --server 1.34 --upgrade-from git:v1.4.0:config/crd/bases`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// An unset variable in a script must not pass for the default.
			for _, name := range []string{"server", "upgrade-from", "tests", "write-tests", "webhook-command"} {
				if flag := cmd.Flag(name); flag.Changed && strings.Trim(flag.Value.String(), "[]") == "" {
					return fmt.Errorf("--%s is empty", name)
				}
			}
			options.Build = in.Options(args)
			options.Build.Targets, options.Build.Split, options.Build.AsIs = targets, split, asIs
			options.Build.GoTypes = goTypes
			options.Progress, options.EmbeddedCommand = in.Progress, embeddedCommand()
			if in.ShowsBoard() {
				options.Watch = watchOn(in)
			}
			result, err := verify.Run(cmd.Context(), options)
			in.ClearBoard()
			if result == nil {
				return err
			}
			return errors.Join(in.Emit(cmd, result), err)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&targets, "target", nil, "build for this `TARGET`: 1.24, 1.11..1.21, 1.25.., chart:DIR, bundle:DIR or auto (repeatable)")
	flags.BoolVar(&split, "split", false, "build the fewest variants that give each release its strongest CRDs")
	flags.BoolVar(&asIs, "as-is", false, "try the CRDs as they are, without patches or lowering")
	flags.StringSliceVar(&options.Servers, "server", nil, "try this `VERSION`: 1.25, 1.25.3, 1.25..1.30 or embedded (repeatable; default: both ends of each variant)")
	flags.BoolVar(&options.Available, "available", false, "try each release in the range that can be had, and list the rest")
	flags.StringArrayVar(&options.Valid, "valid", nil, "a `PATH` of samples that must be stored whole (repeatable)")
	flags.StringArrayVar(&options.Invalid, "invalid", nil, "a `PATH` of samples that must be refused (repeatable)")
	flags.StringArrayVar(&options.Tests, "tests", nil, "run the suites of this `PATH`: a file, or a folder to any depth (repeatable)")
	flags.BoolVar(&options.Generate, "generate", false, "also run cases made from the schemas: some that meet each constraint, and some that break it")
	flags.StringVar(&options.WriteTests, "write-tests", "", "run generated cases, and save them as suites in this `DIR`")
	flags.StringArrayVar(&options.Skip, "skip", nil, "make no case for a constraint at or below this field `PATH`, such as spec.template (repeatable)")
	flags.BoolVar(&options.Coverage, "coverage", false, "list the rules and constraints that no case met or none broke, and the branches of rules that none decided")
	flags.Func("min-coverage", "fail when cases both meet and break less than this `PERCENT` of the CEL rules", func(text string) error {
		options.MinCoverage = &minCoverage.Value
		return minCoverage.UnmarshalText([]byte(text))
	})
	flags.StringArrayVar(&options.UpgradeFrom, "upgrade-from", nil, "also try the upgrade from the earlier CRDs in this `INPUT` (repeatable, the oldest first)")
	flags.StringVar(&options.WebhookCommand, "webhook-command", "", "run the conversion webhook with this shell `COMMAND`, and convert objects through it")
	flags.BoolVar(&options.GoClient, "go-client", false, "compile the project's Go types, read each object into them, write it back, and compare")
	cli.AddGoTypes(cmd, &goTypes)
	in.AddFailOn(cmd)
	flags.IntVarP(&options.Jobs, "jobs", "j", 0, "run up to `N` servers at once (default: one a core, 4 at most)")
	return cmd
}

// watchOn shows each server in a row of the board.
func watchOn(in *cli.Invocation) func(trial.Step) {
	var doing sync.Map
	return func(step trial.Step) {
		if step.Doing != "" {
			doing.Store(step.Job, step.Doing)
		}
		state, _ := doing.Load(step.Job)
		if step.Result != "" {
			state = fmt.Sprintf("%s in %.1fs", step.Result, step.Took.Seconds())
		}
		row := fmt.Sprintf("%-22s %s", step.Server, state)
		if step.Cases > 0 {
			row += fmt.Sprintf("; %d of %d cases, %d failed", step.Done, step.Cases, step.Failed)
		}
		in.Board(step.Job, row, step.Doing != "" || step.Result != "")
	}
}
