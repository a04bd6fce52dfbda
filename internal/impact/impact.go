// Package impact says what an upgrade of some CRDs does to the objects that a user has.
//
// Package upgrade judges one object. A [Survey] feeds it all those of some dumps, or of a cluster,
// and turns its verdicts into findings: one for each object, rule and field.
//
//	survey := impact.New(old, next, impact.Options{Releases: releases})
//	err := survey.Files(ctx, source.Dumps([]string{"dump.yaml"}, options))
//	r := survey.Report() // It has what could be read, even after an error.
//
// A dump can be larger than the memory, so it comes in parts, which each core parses, judges and forgets.
// Objects may hold secrets, so a finding is worded from the CRD alone, and never from a value.
package impact

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/upgrade"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Options say how objects are judged.
type Options struct {
	// Releases are those of the target, oldest first.
	Releases []compat.Version
	// Allow is the config's diff.allow.
	Allow *finding.AllowList
	// ShowValues lets findings and errors quote the objects and the server.
	ShowValues bool
	// Progress, if set, is told how many objects of a CRD have been read from a cluster.
	Progress func(crd string, objects int, isDone bool)
}

// Survey gathers the findings on the objects that it is given.
type Survey struct {
	Options
	// kinds are in the order of OLD's CRDs, and then of NEW's.
	kinds  []*kind
	byName map[groupKind]*kind
	total  tally
	// filesWithoutObjects were passed over.
	filesWithoutObjects []string
}

type groupKind struct{ group, kind string }

// kind is a custom resource, with its CRD on each side of the upgrade. One of the two may be the zero Definition.
type kind struct {
	name      string
	old, next crd.Definition
	judge     func() (*upgrade.Judge, error)
}

// New returns a survey of the upgrade from the CRDs among old to those among next.
func New(old, next []*manifest.Object, options Options) *Survey {
	s := &Survey{Options: options, byName: map[groupKind]*kind{}}
	successors := crd.Among(next)
	add := func(d crd.Definition, k *kind) {
		key := groupKind{d.Group(), d.ResourceKind()}
		if s.byName[key] == nil {
			k.name = d.Name()
			k.judge = sync.OnceValues(func() (*upgrade.Judge, error) { return upgrade.NewOn(k.old, k.next, s.Releases) })
			s.kinds, s.byName[key] = append(s.kinds, k), k
		}
	}
	for _, d := range crd.Among(old) {
		k := &kind{old: d}
		// Under another name or kind, a CRD has none of the old one's objects.
		if at := slices.IndexFunc(successors, func(n crd.Definition) bool { return n.Name() == d.Name() && n.ResourceKind() == d.ResourceKind() }); at >= 0 {
			k.next = successors[at]
		}
		add(d, k)
	}
	for _, d := range successors {
		add(d, &kind{next: d})
	}
	return s
}

// Files judges the objects of dumps and manifests. Its error has each file that could not be read.
func (s *Survey) Files(ctx context.Context, parts iter.Seq2[manifest.Part, error]) error {
	var errs []error
	var files []string
	isRead := map[string]bool{}
	err := s.judgeAll(ctx, parts, false, func(result partResult) {
		s.total.add(result)
		if _, isKnown := isRead[result.file]; !isKnown {
			files = append(files, result.file)
		}
		isRead[result.file] = isRead[result.file] || len(result.objects)+result.otherKinds > 0 || result.err != nil
		if result.err != nil {
			errs = append(errs, result.err)
		}
	})
	s.filesWithoutObjects = slices.DeleteFunc(files, func(file string) bool { return isRead[file] })
	if err == nil && len(errs) == 0 && s.total.Judged+s.total.NotJudged == 0 {
		err = s.noObjects()
	}
	return errors.Join(append(errs, err)...)
}

// noObjects is an error, since a wrong path or a dump of one namespace would otherwise pass as a safe upgrade.
func (s *Survey) noObjects() error {
	const mostNamed = 5
	var names []string
	for _, k := range s.kinds[:min(len(s.kinds), mostNamed)] {
		names = append(names, k.name)
	}
	return &report.InputError{
		Message: fmt.Sprintf("--objects holds no object of these CRDs (objects of other kinds: %d; files with no object: %d)", s.total.otherKinds, len(s.filesWithoutObjects)),
		Hint:    "Dump them as in: kubectl get " + strings.Join(names, ",") + " -A -o yaml --show-managed-fields",
	}
}

// Report returns what has been found so far.
func (s *Survey) Report() *report.Report {
	var findings []report.Finding
	for _, k := range s.kinds {
		findings = append(findings, s.refusalsOfCRD(k)...)
	}
	if len(s.filesWithoutObjects) > 0 {
		findings = append(findings, passedOver(s.filesWithoutObjects))
	}
	return &report.Report{
		Command: "impact", Target: compat.Spell(s.Releases), Findings: append(s.total.findings, findings...),
		Objects: &s.total.ObjectCounts, PassedOver: &report.PassedOver{Objects: s.total.otherKinds, Files: len(s.filesWithoutObjects)},
	}
}
