package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/lint"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// panicInConversion is how controller-runtime answers when a conversion panics.
const panicInConversion = "internal error occurred during conversion"

// conversion takes the objects of one version of a CRD through its other versions.
type conversion struct {
	trial   *Trial
	session *session
	installed
	version string
	// err is the server's first fault. After it, each way seems sound.
	err error
}

// conversionFault is what went wrong with one object on its way through another version.
type conversionFault struct {
	cases.Object
	via string
	// Either the webhook failed, or the value of a field was lost, changed or invented.
	refusal string
	gap     cases.Gap
	field   string
}

// hasCauseOf reports whether one mistake explains both faults.
func (f conversionFault) hasCauseOf(other conversionFault) bool {
	return f.via == other.via && f.field == other.field && f.gap.IsInvented == other.gap.IsInvented
}

func (f conversionFault) isOfZero() bool { return f.refusal == "" && cases.IsZero(f.gap.Sent.End()) }

// tryConversions writes objects in each served version, reads them in each other, writes them back, and compares.
// With no webhook the server only relabels an object, so the one way that can lose a field is that into the storage version.
func tryConversions(ctx context.Context, t *Trial, s *session, d installed) error {
	versions := d.Served()
	if !d.HasWebhook() {
		pruning := sync.OnceValue(func() []report.Finding { return lint.VersionPrunes(ctx, d.Original.Definition) })
		versions = slices.DeleteFunc(versions, func(version string) bool {
			return d.Schema(version).Equal(d.Schema(d.Storage())) || !slices.ContainsFunc(pruning(), func(f report.Finding) bool { return f.Version == version })
		})
	} else if s.webhook == nil {
		return nil
	}
	for _, version := range versions {
		t.Progress.Begin("converting " + d.ResourceKind() + " " + version)
		c := &conversion{trial: t, session: s, installed: d, version: version}
		if err := c.try(ctx); err != nil {
			return err
		}
	}
	if !d.HasWebhook() {
		return nil
	}
	if err := s.webhook.ended(); err != nil {
		return webhookError{err}
	}
	return nil
}

func (c *conversion) try(ctx context.Context) error {
	generate := c.trial.Generator.Varied
	if c.HasWebhook() {
		generate = c.trial.Generator.ForConversion
	}
	objects, untried := generate(c.CRD, c.version)
	c.session.results.add(c.NotGenerated(c.version, untried, "so its conversion was not tried")...)
	for _, sample := range c.samples {
		if sample.Kind == cases.Valid && sample.Version == c.version {
			objects = append(objects, sample.Object)
		}
	}
	if err := cmp.Or(c.session.arrange(ctx, c.CRD, c.session.asBuilt(c.CRD)), c.session.prepare(ctx, objects)); err != nil {
		return err
	}
	// causes has the first fault of each cause, or the first that is not of a zero. survived has the fields of which some value did.
	var causes []conversionFault
	survived := map[string]bool{}
	for _, o := range cases.BySize(objects) {
		o, faults, isSent := c.send(ctx, o, causes)
		for _, fault := range faults {
			if at := slices.IndexFunc(causes, fault.hasCauseOf); at < 0 {
				causes = append(causes, fault)
			} else if causes[at].isOfZero() && !fault.isOfZero() {
				causes[at] = fault
			}
		}
		if isSent {
			noteSurvivors(survived, o, faults)
		}
	}
	for _, fault := range causes {
		c.session.results.add(c.findingOf(c.smallest(ctx, fault), !survived[fault.field]))
	}
	return c.err
}

// noteSurvivors marks each field of which a value that is no zero came back.
func noteSurvivors(survived map[string]bool, o cases.Object, faults []conversionFault) {
	for _, place := range o.Places() {
		isLost := slices.ContainsFunc(faults, func(f conversionFault) bool {
			return f.refusal != "" || !f.gap.IsInvented && f.gap.Sent.Path().Covers(place.Path())
		})
		if field, _ := o.FieldOf(place); !isLost && !cases.IsZero(place.End()) {
			survived[field.String()] = true
		}
	}
}

// send takes an object on each way. Where the webhook cannot decode a field, it warns of that, and starts again without the value.
func (c *conversion) send(ctx context.Context, o cases.Object, known []conversionFault) (_ cases.Object, faults []conversionFault, isSent bool) {
	for {
		o, isSent = c.readability.mend(o)
		if !isSent {
			return o, nil, false
		}
		faults = c.roundTrip(ctx, o)
		at := slices.IndexFunc(faults, func(f conversionFault) bool {
			return f.refusal != "" && !slices.ContainsFunc(known, func(other conversionFault) bool {
				return other.hasCauseOf(f) && (other.refusal == f.refusal || !goDecodingError.MatchString(f.refusal))
			})
		})
		if at < 0 || !o.IsGenerated {
			return o, faults, true
		}
		small := c.smallest(ctx, faults[at])
		warnings := c.readability.learn(small.Object, small.refusal, func(edited cases.Object) string {
			return cmp.Or(refusalsAmong(c.through(ctx, edited, small.via))...)
		})
		if len(warnings) == 0 {
			return o, faults, true
		}
		c.session.results.add(warnings...)
	}
}

func refusalsAmong(faults []conversionFault) (refusals []string) {
	for _, f := range faults {
		refusals = append(refusals, f.refusal)
	}
	return refusals
}

// smallest returns the same fault in an object that has little else.
func (c *conversion) smallest(ctx context.Context, fault conversionFault) conversionFault {
	var hint *cases.Gap
	if fault.refusal == "" && !fault.gap.IsInvented {
		hint = new(fault.gap)
	}
	// Each object that shows the fault is smaller or plainer than the last.
	c.trial.Generator.Shrink(ctx, fault.Object, hint, func(o cases.Object) bool {
		// A plainer value may be one that the webhook cannot decode.
		o, ok := c.readability.mend(o)
		if !ok {
			return false
		}
		faults := c.through(ctx, o, fault.via)
		at := slices.IndexFunc(faults, func(f conversionFault) bool {
			return f.hasCauseOf(fault) && f.isOfZero() == fault.isOfZero() && goDecodingError.MatchString(f.refusal) == goDecodingError.MatchString(fault.refusal)
		})
		if at >= 0 {
			fault = faults[at]
		}
		return at >= 0
	})
	return fault
}

// roundTrip takes one object through each other version, from a fresh start each time.
func (c *conversion) roundTrip(ctx context.Context, o cases.Object) (faults []conversionFault) {
	// The way to the storage version and back is part of every other, so it comes first, and its faults count once.
	vias := []string{c.Storage()}
	if c.HasWebhook() {
		vias = append(vias, slices.DeleteFunc(c.Served(), func(via string) bool { return via == c.Storage() })...)
	}
	vias = slices.DeleteFunc(vias, func(via string) bool { return via == o.Version })
	for _, via := range vias {
		faults = append(faults, slices.DeleteFunc(c.through(ctx, o, via), func(f conversionFault) bool {
			return slices.ContainsFunc(faults, func(known conversionFault) bool {
				return known.via == c.Storage() && (known.refusal != "" || known.field == f.field)
			})
		})...)
	}
	if c.HasWebhook() && len(vias) > 0 {
		c.session.results.change(func() { c.session.results.counts.Conversions++ })
	}
	return faults
}

// through returns the faults of one way.
func (c *conversion) through(ctx context.Context, o cases.Object, via string) (faults []conversionFault) {
	if c.err != nil {
		return nil
	}
	got, err := c.comeBack(ctx, o, via)
	var gaps []cases.Gap
	switch {
	case err != nil, got.Stored == nil && got.Refusal == nil:
	case got.Refusal != nil:
		// What a server puts in front of the webhook's answer has etcd's revision, so equal faults would not read alike.
		said := got.Refusal.Message
		faults = []conversionFault{{Object: o, via: via, refusal: said[max(strings.Index(said, "conversion webhook"), 0):]}}
	case c.HasWebhook():
		gaps, err = c.trial.Judge.Changed(o, got.Stored)
	default:
		gaps, err = o.Lost(o.Sent(), got.Stored)
	}
	for _, gap := range gaps {
		if field, _ := o.FieldOf(gap.Sent); gap.IsDeclared {
			faults = append(faults, conversionFault{Object: o, via: via, gap: gap, field: field.String()})
		}
	}
	c.err = err
	return faults
}

// comeBack stores an object, rewrites it in another version, and reads it in its own. The answer is empty where the release does not take the object.
func (c *conversion) comeBack(ctx context.Context, o cases.Object, via string) (got cases.Answer, err error) {
	got, err = c.session.store(ctx, o)
	if err != nil || got.Stored == nil && got.IsForContent() {
		return cases.Answer{}, err
	}
	// A create whose reply cannot be converted has stored the object all the same. The storage version needs no conversion to delete it.
	stored, home := cmp.Or(got.Stored, o.Body), o
	if c.Serves(c.Storage()) {
		home = o.In(c.CRD, c.Storage())
	}
	if stored.Get("metadata", "name") != nil {
		defer func() { err = cmp.Or(err, c.session.Client.Remove(ctx, home.PathOf(stored))) }()
	}
	switch {
	case !c.HasWebhook():
		// The status is refused where the storage version has pruned what the object needs, and that loss is the fault.
		return cases.Answer{Stored: got.Stored}, nil
	case got.Refusal != nil || !c.Serves(via):
		return got, nil
	}
	got, err = c.session.rewrite(ctx, o.In(c.CRD, via), stored)
	if err != nil || got.Refusal != nil {
		return got, err
	}
	return c.session.read(ctx, o, stored)
}

// findingOf words a fault. isAlways is set where no value of the field came back.
func (c *conversion) findingOf(fault conversionFault, isAlways bool) (f report.Finding) {
	if fault.refusal == "" {
		f = c.lossOf(fault, isAlways)
	} else {
		f = refused(c.CRD, "spec.conversion", finding.ConversionFailed, fmt.Sprintf("%s cannot be converted between %s and %s: ", fault.Title, c.version, fault.via), fault.refusal)
	}
	if strings.Contains(fault.refusal, panicInConversion) {
		f.Hint = "That is how controller-runtime answers when a conversion panics, most often on a nil pointer."
	}
	f.Version, f.Witness = c.version, fault.Body.JSON()
	f.Detail = "The smallest object that shows it: " + cases.Shorten(string(f.Witness))
	return f
}

func (c *conversion) lossOf(fault conversionFault, isAlways bool) report.Finding {
	gap, way := fault.gap, fmt.Sprintf("the way from %s to %s and back", c.version, fault.via)
	field, _ := fault.FieldOf(gap.Sent)
	f := c.FailureAtField(c.version, field, finding.ConversionLost, fmt.Sprintf("the field does not survive %s: %s %s", way, gap.Sent, gap.Fate("is gone")))
	f.Hint = "Carry it through both conversions. Where " + fault.via + " has no field for it, keep it in an annotation."
	switch {
	case !c.HasWebhook():
		f.Rule, f.Message = finding.VersionPrunes, fmt.Sprintf("the storage version %s does not keep this field of %s, and no webhook converts: %s %s", fault.via, c.version, gap.Sent, gap.Fate("is pruned"))
		f.Hint = "Declare the field in " + fault.via + " too, or add a conversion webhook."
		return f
	case gap.IsInvented:
		f.Message = fmt.Sprintf("%s invents a field: %s was absent, and came back as %s", way, gap.Sent, cases.Shorten(string(gap.Sent.End().JSON())))
		f.Hint = "Leave it unset in both conversions where the object lacks it. Where it is a default of " + fault.via + ", give " + c.version + " the same."
	case isAlways && !fault.isOfZero():
		f.Message = fmt.Sprintf("the field does not survive %s, whatever its value: %s %s", way, gap.Sent, gap.Fate("is gone"))
	case !fault.isOfZero():
		f.Hint = "Other values of the field do survive. Look for what sets this one apart: its size, its order, a missing case of a switch, or a narrower type."
	case !isAlways && field.Last().Each:
		f.Hint = "An empty entry is data too: Go leaves out no entry of a map, and no item of a list."
		return f
	case !isAlways:
		f.Hint = "Keep the zero in a pointer, in both versions."
	}
	if !fault.isOfZero() || isAlways && !gap.IsInvented {
		return f
	}
	f.Hint += " If a zero means the same as no value, accept that under verify.allow: " + finding.EntryFor(f)
	// YAML does not say which fields are pointers. A status is written from the Go types, so a zero there seldom differs from none.
	if _, isKnown := fault.IsPointer(field); !isKnown {
		f.Hint += "\nA Go field that is not a pointer cannot tell them apart. With the Go packages as the input, or with --go-types, crdpatch knows which are."
		if gap.Sent[1].Key == "status" || gap.Sent.End().Is(manifest.String) {
			f.Severity = report.SeverityWarning
		}
	}
	return f
}
