package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Emit hands over the command's report, which is printed when the command returns.
// Return its error: that is exit 1 when a finding is an error. To print a report and
// exit 2, return errors.Join(in.Emit(cmd, r), err).
func (in *Invocation) Emit(cmd *cobra.Command, r *report.Report) error {
	if r.Command == "" {
		r.Command = cmd.Name()
	}
	in.result = r
	if report.Failed(r.Findings) {
		return errFellShort
	}
	return nil
}

// Progress prints a line on standard error. It is safe for concurrent use.
func (in *Invocation) Progress(text string) {
	if in.quiet || in.reportOwnsStderr() {
		return
	}
	in.printing.Lock()
	defer in.printing.Unlock()
	in.redraw(report.Printable(text) + "\n")
}

// finish prints the report and the errors, and returns the exit code.
func (in *Invocation) finish(err error) int {
	// The run itself may have written its CRDs to the report's file.
	errs := slices.DeleteFunc(report.Split(errors.Join(err, in.checkReportFile())), func(e error) bool { return errors.Is(e, errFellShort) })
	var writeErr error
	r := in.reportWith(errs)
	switch {
	case r != nil:
		writeErr = in.writeReport(r)
	case in.listing.Len() > 0:
		writeErr = in.writeReportFile(in.listing.Bytes())
	}
	if writeErr != nil {
		errs = append(errs, writeErr)
	}
	if r == nil || writeErr != nil || !in.reportOwnsStderr() {
		in.printErrors(errs...)
	}
	switch {
	case len(errs) > 0:
		return exitWrongCall
	case err != nil:
		return exitFellShort
	}
	return exitFine
}

// reportWith returns what to write, or nil. A program that reads a report must find the
// errs in it, and never an earlier run's report in its place.
func (in *Invocation) reportWith(errs []error) *report.Report {
	readElsewhere := in.Format != report.Text || in.reportsToFile()
	if len(errs) == 0 || !readElsewhere || !in.reports() {
		return in.result
	}
	r := report.Report{Command: in.command}
	if in.result != nil {
		r = *in.result
	}
	r.Findings = slices.Concat(r.Findings, report.FromErrors(errs))
	return &r
}

func (in *Invocation) writeReport(r *report.Report) error {
	if in.Format == report.GitHub {
		r = fromWorkspace(r, os.Getenv("GITHUB_WORKSPACE"))
	}
	if !in.reportsToFile() {
		stream := in.stdout
		if in.reportsToStderr() {
			stream = in.stderr
		}
		return r.Write(stream, in.Format, in.style(stream))
	}
	// The terminal still says why a run failed.
	if in.result != nil && report.Failed(in.result.Findings) {
		_ = in.result.Write(in.stderr, report.Text, in.style(in.stderr))
	}
	var text bytes.Buffer
	if err := r.Write(&text, in.Format, in.style(&text)); err != nil {
		return err
	}
	return in.writeReportFile(text.Bytes())
}

func (in *Invocation) writeReportFile(text []byte) error {
	if err := output.Overwrite(output.File{Path: in.reportFile, Data: text}); err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	return nil
}

// fromWorkspace names files from the repository's root, where GitHub looks for them.
func fromWorkspace(r *report.Report, workspace string) *report.Report {
	rename := func(file string) string {
		if _, err := os.Stat(file); err != nil {
			return file // standard input, or a file of another commit
		}
		name := filepath.Clean(file)
		if absolute, err := filepath.Abs(name); err == nil && workspace != "" {
			if relative, err := filepath.Rel(workspace, absolute); err == nil && filepath.IsLocal(relative) {
				name = relative
			}
		}
		return filepath.ToSlash(name)
	}
	moved := *r
	moved.Findings = slices.Clone(r.Findings)
	for at, f := range moved.Findings {
		moved.Findings[at].File = rename(f.File)
		if f.Source != nil {
			moved.Findings[at].Source = new(*f.Source)
			moved.Findings[at].Source.File = rename(f.Source.File)
		}
	}
	return &moved
}

// checkReportFile turns --report off, with an error, where the report could not or must not go.
func (in *Invocation) checkReportFile() error {
	name := in.reportFile
	info, err := os.Stat(name)
	switch {
	case !in.reportsToFile() || errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		err = fmt.Errorf("--report: %w", err)
	case info.IsDir():
		err = fmt.Errorf("--report %s is a folder; name a file", name)
	case info.Mode().IsRegular() && (filepath.Base(name) == config.FileName || name == in.config || holdsObjects(name)):
		err = fmt.Errorf("--report %s would replace a manifest or the config; name another file", name)
	}
	if err != nil {
		in.reportFile = ""
	}
	return err
}

func holdsObjects(name string) bool {
	data, _ := os.ReadFile(name) // one that cannot be read holds none
	objects, err := manifest.Parse(name, data)
	return err == nil && slices.ContainsFunc(objects, func(object *manifest.Object) bool { return object.Kind() != "" })
}

func (in *Invocation) printErrors(errs ...error) {
	in.printing.Lock()
	defer in.printing.Unlock()
	_ = report.WriteErrors(in.stderr, errs, in.style(in.stderr))
}

func (in *Invocation) reports() bool {
	return in.Format != "" && slices.Contains([]string{"build", "check", "cost", "verify", "diff", "impact", "fn"}, in.command)
}

func (in *Invocation) reportsToFile() bool { return in.reportFile != "" && in.reportFile != "-" }

// reportsToStderr is true where standard output is for the CRDs.
func (in *Invocation) reportsToStderr() bool {
	return in.reportFile == "" && (in.command == "build" || in.command == "fn")
}

// reportOwnsStderr is true when any other line on standard error would break the report's syntax.
func (in *Invocation) reportOwnsStderr() bool {
	return in.reportsToStderr() && (in.Format == report.JSON || in.Format == report.JUnit)
}

func (in *Invocation) style(w io.Writer) report.Style {
	style := report.Style{Verbose: in.verbose, Quiet: in.quiet}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		style.Colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return style
}
