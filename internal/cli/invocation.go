package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/report"
)

// Invocation is one run of the program: the flags that every command takes, and its report.
type Invocation struct {
	config     string
	noConfig   bool
	vars       map[string]string
	only       []string
	Format     report.Format
	reportFile string
	kubeconfig string
	context    string
	verbose    bool
	quiet      bool

	failOn     config.Threshold
	formatFlag string
	varFlags   []string

	stdout, stderr io.Writer
	// printing keeps the lines of parallel work whole.
	printing sync.Mutex
	board    board
	// writing is held while outputs are replaced, so that a signal waits for the whole set.
	writing sync.Mutex
	// command is the name of the command that runs.
	command string
	result  *report.Report
	// listing holds, for --report, what a command with no findings prints.
	listing bytes.Buffer
}

func (in *Invocation) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&in.config, "config", "", "read this `FILE` in place of the nearest crdpatch.yaml")
	flags.BoolVar(&in.noConfig, "no-config", false, "ignore crdpatch.yaml")
	flags.StringArrayVar(&in.varFlags, "var", nil, "set a variable of the config, as `NAME=VALUE` (repeatable)")
	flags.StringSliceVar(&in.only, "only", nil, "work only on the config's output of this `NAME` (repeatable)")
	flags.StringVar(&in.formatFlag, "format", string(report.Text), "the report's `FORMAT`: text, json, markdown, github or junit")
	flags.StringVar(&in.reportFile, "report", "", "write the report to this `FILE`; - is standard output")
	flags.StringVar(&in.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` for cluster: and --target auto")
	flags.StringVar(&in.context, "context", "", "the `NAME` of the kubeconfig's context for cluster: and --target auto")
	flags.BoolVarP(&in.verbose, "verbose", "v", false, "list every finding, not a summary; impact then shows values too")
	flags.BoolVarP(&in.quiet, "quiet", "q", false, "print no progress, and only the errors of a text report")
}

// begin checks the flags before the command does any work.
func (in *Invocation) begin(cmd *cobra.Command) error {
	in.command = cmd.Name()
	var err error
	in.Format, err = report.ParseFormat(in.formatFlag)
	errs := []error{err}
	if in.config != "" && in.noConfig {
		errs = append(errs, errors.New("--config and --no-config exclude each other"))
	}
	in.vars = make(map[string]string, len(in.varFlags))
	for _, pair := range in.varFlags {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			errs = append(errs, fmt.Errorf("--var %q is not NAME=VALUE", pair))
		}
		in.vars[name] = value
	}
	errs = append(errs, in.checkReportFile())
	if in.reportsToFile() && !in.reports() {
		cmd.SetOut(&in.listing)
	}
	return errors.Join(errs...)
}

// Options returns the options that the shared flags set. A command adds its own.
func (in *Invocation) Options(inputs []string) pipeline.Options {
	return pipeline.Options{
		Inputs:     inputs,
		Config:     in.config,
		NoConfig:   in.noConfig,
		Only:       in.only,
		Vars:       in.vars,
		Stdin:      os.Stdin,
		Kubeconfig: in.kubeconfig,
		Context:    in.context,
		FailOn:     report.Severity(in.failOn),
	}
}

// AddFailOn gives a command the flag --fail-on.
func (in *Invocation) AddFailOn(cmd *cobra.Command) {
	cmd.Flags().Func("fail-on", "the least `SEVERITY` that fails the run: error (the default) or warning", func(text string) error {
		return in.failOn.UnmarshalText([]byte(text))
	})
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions([]string{"error", "warning"}, cobra.ShellCompDirectiveNoFileComp))
}
