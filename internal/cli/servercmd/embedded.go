package servercmd

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/cli"
	"github.com/crdpatch/crdpatch/internal/embedded"
)

const embeddedCommandName = "embedded"

// embeddedCommand returns how this program runs itself as the embedded server.
func embeddedCommand() []string {
	self, err := os.Executable()
	if err != nil {
		self = os.Args[0]
	}
	return []string{self, embeddedCommandName}
}

// Embedded returns the hidden command that is the embedded server.
func Embedded(*cli.Invocation) *cobra.Command {
	return &cobra.Command{
		Use:    embeddedCommandName + " DIR",
		Short:  "Run the embedded server for another crdpatch process",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return embedded.Serve(cmd.Context(), args[0], os.Stdin, os.Stdout)
		},
	}
}
