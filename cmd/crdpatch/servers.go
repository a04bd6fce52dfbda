package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/report"
)

func newServersCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "servers",
		Short: "List and install the API servers that verify runs",
		Long: `List and install the API servers that verify runs.

  CRDPATCH_SOURCES      where a missing server may come from (download,conda-forge,go-module)
  CRDPATCH_CACHE_DIR    where servers are installed (crdpatch, in your cache directory)
  CRDPATCH_SERVER_PATH  folders that hold your own kube-apiserver and etcd
  CRDPATCH_MIRROR       a URL that stands in for the hosts of the official downloads`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("servers needs a subcommand: list, install or matrix")
		},
	}
	cmd.AddCommand(newServersListCommand(g), newServersInstallCommand(g), newServersMatrixCommand(g))
	return cmd
}

func openServers(g *globals) (*servers.Store, error) {
	return servers.Open(servers.Options{Progress: g.progress, EmbeddedCommand: embeddedCommand()})
}

func (g *globals) passOver(failedSources []error) {
	for _, failure := range failedSources {
		g.progress("Passed over " + failure.Error())
	}
}

func newServersListCommand(g *globals) *cobra.Command {
	var onlyInstalled bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show which servers are installed, and where the others can come from",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			store, err := openServers(g)
			if err != nil {
				return err
			}
			list, failures := store.List(cmd.Context(), onlyInstalled)
			g.passOver(failures)
			return report.WriteServerList(cmd.OutOrStdout(), list, nil, g.format)
		},
	}
	cmd.Flags().BoolVar(&onlyInstalled, "installed", false, "show only what is on this machine, and ask no source")
	return cmd
}

func newServersInstallCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:     "install VERSION...",
		Short:   "Install servers now, where verify would do it on first use",
		Example: "  crdpatch servers install 1.25 1.29.4 1.31..1.34",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			specs, specErr := servers.ParseSpecs(args)
			store, storeErr := openServers(g)
			if err := errors.Join(specErr, storeErr); err != nil {
				return err
			}
			var list []report.ListedServer
			var faults []error
			for _, spec := range specs {
				if installed, err := store.Install(cmd.Context(), spec); err != nil {
					faults = append(faults, err)
				} else {
					list = append(list, installed.Listed())
				}
			}
			return errors.Join(append(faults, report.WriteServerList(cmd.OutOrStdout(), list, faults, g.format))...)
		},
	}
}
