package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/report"
)

// Written says what Result.Write did.
type Written struct {
	Changed, Unchanged []string
	Findings           []report.Finding
}

// Write puts the outputs on disk, and one that has no path on stdout.
func (r *Result) Write(ctx context.Context, stdout io.Writer) (Written, error) {
	if report.Failed(r.Findings) {
		_, err := r.drafts()
		return Written{}, err
	}
	files, err := r.Files()
	if err != nil {
		return Written{}, err
	}
	if err := r.keepsComments(files); err != nil {
		return Written{}, err
	}
	var onDisk []output.File
	for _, file := range files {
		if file.Path != "" {
			onDisk = append(onDisk, output.File{Path: file.Path, Data: file.Data})
		} else if _, err := stdout.Write(file.Data); err != nil {
			return Written{}, fmt.Errorf("cannot write to standard output: %w", err)
		}
	}
	var written Written
	if written.Changed, err = output.Write(ctx, onDisk); err != nil {
		return written, err
	}
	changed := written.Changed // in the order of onDisk
	for _, file := range onDisk {
		if len(changed) > 0 && changed[0] == file.Path {
			changed = changed[1:]
		} else {
			written.Unchanged = append(written.Unchanged, file.Path)
		}
	}
	written.Findings = r.strays(files, report.SeverityWarning)
	return written, nil
}

// keepsComments returns an error for each of the user's own files that the build would write over, and lose comments of.
func (r *Result) keepsComments(files []File) error {
	drafts, err := r.drafts()
	for at, d := range drafts {
		for _, object := range slices.Concat(d.objects...) {
			lost := object.KeepsComments()
			if lost == nil || d.path == "" || object.File() == "" || output.Identity(object.File()) != output.Identity(d.path) {
				continue
			}
			if onDisk, _ := os.ReadFile(d.path); !bytes.Equal(onDisk, files[at].Data) {
				err = errors.Join(err, lost)
			}
		}
	}
	return err
}

// Stale compares the outputs with the disk.
func (r *Result) Stale() ([]report.Finding, error) {
	for _, out := range r.Outputs {
		if out.plan != nil && out.plan.path.IsStdout() {
			return nil, out.plan.at("path", &report.InputError{
				Message: "--check compares files, but " + out.plan.title() + " has no path",
				Hint:    "Give -o, or a path under `outputs` in crdpatch.yaml.",
			})
		}
	}
	if report.Failed(r.Findings) {
		_, err := r.drafts()
		return nil, err
	}
	files, err := r.Files()
	if err != nil {
		return nil, err
	}
	var findings []report.Finding
	var errs []error
	for _, file := range files {
		difference, err := output.Compare(output.File{Path: file.Path, Data: file.Data})
		errs = append(errs, err)
		if difference != nil {
			findings = append(findings, report.Finding{
				Rule: finding.Stale, Severity: report.SeverityError, Output: file.Output, File: file.Path, Line: difference.Line,
				Message: difference.Message, Hint: "Run `crdpatch build` without --check.", Detail: difference.Diff,
			})
		}
	}
	return append(findings, r.strays(files, report.SeverityError)...), errors.Join(errs...)
}

// strays finds what an earlier build left behind.
func (r *Result) strays(files []File, severity report.Severity) []report.Finding {
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	for _, path := range r.skipped {
		paths = append(paths, path.Fitting()...)
	}
	for _, out := range r.Outputs {
		for _, variant := range out.Variants {
			for _, object := range variant.Objects {
				paths = append(paths, object.File()) // an input may lie in the output's folder
			}
		}
	}
	slices.Sort(paths)
	accounted := map[string]bool{}
	for _, path := range slices.Compact(paths) {
		accounted[output.Identity(path)] = true
	}
	var findings []report.Finding
	for _, out := range r.Outputs {
		for _, path := range out.plan.path.Fitting() {
			if identity := output.Identity(path); !accounted[identity] && output.HoldsCRD(path) {
				accounted[identity] = true
				findings = append(findings, report.Finding{
					Rule: finding.StaleFile, Severity: severity, Output: out.Name, File: path,
					Message: "this CRD file fits the path of " + out.plan.title() + ", but was not built",
					Hint:    "Delete it if it is left from an earlier build; crdpatch deletes nothing.",
				})
			}
		}
	}
	return findings
}
