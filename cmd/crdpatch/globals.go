package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/report"
)

// globals holds the flags that every command takes, and the run's report.
type globals struct {
	config     string
	noConfig   bool
	vars       map[string]string
	only       []string
	format     report.Format
	reportFile string
	kubeconfig string
	context    string
	verbose    bool
	quiet      bool

	formatFlag string
	varFlags   []string

	stdout, stderr io.Writer
	// printing keeps the lines of parallel work whole.
	printing sync.Mutex
	// command is the name of the command that runs.
	command string
	result  *report.Report
	// listing holds, for --report, what a command with no findings prints.
	listing bytes.Buffer
}

func (g *globals) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&g.config, "config", "", "read this `FILE` in place of the nearest crdpatch.yaml")
	flags.BoolVar(&g.noConfig, "no-config", false, "ignore crdpatch.yaml")
	flags.StringArrayVar(&g.varFlags, "var", nil, "set a variable of the config, as `NAME=VALUE` (repeatable)")
	flags.StringSliceVar(&g.only, "only", nil, "work only on the config's output of this `NAME` (repeatable)")
	flags.StringVar(&g.formatFlag, "format", string(report.Text), "the report's `FORMAT`: text, json, markdown, github or junit")
	flags.StringVar(&g.reportFile, "report", "", "write the report to this `FILE`; - is standard output")
	flags.StringVar(&g.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` for --target auto")
	flags.StringVar(&g.context, "context", "", "the `NAME` of the kubeconfig's context for --target auto")
	flags.BoolVarP(&g.verbose, "verbose", "v", false, "list every finding, not a summary")
	flags.BoolVarP(&g.quiet, "quiet", "q", false, "print no progress, and only the errors of a text report")
}

// begin checks the flags before the command does any work.
func (g *globals) begin(cmd *cobra.Command) error {
	g.command = cmd.Name()
	var err error
	g.format, err = report.ParseFormat(g.formatFlag)
	faults := []error{err}
	if g.config != "" && g.noConfig {
		faults = append(faults, errors.New("--config and --no-config exclude each other"))
	}
	g.vars = make(map[string]string, len(g.varFlags))
	for _, pair := range g.varFlags {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			faults = append(faults, fmt.Errorf("--var %q is not NAME=VALUE", pair))
		}
		g.vars[name] = value
	}
	faults = append(faults, g.checkReportFile())
	if g.reportsToFile() && !g.reports() {
		cmd.SetOut(&g.listing)
	}
	return errors.Join(faults...)
}
