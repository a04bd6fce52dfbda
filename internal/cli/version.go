package cli

import (
	"encoding/json"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/report"
)

// release is set by the linker in release archives. `go install` records the version itself.
var release string

type versionInfo struct {
	// Findings is always empty. Every command's JSON has the list.
	Findings      [0]report.Finding `json:"findings"`
	Version       string            `json:"version"`
	Kubernetes    string            `json:"kubernetes"`
	ControllerGen string            `json:"controllerGen,omitempty"`
	Go            string            `json:"go"`
	Platform      string            `json:"platform"`
}

func newVersionCommand(in *Invocation) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print crdpatch's version, and the Kubernetes releases that it knows",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			info := readVersion()
			if in.Format == report.JSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(info)
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "crdpatch %s\nKubernetes %s, controller-gen %s, %s %s\n",
				info.Version, info.Kubernetes, info.ControllerGen, info.Go, info.Platform)
			return err
		},
	}
}

func readVersion() versionInfo {
	info := versionInfo{
		Version:       "(devel)",
		Kubernetes:    compat.Target{From: compat.Oldest, To: compat.Newest}.String(),
		ControllerGen: gosource.LinkedVersion(),
		Go:            runtime.Version(),
		Platform:      runtime.GOOS + "/" + runtime.GOARCH,
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		info.Version = build.Main.Version
	}
	if release != "" {
		info.Version = release
	}
	return info
}

// goRun returns the line that runs this release of one of the two commands.
func goRun(command string) string {
	// A build from a checkout has no version that others could run.
	version := readVersion().Version
	if !regexp.MustCompile(`^v\d+\.\d+\.\d+(-[a-z]+\.?\d+)?$`).MatchString(version) {
		version = "latest"
	}
	return "go run github.com/crdpatch/crdpatch/cmd/" + command + "@" + version
}
