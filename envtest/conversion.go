package envtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// mishap is what went wrong with one object on its way through another version.
type mishap struct {
	sample
	via string
	// Either the webhook failed, or a value was lost.
	refusal *metav1.Status
	lost    *gap
}

// tryConversions writes objects in each served version, reads them in each other, writes them back, and compares.
func (r *run) tryConversions(ctx context.Context, d *definition, samples []sample) error {
	if r.server.webhook == nil || !d.HasWebhook() || len(d.Served()) == 0 {
		return nil
	}
	if err := r.rearrange(ctx, d, arrangement{storage: d.Storage(), hook: r.server.webhook}, false); err != nil {
		return err
	}
	reported := map[string]bool{}
	for _, version := range d.Served() {
		made := r.originalOf(d).specimensOf(version, r.Valid)
		objects := slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.definition != d || !s.valid || s.version != version })
		for _, body := range slices.Concat(made.sparse(), made.full(), made.zeroed()) {
			objects = append(objects, generatedSample(d, body))
		}
		if len(objects) == 0 {
			r.add(withHint(asWarning(d.failure(verifyrule.NotGenerated, "no valid object of "+version+" was found, so none was converted from it")), "Give one with --valid."))
		}
		slices.SortStableFunc(objects, func(a, b sample) int { return len(a.body.JSON()) - len(b.body.JSON()) })
		if err := r.prepare(ctx, objects); err != nil {
			return err
		}
		for _, s := range objects {
			mishaps, err := r.roundTrip(ctx, s)
			if err != nil {
				return err
			}
			for _, m := range mishaps {
				if key := m.cause(); !reported[key] {
					if m, err = r.smallest(ctx, m, made); err != nil {
						return err
					}
					reported[key] = true
					r.add(r.findingOf(m))
				}
			}
		}
	}
	if err := r.server.webhook.ended(); err != nil {
		return webhookError{err}
	}
	return nil
}

func generatedSample(d *definition, body *manifest.Node) sample {
	s := newSample(d, &manifest.Object{Root: body}, true)
	s.title, s.isGenerated = "a generated "+d.ResourceKind(), true
	return s
}

// cause is equal for mishaps that one mistake explains.
func (m mishap) cause() string {
	if m.lost == nil {
		return m.version + " " + m.via
	}
	return m.version + " " + m.via + " " + m.path().String()
}

func (m mishap) path() manifest.Path {
	path, _ := m.lost.sent.Field(m.definition.Schema(m.version))
	return path
}

// smallest returns the same loss in an object that has little else, if it shows there too.
func (r *run) smallest(ctx context.Context, m mishap, made *specimens) (mishap, error) {
	if m.lost == nil {
		return m, nil
	}
	body := made.with(m.path(), m.lost.sent.End())
	if body == nil || len(body.JSON()) >= len(m.body.JSON()) {
		return m, nil
	}
	mishaps, err := r.roundTrip(ctx, generatedSample(m.definition, body))
	if at := slices.IndexFunc(mishaps, func(other mishap) bool { return other.cause() == m.cause() }); at >= 0 {
		return mishaps[at], err
	}
	return m, err
}

func (r *run) findingOf(m mishap) report.Finding {
	d := m.definition
	finding := d.failureAt(d.locate("spec.conversion"), verifyrule.ConversionFailed, "")
	if m.lost == nil {
		finding.Message = fmt.Sprintf("%s cannot be converted between %s and %s: %s", m.title, m.version, m.via, shorten(m.refusal.Message))
		if strings.Contains(m.refusal.Message, "internal error occurred during conversion") {
			finding.Hint = "That is how controller-runtime answers when a conversion panics, most often on a nil pointer."
		}
	} else {
		finding = d.failureAtField(m.version, m.path(), verifyrule.ConversionLost,
			fmt.Sprintf("the field does not survive the way from %s to %s and back: %s %s", m.version, m.via, m.lost.sent, m.lost.fate("is gone")))
		if finding.Hint = "Carry it through both conversions. Where " + m.via + " has no field for it, keep it in an annotation."; isZero(m.lost.sent.End()) {
			finding.Hint = "Keep the zero in a pointer, in both versions. If it means the same as no value, accept that under verify.allow: " + config.EntryFor(finding)
			// YAML does not say which fields are pointers. A status is written from the Go types, so it seldom has a zero that they omit.
			if _, isKnown := r.origin(finding.File, finding.Line); !isKnown {
				if finding.Hint += "\nA Go field that is not a pointer loses nothing so. With the Go packages as the input, crdpatch can tell."; m.lost.sent[1].Key == "status" {
					finding = asWarning(finding)
				}
			}
		}
	}
	finding.Version, finding.Witness = m.version, m.body.JSON()
	finding.Detail = "The smallest object that shows it: " + shorten(string(finding.Witness))
	return finding
}

// roundTrip takes one object through each other version, from a fresh start each time.
func (r *run) roundTrip(ctx context.Context, s sample) (mishaps []mishap, err error) {
	d := s.definition
	// The way to the storage version and back is part of every other.
	vias := slices.DeleteFunc(slices.Compact(append([]string{d.Storage()}, slices.DeleteFunc(d.Served(), func(v string) bool { return v == d.Storage() })...)),
		func(v string) bool { return v == s.version })
	for _, via := range vias {
		found, err := r.through(ctx, s, via)
		if err != nil {
			return nil, err
		}
		for _, m := range found {
			if !slices.ContainsFunc(mishaps, func(known mishap) bool {
				return known.via == d.Storage() && (known.lost == nil || m.lost != nil && known.lost.sent.String() == m.lost.sent.String())
			}) {
				mishaps = append(mishaps, m)
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Conversions += min(len(vias), 1)
	return mishaps, nil
}

func (r *run) through(ctx context.Context, s sample, via string) (mishaps []mishap, err error) {
	result, err := r.store(ctx, s)
	if err != nil || result.stored == nil && isForContent(result.refusal) {
		return nil, err // an object that this release refuses was in nobody's cluster
	}
	// A create whose reply cannot be converted has stored the object all the same.
	name := cmp.Or(result.stored, s.body)
	if name.Get("metadata", "name") != nil {
		defer func() { err = cmp.Or(err, r.removeStored(ctx, s, name)) }()
	}
	now, refusal := result.stored, result.refusal
	if refusal == nil && s.definition.Serves(via) {
		if refusal, err = r.touch(ctx, s.in(s.definition, via), result.stored); err == nil && refusal == nil {
			now, refusal, err = r.read(ctx, s.pathOf(result.stored))
		}
	}
	if err != nil || refusal != nil {
		return []mishap{{sample: s, via: via, refusal: refusal}}, err
	}
	losses, err := r.lostFields(s, s.expected(), now)
	for _, lost := range losses {
		if lost.originalKeeps && !r.isHarmless(s, lost.gap) {
			mishaps = append(mishaps, mishap{sample: s, via: via, lost: &lost.gap})
		}
	}
	return mishaps, err
}

// removeStored deletes an object through the storage version, which needs no conversion, where that is served.
func (r *run) removeStored(ctx context.Context, s sample, stored *manifest.Node) error {
	if d := s.definition; d.Serves(d.Storage()) {
		s = s.in(d, d.Storage())
	}
	return r.client.Remove(ctx, s.pathOf(stored))
}

func (r *run) read(ctx context.Context, path string) (object *manifest.Node, refusal *metav1.Status, err error) {
	reply, err := r.client.Get(ctx, path)
	if err != nil || reply.Refusal != nil {
		return nil, reply.Refusal, err
	}
	object, err = reply.Object()
	return object, nil, err
}

// touch reads an object in the sample's version and writes it back, its status too.
func (r *run) touch(ctx context.Context, s sample, stored *manifest.Node) (refusal *metav1.Status, err error) {
	path := s.pathOf(stored)
	object, refusal, err := r.read(ctx, path)
	if object == nil {
		return refusal, err
	}
	// An update that changes nothing is never written.
	object.Ensure("metadata", "annotations").Set("crdpatch.invalid/updated", manifest.NewString(s.version))
	reply, err := r.client.Overwrite(ctx, path, "", object)
	if err != nil || reply.Refusal != nil || object.Get("status") == nil || !s.definition.HasStatus(s.version) {
		return reply.Refusal, err
	}
	written, err := reply.Object()
	if err != nil {
		return nil, err
	}
	reply, err = r.client.Overwrite(ctx, path, "/status", written.Set("status", object.Get("status").Clone()))
	return reply.Refusal, err
}
