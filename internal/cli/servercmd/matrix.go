package servercmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cli"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/patches"
)

func newServersMatrixCommand(in *cli.Invocation) *cobra.Command {
	var (
		targets   []string
		available bool
	)
	cmd := &cobra.Command{
		Use:   "matrix [INPUT...]",
		Short: "Print a GitHub Actions matrix of the servers worth trying",
		Long: `Matrix prints one line of JSON for a job's strategy.matrix. Its servers are the ends of the
target, and the releases on both sides of each point where these CRDs gain or lose a feature.`,
		Example: "  crdpatch servers matrix config/crd/bases --target 1.25..",
		RunE: func(cmd *cobra.Command, args []string) error {
			options := in.Options(args)
			options.Targets = targets
			ranges, err := featureRanges(cmd.Context(), in, options)
			if err != nil {
				return err
			}
			usable := func(compat.Version) bool { return true }
			if available {
				if usable, err = obtainable(cmd.Context(), in); err != nil {
					return err
				}
			}
			ends, uncovered := servers.Ends(ranges, usable)
			for _, target := range uncovered {
				in.Progress(fmt.Sprintf("Left out %s: no server can be had", target))
			}
			if len(ends) == 0 {
				return errors.New("no server in the target can be had; `crdpatch servers list` shows which can")
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string][]servers.Spec{"server": ends})
		},
	}
	cmd.Flags().StringSliceVar(&targets, "target", nil, "cover this `RANGE` of releases, such as 1.25.. (repeatable)")
	cmd.Flags().BoolVar(&available, "available", false, "move each end inward to a release that can be had")
	return cmd
}

// featureRanges cuts each variant where its CRDs gain or lose a feature.
// CRDs that fall short are no fault here: the jobs of the matrix will say so.
func featureRanges(ctx context.Context, in *cli.Invocation, options pipeline.Options) ([]compat.Target, error) {
	options.KeepOriginals = true
	result, err := pipeline.Build(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, finding := range result.Findings {
		if finding.Rule == "target" {
			in.Progress(finding.Message)
		}
	}
	engine := patches.NewEngine()
	var ranges []compat.Target
	for _, output := range result.Outputs {
		for _, variant := range output.Variants {
			ranges = append(ranges, engine.Split(variant.Originals, variant.Target)...)
		}
	}
	return ranges, nil
}

func obtainable(ctx context.Context, in *cli.Invocation) (func(compat.Version) bool, error) {
	store, err := openServers(in)
	if err != nil {
		return nil, err
	}
	offers, failures := store.Available(ctx)
	passOver(in, failures)
	return func(v compat.Version) bool {
		return slices.ContainsFunc(offers, func(offer servers.Installation) bool { return offer.Release.Minor == v })
	}, nil
}
