package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// conversionFault is what went wrong with one object on its way through another version.
type conversionFault struct {
	cases.Object
	via string
	// Either the webhook failed, or a value was lost.
	refusal string
	lost    cases.Gap
	path    manifest.Path
}

// cause is equal for faults that one mistake explains.
func (f conversionFault) cause() [3]string { return [3]string{f.Version, f.via, f.lostPath()} }

func (f conversionFault) lostPath() string {
	if f.refusal != "" {
		return ""
	}
	return f.path.String()
}

// tryConversions writes objects in each served version, reads them in each other, writes them back, and compares.
func tryConversions(ctx context.Context, t *Trial, s *session, d installed) error {
	if s.webhook == nil || !d.HasWebhook() || len(d.Served()) == 0 {
		return nil
	}
	if err := s.arrange(ctx, d.CRD, s.asBuilt(d.CRD)); err != nil {
		return err
	}
	reported := map[[3]string]bool{}
	for _, version := range d.Served() {
		objects := t.Generator.ForConversion(d.CRD, version)
		for _, c := range slices.Backward(d.samples) {
			if c.Kind == cases.Valid && c.Version == version {
				objects = slices.Insert(objects, 0, c.Object)
			}
		}
		if len(objects) == 0 {
			s.results.add(cases.Warning(d.Failure("", finding.NotGenerated, "no valid object of "+version+" was found, so none was converted from it"), "Give one with --valid."))
		}
		slices.SortStableFunc(objects, func(a, b cases.Object) int { return len(a.Body.JSON()) - len(b.Body.JSON()) })
		if err := s.prepare(ctx, objects); err != nil {
			return err
		}
		for _, o := range objects {
			faults, err := roundTrip(ctx, t.Judge, s, o)
			for _, fault := range faults {
				if err == nil && !reported[fault.cause()] {
					reported[fault.cause()] = true
					fault, err = fault.smallest(ctx, t, s)
					s.results.add(fault.finding(t.Judge))
				}
			}
			if err != nil {
				return err
			}
		}
	}
	if err := s.webhook.ended(); err != nil {
		return webhookError{err}
	}
	return nil
}

// smallest returns the same loss in an object that has little else, if it shows there too.
func (f conversionFault) smallest(ctx context.Context, t *Trial, s *session) (conversionFault, error) {
	if f.refusal != "" {
		return f, nil
	}
	small := t.Generator.With(f.CRD, f.Version, f.path, f.lost.Sent.End())
	if len(small) == 0 || len(small[0].Body.JSON()) >= len(f.Body.JSON()) {
		return f, nil
	}
	faults, err := roundTrip(ctx, t.Judge, s, small[0])
	if at := slices.IndexFunc(faults, func(other conversionFault) bool { return other.cause() == f.cause() }); at >= 0 {
		return faults[at], err
	}
	return f, err
}

func (f conversionFault) finding(judge cases.Judge) (found report.Finding) {
	if f.refusal != "" {
		found = refused(f.CRD, "spec.conversion", finding.ConversionFailed, fmt.Sprintf("%s cannot be converted between %s and %s: ", f.Title, f.Version, f.via), f.refusal)
	} else {
		found = f.CRD.FailureAtField(f.Version, f.path, finding.ConversionLost,
			fmt.Sprintf("the field does not survive the way from %s to %s and back: %s %s", f.Version, f.via, f.lost.Sent, f.lost.Fate("is gone")))
	}
	_, isKnown := judge.OriginOf(found)
	switch {
	case strings.Contains(f.refusal, "internal error occurred during conversion"):
		found.Hint = "That is how controller-runtime answers when a conversion panics, most often on a nil pointer."
	case f.refusal != "":
	case !cases.IsZero(f.lost.Sent.End()):
		found.Hint = "Carry it through both conversions. Where " + f.via + " has no field for it, keep it in an annotation."
	default:
		found.Hint = "Keep the zero in a pointer, in both versions. If it means the same as no value, accept that under verify.allow: " + finding.EntryFor(found)
		// YAML does not say which fields are pointers. A status is written from the Go types, so it seldom has a zero that they omit.
		if !isKnown {
			found.Hint += "\nA Go field that is not a pointer loses nothing so. With the Go packages as the input, crdpatch can tell."
		}
		if !isKnown && f.lost.Sent[1].Key == "status" {
			found.Severity = report.SeverityWarning
		}
	}
	found.Version, found.Witness = f.Version, f.Body.JSON()
	found.Detail = "The smallest object that shows it: " + cases.Shorten(string(found.Witness))
	return found
}

// roundTrip takes one object through each other version, from a fresh start each time.
func roundTrip(ctx context.Context, judge cases.Judge, s *session, o cases.Object) (faults []conversionFault, err error) {
	// The way to the storage version and back is part of every other, so it comes first, and its faults count once.
	storage, hasTried := o.CRD.Storage(), false
	for at, via := range append([]string{storage}, o.CRD.Served()...) {
		if via == o.Version || at > 0 && via == storage {
			continue
		}
		found, err := through(ctx, judge, s, o, via)
		if err != nil {
			return nil, err
		}
		hasTried, faults = true, append(faults, slices.DeleteFunc(found, func(f conversionFault) bool {
			return slices.ContainsFunc(faults, func(known conversionFault) bool {
				return known.via == storage && (known.refusal != "" || known.lostPath() == f.lostPath())
			})
		})...)
	}
	if hasTried {
		s.results.change(func() { s.results.counts.Conversions++ })
	}
	return faults, nil
}

func through(ctx context.Context, judge cases.Judge, s *session, o cases.Object, via string) (faults []conversionFault, err error) {
	got, err := s.store(ctx, o)
	if err != nil || got.Stored == nil && got.IsForContent() {
		return nil, err // an object that this release refuses was in nobody's cluster
	}
	// A create whose reply cannot be converted has stored the object all the same. The storage version needs no conversion to delete it.
	stored, home := cmp.Or(got.Stored, o.Body), o
	if o.CRD.Serves(o.CRD.Storage()) {
		home = o.In(o.CRD, o.CRD.Storage())
	}
	if stored.Get("metadata", "name") != nil {
		defer func() { err = cmp.Or(err, s.Client.Remove(ctx, home.PathOf(stored))) }()
	}
	if got.Refusal == nil && o.CRD.Serves(via) {
		got, err = s.rewrite(ctx, o.In(o.CRD, via), stored)
		if err == nil && got.Refusal == nil {
			got, err = s.read(ctx, o, stored)
		}
	}
	if err != nil {
		return nil, err
	}
	if got.Refusal != nil {
		return []conversionFault{{Object: o, via: via, refusal: got.Refusal.Message}}, nil
	}
	gaps, err := o.Lost(o.Sent(), got.Stored)
	for _, lost := range gaps {
		if path, _ := o.FieldOf(lost.Sent); lost.IsDeclared && !judge.IsHarmless(o, lost) {
			faults = append(faults, conversionFault{Object: o, via: via, lost: lost, path: path})
		}
	}
	return faults, err
}
