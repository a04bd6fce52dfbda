// Package helm turns built objects into chart templates, and reads a chart as Helm does: its releases, CRDs and size.
//
// A template is made in three steps. Marks hold the places of the user's {{ }} while the objects are written as YAML.
// Every other {{ is then escaped. Last, the variants are aligned, and only lines that differ go under a condition such as
//
//	{{- if semverCompare ">=1.25.0-0" .Capabilities.KubeVersion.Version }}
package helm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/Masterminds/semver/v3"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const chartFile = "Chart.yaml"

// A constraint is tried on each release up to these. One that admits lastMinor has no end.
const (
	lastMinor compat.Version = 99
	lastPatch uint64         = 50
)

// ChartFolder takes a chart's folder or its Chart.yaml, and returns the folder.
func ChartFolder(path string) string {
	if filepath.Base(path) == chartFile {
		return filepath.Dir(path)
	}
	return path
}

// IsUntemplated reports whether a file would lie in a chart's crds folder, which Helm installs as it is.
func IsUntemplated(file string) bool {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(dir), chartFile)); err == nil {
			return filepath.Base(dir) == "crds"
		}
	}
	return false
}

// ChartTargets returns the runs of releases that a chart's kubeVersion admits, oldest first.
func ChartTargets(chart string) (targets []compat.Target, warning string, err error) {
	file := filepath.Join(ChartFolder(chart), chartFile)
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, "", &report.InputError{File: file, Message: errors.Unwrap(err).Error(), Hint: "The target chart:DIR names the folder that holds a Chart.yaml."}
	}
	root, err := manifest.ParseNode(file, data)
	if err != nil {
		return nil, "", err
	}
	claim := root.Get("kubeVersion")
	_, line := claim.Position()
	if claim.Is(manifest.Null) || claim.Text() == "" {
		return nil, "", &report.InputError{
			File: file, Line: line, Message: "the chart has no kubeVersion to take the target from",
			Hint: `Add one, such as kubeVersion: ">=1.25.0-0", or name the target.`,
		}
	}
	if targets, warning, err = admitted(claim.Text()); err != nil {
		return nil, "", &report.InputError{File: file, Line: line, Message: fmt.Sprintf("kubeVersion %q %v", claim.Text(), err)}
	}
	return targets, warning, nil
}

func admitted(kubeVersion string) (targets []compat.Target, warning string, err error) {
	constraint, err := semver.NewConstraint(kubeVersion)
	if err != nil {
		return nil, "", errors.New("is not a version constraint")
	}
	for v := compat.Version(0); v <= lastMinor; v++ {
		if !admits(constraint, v) {
			continue
		}
		if v < compat.Oldest {
			return nil, "", fmt.Errorf("admits Kubernetes %s; the oldest that crdpatch knows is %s, so raise its lower bound or name the target", v, compat.Oldest)
		}
		text := v.String() + ".."
		for v < lastMinor && admits(constraint, v+1) {
			v++
		}
		if v < lastMinor {
			text += v.String()
		}
		target, tooNew, err := compat.ParseTarget(text)
		if err != nil {
			return nil, "", err
		}
		if tooNew != "" {
			warning = tooNew
		}
		targets = append(targets, target)
	}
	if len(targets) == 0 {
		return nil, "", errors.New("admits no Kubernetes release")
	}
	return targets, warning, nil
}

func admits(constraint *semver.Constraints, v compat.Version) bool {
	for patch := range lastPatch + 1 {
		if constraint.Check(semver.New(1, uint64(v), patch, "", "")) {
			return true
		}
	}
	return false
}
