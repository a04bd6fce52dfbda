package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cluster"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/helm"
	"github.com/crdpatch/crdpatch/internal/olm"
	"github.com/crdpatch/crdpatch/report"
)

const (
	chartPrefix  = "chart:"
	bundlePrefix = "bundle:"
	autoTarget   = "auto"
)

// resolver turns the text of targets into releases. It asks a cluster, and reads a chart or a bundle, once.
type resolver struct {
	// cluster opens the kubeconfig's cluster, once.
	cluster func() (*cluster.Cluster, error)
	known   map[[2]string]resolution
	// bundles are those that were read, by their folders.
	bundles map[string]*olm.Bundle
	// findings say what a target came to, where the user did not spell it out.
	findings []report.Finding
	said     map[string]bool
}

type resolution struct {
	targets []compat.Target
	err     error
}

func newResolver(options Options) *resolver {
	open := sync.OnceValues(func() (*cluster.Cluster, error) {
		return cluster.Open(Within(options.Dir, options.Kubeconfig), options.Context)
	})
	return &resolver{cluster: open, known: map[[2]string]resolution{}, bundles: map[string]*olm.Bundle{}, said: map[string]bool{}}
}

// resolve returns the targets in order of release, without repeats, and the zero target for none.
func (r *resolver) resolve(ctx context.Context, texts []string, dir string) ([]compat.Target, error) {
	var targets []compat.Target
	var errs []error
	for _, text := range texts {
		key := [2]string{dir, text}
		found, ok := r.known[key]
		if !ok {
			found.targets, found.err = r.resolveOne(ctx, text, dir)
			r.known[key] = found
		}
		targets, errs = append(targets, found.targets...), append(errs, found.err)
	}
	if len(targets) == 0 {
		targets = []compat.Target{{}}
	}
	return inOrder(targets), errors.Join(errs...)
}

func (r *resolver) resolveOne(ctx context.Context, text, dir string) ([]compat.Target, error) {
	if bundle, ok := strings.CutPrefix(text, bundlePrefix); ok {
		return r.resolveBundle(ctx, text, Within(dir, cmp.Or(bundle, ".")))
	}
	if chart, ok := strings.CutPrefix(text, chartPrefix); ok {
		targets, warning, err := helm.ChartTargets(Within(dir, cmp.Or(chart, ".")))
		if err == nil {
			r.say(report.SeverityInfo, fmt.Sprintf("the target %s is %s, from its kubeVersion", text, spell(targets)))
			r.say(report.SeverityWarning, warning)
		}
		return targets, err
	}
	if text == autoTarget {
		return r.askCluster(ctx)
	}
	target, warning, err := compat.ParseTarget(text)
	if err != nil {
		return nil, err
	}
	r.say(report.SeverityWarning, warning)
	return []compat.Target{target}, nil
}

func (r *resolver) askCluster(ctx context.Context) ([]compat.Target, error) {
	c, err := r.cluster()
	if err != nil {
		return nil, fmt.Errorf("target auto: %w", err)
	}
	info, err := c.Version(ctx)
	if err != nil {
		return nil, fmt.Errorf("target auto: %w", err)
	}
	origin := fmt.Sprintf("the cluster of the context %q runs %s", c.Context, info.GitVersion)
	binary, warning, err := compat.ParseTarget(info.GitVersion)
	if err != nil {
		return nil, fmt.Errorf("target auto: %s: %w", origin, err)
	}
	target := binary.Emulating(compat.Version(info.EmulationMinor), compat.Version(info.MinCompatibilityMinor))
	if target.From != binary.From {
		origin += ", and emulates " + target.String()
	}
	if libraries := target.CELLibraries(); libraries != 0 {
		origin += ", with the CEL libraries of " + libraries.String()
	}
	r.say(report.SeverityInfo, fmt.Sprintf("the target auto is %s: %s", target, origin))
	r.say(report.SeverityWarning, warning)
	return []compat.Target{target}, nil
}

func (r *resolver) say(severity report.Severity, message string) {
	if message != "" && !r.said[message] {
		r.said[message] = true
		r.findings = append(r.findings, report.Finding{Rule: finding.Target, Severity: severity, Message: message})
	}
}

func inOrder(targets []compat.Target) []compat.Target {
	slices.SortFunc(targets, func(a, b compat.Target) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Name(), b.Name()))
	})
	return slices.Compact(targets)
}

func spell(targets []compat.Target) string {
	texts := make([]string, len(targets))
	for at, target := range targets {
		texts[at] = target.String()
	}
	return strings.Join(texts, ", ")
}

// variantFor returns the index of the variant that suits a release best: the last that
// holds it, or else the nearest with a CRD apiVersion that the release serves.
func (o Output) variantFor(v compat.Version) int {
	holding, below := -1, 0
	for at, variant := range o.Variants {
		if variant.Target.Contains(v) {
			holding = at
		} else if variant.Target.From < v {
			below = at
		}
	}
	if holding >= 0 {
		return holding
	}
	if !v.Serves(compat.V1beta1) && !o.Variants[below].Target.Serves(compat.V1) && below+1 < len(o.Variants) {
		return below + 1
	}
	return below
}
