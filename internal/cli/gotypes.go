package cli

import "github.com/spf13/cobra"

// AddGoTypes gives a command the flag --go-types.
func AddGoTypes(cmd *cobra.Command, patterns *[]string) {
	cmd.Flags().StringArrayVar(patterns, "go-types", nil, "the Go `PACKAGES` behind CRDs that are read as YAML, such as ./api/... (repeatable)")
}
