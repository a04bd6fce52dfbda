package servercmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/cli"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/report"
)

// Servers returns the servers command.
func Servers(in *cli.Invocation) *cobra.Command {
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
	cmd.AddCommand(newServersListCommand(in), newServersInstallCommand(in), newServersMatrixCommand(in))
	return cmd
}

func openServers(in *cli.Invocation) (*servers.Store, error) {
	return servers.Open(servers.Options{Progress: in.Progress, EmbeddedCommand: embeddedCommand()})
}

func passOver(in *cli.Invocation, failedSources []error) {
	for _, failure := range failedSources {
		in.Progress("Passed over " + failure.Error())
	}
}

func newServersListCommand(in *cli.Invocation) *cobra.Command {
	var onlyInstalled bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show which servers are installed, and where the others can come from",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			store, err := openServers(in)
			if err != nil {
				return err
			}
			list, failures := store.List(cmd.Context(), onlyInstalled)
			passOver(in, failures)
			return report.WriteServerList(cmd.OutOrStdout(), list, nil, in.Format)
		},
	}
	cmd.Flags().BoolVar(&onlyInstalled, "installed", false, "show only what is on this machine, and ask no source")
	return cmd
}

func newServersInstallCommand(in *cli.Invocation) *cobra.Command {
	return &cobra.Command{
		Use:     "install VERSION...",
		Short:   "Install servers now, where verify would do it on first use",
		Example: "  crdpatch servers install 1.25 1.29.4 1.31..1.34",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			specs, specErr := servers.ParseSpecs(args)
			store, storeErr := openServers(in)
			if err := errors.Join(specErr, storeErr); err != nil {
				return err
			}
			var list []report.ListedServer
			var errs []error
			for _, spec := range specs {
				if installed, err := store.Install(cmd.Context(), spec); err != nil {
					errs = append(errs, err)
				} else {
					list = append(list, installed.Listed())
				}
			}
			return errors.Join(append(errs, report.WriteServerList(cmd.OutOrStdout(), list, errs, in.Format))...)
		},
	}
}
