package verify

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/report"
)

// writeTests saves each generated suite in a folder. Outputs whose CRDs differ get a file each.
func writeTests(ctx context.Context, dir string, generator *cases.Generator, variants []variant) error {
	var files []output.File
	// The variant for the newest releases has the patches that a project keeps longest.
	for _, v := range slices.Backward(variants) {
		for _, d := range v.crds {
			for _, version := range d.Original.Served() {
				generated, err := generator.Suite(d, version)
				if err != nil {
					return err
				}
				s := *generated
				s.FeatureGates = gatesOf(v, variants)
				file := output.File{Path: filepath.Join(dir, strings.Join(append([]string{d.Name(), version}, s.FeatureGates...), "_")+".yaml")}
				if len(s.Cases) == 0 || slices.ContainsFunc(files, func(other output.File) bool { return other.Path == file.Path }) {
					continue
				}
				if old, err := os.ReadFile(file.Path); err == nil && !bytes.Contains(old, []byte(suite.Header)) {
					return &report.InputError{File: file.Path, Message: "--write-tests would replace a file that it did not write", Hint: "Move it, or name another folder."}
				}
				if file.Data, err = s.YAML(); err != nil {
					return err
				}
				files = append(files, file)
			}
		}
	}
	_, err := output.Write(ctx, files)
	return err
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
