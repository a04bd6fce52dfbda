package verify

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/report"
)

// writeTests saves each generated suite in a folder, and adds a warning to the report for each file that it must leave as it is.
func writeTests(ctx context.Context, base, dir string, generator *cases.Generator, variants []variant, result *report.Report) error {
	files, err := suiteFiles(generator, variants)
	if err != nil {
		return err
	}
	var changed []output.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		kept := report.Finding{Rule: finding.SuiteKept, Severity: report.SeverityWarning, File: filepath.Join(dir, name)}
		path := pipeline.Within(base, kept.File)
		old, err := os.ReadFile(path)
		switch state := suite.StateOf(old, files[name]); {
		case errors.Is(err, fs.ErrNotExist), state == suite.Outdated && !hasFailed(path, result.Findings):
			changed = append(changed, output.File{Path: path, Data: files[name]})
		case err != nil:
			return err
		case state == suite.Foreign:
			return &report.InputError{File: path, Message: "--write-tests would replace a file that it did not write", Hint: "Move or delete it, or name another folder."}
		case state == suite.Edited:
			kept.Message, kept.Hint = "the file was not replaced: it was edited, or has no checksum", "Move your own cases to another file, and delete this one to renew it."
		case state == suite.Outdated:
			kept.Message, kept.Hint = "the file was not replaced: its cases have just failed", "If the change of behaviour is meant, delete the file to renew it."
		}
		if kept.Message != "" {
			result.Findings = append(result.Findings, kept)
		}
	}
	_, err = output.Write(ctx, changed)
	return err
}

// hasFailed reports whether a case of the file failed in this run, under whatever name the file was read.
func hasFailed(path string, findings []report.Finding) bool {
	own, _ := os.Stat(path)
	return slices.ContainsFunc(findings, func(f report.Finding) bool {
		if f.Rule != finding.TestFailed {
			return false
		}
		other, err := os.Stat(f.File)
		return err == nil && os.SameFile(own, other)
	})
}

// suiteFiles returns the text of each generated suite by its file's name. Outputs whose gates differ get a file each.
func suiteFiles(generator *cases.Generator, variants []variant) (map[string][]byte, error) {
	files := map[string][]byte{}
	// The variant for the newest releases has the patches that a project keeps longest.
	for _, v := range slices.Backward(variants) {
		for _, d := range v.crds {
			for _, version := range d.Original.Served() {
				generated, _, err := generator.Suite(d, version)
				if err != nil {
					return nil, err
				}
				s := *generated
				s.FeatureGates = gatesOf(v, variants)
				name := strings.Join(append([]string{d.Name(), version}, s.FeatureGates...), "_") + ".yaml"
				if len(s.Cases) == 0 || files[name] != nil {
					continue
				}
				if files[name], err = s.YAML(); err != nil {
					return nil, err
				}
			}
		}
	}
	return files, nil
}

// gatesOf returns the featureGates that keep a suite to the outputs with the variant's gates.
func gatesOf(v variant, all []variant) (gates []string) {
	for _, other := range all {
		for _, gate := range other.gates {
			if !slices.Contains(v.gates, gate) {
				gate = "-" + gate
			}
			if !slices.Contains(gates, gate) {
				gates = append(gates, gate)
			}
		}
	}
	return gates
}
