package main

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
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// emit hands over the command's report, which is printed when the command returns.
// Return its error: that is exit 1 when a finding is an error. To print a report and
// exit 2, return errors.Join(g.emit(cmd, r), err).
func (g *globals) emit(cmd *cobra.Command, r *report.Report) error {
	if r.Command == "" {
		r.Command = cmd.Name()
	}
	g.result = r
	if report.Failed(r.Findings) {
		return errFellShort
	}
	return nil
}

// progress prints a line on standard error. It is safe for concurrent use.
func (g *globals) progress(text string) {
	if g.quiet || g.reportOwnsStderr() {
		return
	}
	g.printing.Lock()
	defer g.printing.Unlock()
	_, _ = fmt.Fprintln(g.stderr, report.Printable(text))
}

// finish prints the report and the errors, and returns the exit code.
func (g *globals) finish(err error) int {
	// The run itself may have written its CRDs to the report's file.
	faults := slices.DeleteFunc(report.Split(errors.Join(err, g.checkReportFile())), func(e error) bool { return errors.Is(e, errFellShort) })
	var writeErr error
	r := g.reportWith(faults)
	switch {
	case r != nil:
		writeErr = g.writeReport(r)
	case g.listing.Len() > 0:
		writeErr = g.writeReportFile(g.listing.Bytes())
	}
	if writeErr != nil {
		faults = append(faults, writeErr)
	}
	if r == nil || writeErr != nil || !g.reportOwnsStderr() {
		g.printErrors(faults...)
	}
	switch {
	case len(faults) > 0:
		return exitWrongCall
	case err != nil:
		return exitFellShort
	}
	return exitFine
}

// reportWith returns what to write, or nil. A program that reads a report must find the
// faults in it, and never an earlier run's report in its place.
func (g *globals) reportWith(faults []error) *report.Report {
	readElsewhere := g.format != report.Text || g.reportsToFile()
	if len(faults) == 0 || !readElsewhere || !g.reports() {
		return g.result
	}
	r := report.Report{Command: g.command}
	if g.result != nil {
		r = *g.result
	}
	r.Findings = slices.Concat(r.Findings, report.FromErrors(faults))
	return &r
}

func (g *globals) writeReport(r *report.Report) error {
	if g.format == report.GitHub {
		r = fromWorkspace(r, os.Getenv("GITHUB_WORKSPACE"))
	}
	if !g.reportsToFile() {
		stream := g.stdout
		if g.reportsToStderr() {
			stream = g.stderr
		}
		return r.Write(stream, g.format, g.style(stream))
	}
	// The terminal still says why a run failed.
	if g.result != nil && report.Failed(g.result.Findings) {
		_ = g.result.Write(g.stderr, report.Text, g.style(g.stderr))
	}
	var text bytes.Buffer
	if err := r.Write(&text, g.format, g.style(&text)); err != nil {
		return err
	}
	return g.writeReportFile(text.Bytes())
}

func (g *globals) writeReportFile(text []byte) error {
	err := os.MkdirAll(filepath.Dir(g.reportFile), 0o777)
	if err == nil {
		// Written in place: the file may be a pipe, or a job summary that the runner holds open.
		err = os.WriteFile(g.reportFile, text, 0o666)
	}
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	return nil
}

// fromWorkspace names files from the repository's root, where GitHub looks for them.
func fromWorkspace(r *report.Report, workspace string) *report.Report {
	moved := *r
	moved.Findings = slices.Clone(r.Findings)
	for at, f := range moved.Findings {
		if _, err := os.Stat(f.File); err != nil {
			continue // standard input, or a file of another commit
		}
		name := filepath.Clean(f.File)
		if absolute, err := filepath.Abs(name); err == nil && workspace != "" {
			if relative, err := filepath.Rel(workspace, absolute); err == nil && filepath.IsLocal(relative) {
				name = relative
			}
		}
		moved.Findings[at].File = filepath.ToSlash(name)
	}
	return &moved
}

// checkReportFile turns --report off, with an error, where the report could not or must not go.
func (g *globals) checkReportFile() error {
	name := g.reportFile
	info, err := os.Stat(name)
	switch {
	case !g.reportsToFile() || errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		err = fmt.Errorf("--report: %w", err)
	case info.IsDir():
		err = fmt.Errorf("--report %s is a folder; name a file", name)
	case info.Mode().IsRegular() && (filepath.Base(name) == config.FileName || name == g.config || holdsObjects(name)):
		err = fmt.Errorf("--report %s would replace a manifest or the config; name another file", name)
	}
	if err != nil {
		g.reportFile = ""
	}
	return err
}

func holdsObjects(name string) bool {
	data, _ := os.ReadFile(name) // one that cannot be read holds none
	objects, err := manifest.Parse(name, data)
	return err == nil && slices.ContainsFunc(objects, func(object *manifest.Object) bool { return object.Kind() != "" })
}

func (g *globals) printErrors(faults ...error) {
	g.printing.Lock()
	defer g.printing.Unlock()
	_ = report.WriteErrors(g.stderr, faults, g.style(g.stderr))
}

func (g *globals) reports() bool {
	return g.format != "" && slices.Contains([]string{"build", "check", "verify", "diff", "fn"}, g.command)
}

func (g *globals) reportsToFile() bool { return g.reportFile != "" && g.reportFile != "-" }

// reportsToStderr is true where standard output is for the CRDs.
func (g *globals) reportsToStderr() bool {
	return g.reportFile == "" && (g.command == "build" || g.command == "fn")
}

// reportOwnsStderr is true when any other line on standard error would break the report's syntax.
func (g *globals) reportOwnsStderr() bool {
	return g.reportsToStderr() && (g.format == report.JSON || g.format == report.JUnit)
}

func (g *globals) style(w io.Writer) report.Style {
	style := report.Style{Verbose: g.verbose, Quiet: g.quiet}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		style.Colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return style
}
