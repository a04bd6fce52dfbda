package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/upgrade"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// revisitAll returns what the upgrade has done to the stored objects. Many of them have each field, so a field is
// reported for each of the user's samples, and else for the smallest generated object. An error there comes before a warning.
func (c *crdUpgrade) revisitAll(ctx context.Context) (findings []report.Finding, err error) {
	judge, err := upgrade.New(c.old.Definition, c.next.Definition, compat.Only(min(c.session.Minor, compat.Newest)))
	if err != nil {
		return nil, err
	}
	var ofSamples, ofGenerated []report.Finding
	slices.SortStableFunc(c.objects, func(a, b storedObject) int { return a.Body.EncodedSize() - b.Body.EncodedSize() })
	for _, o := range c.objects {
		v := visit{crdUpgrade: c, storedObject: o, own: o.In(c.next, c.readable(c.next)[0])}
		if slices.Contains(c.readable(c.next), o.Version) {
			v.own = o.In(c.next, o.Version)
		}
		if err := v.run(ctx, judge); err != nil {
			return nil, err
		}
		if o.IsGenerated {
			ofGenerated = append(ofGenerated, v.findings...)
		} else {
			ofSamples = append(ofSamples, withNewFields(nil, v.findings)...)
		}
	}
	return withNewFields(ofSamples, ofGenerated), nil
}

// withNewFields adds those findings that say something new of their field.
func withNewFields(known, more []report.Finding) []report.Finding {
	for _, severity := range []report.Severity{report.SeverityError, report.SeverityWarning} {
		for _, f := range more {
			if f.Severity == severity && !slices.ContainsFunc(known, func(other report.Finding) bool {
				return other.Rule == f.Rule && other.Version == f.Version && other.Path == f.Path && (other.Severity == severity || other.Severity == report.SeverityError)
			}) {
				known = append(known, f)
			}
		}
	}
	return known
}

// visit is a look at one stored object after the upgrade.
type visit struct {
	*crdUpgrade
	storedObject
	// own is the object in the version in which it is now written.
	own      cases.Object
	findings []report.Finding
}

// run reads the object, gives it a label, edits another of its fields, and creates it afresh, as from a backup.
// Ratcheting lets each of these pass where the next one fails.
func (v *visit) run(ctx context.Context, judge *upgrade.Judge) error {
	if isRead, err := v.compare(ctx); !isRead {
		return err
	}
	before := v.before[v.own.Version]
	var outcomes []upgrade.Outcome
	if before != nil {
		outcomes = slices.DeleteFunc(judge.Object(cases.ValueOf(before)), func(o upgrade.Outcome) bool { return o.Existing })
	}
	for _, outcome := range outcomes {
		if outcome.Verdict == upgrade.Retyped {
			v.retyped(before, outcome.At)
		}
	}
	got, err := v.session.rewrite(ctx, v.own, v.stored)
	if err != nil {
		return err
	}
	if got.Refusal != nil {
		v.refused(got, before, before, report.SeverityError, "updated", "")
	}
	now := got.Stored
	if isRead, err := v.compare(ctx); !isRead || now == nil {
		return err
	}
	send := func(object *manifest.Node) (cases.Answer, error) {
		return v.own.Put(v.session.writer(ctx, v.own, false), object.Clone().Set("metadata", now.Get("metadata").Clone()), now, true)
	}
	for _, outcome := range outcomes {
		if outcome.Edit == nil || got.Refusal != nil {
			continue
		}
		edit := cases.NewGenerated(v.next, v.own.Version, outcome.Edit.Object).Body
		answer, err := send(edit)
		if err != nil {
			return err
		}
		v.refused(answer, edit, before, report.SeverityError, "edited at "+outcome.Edit.At.String(),
			"A label can still change, but the server checks the value again at each change within "+outcome.Edit.Within.String()+". Mend it in the stored objects before the upgrade.")
	}
	if v.update != nil {
		update := client.Fresh(v.update).Set("apiVersion", v.own.Body.Get("apiVersion").Clone())
		answer, err := send(update)
		if err != nil {
			return err
		}
		v.refused(answer, update, before, report.SeverityWarning, "updated as before", "The stored object is unharmed, but the earlier CRD took this update.")
	}
	if err := v.session.Client.Remove(ctx, v.own.PathOf(v.stored)); err != nil {
		return err
	}
	got, err = v.own.Put(v.session.writer(ctx, v.own, false), client.Fresh(now), nil, true)
	v.refused(got, now, nil, report.SeverityWarning, "created again", "Ratcheting lets the stored object keep the value, but a restore from a backup would fail.")
	return err
}

// refused reports a refusal, unless the earlier CRD refuses the same write of object over stored.
func (v *visit) refused(got cases.Answer, object, stored *manifest.Node, severity report.Severity, how, hint string) {
	if got.Refusal == nil {
		return
	}
	// An object from a still earlier release answers to the CRD that it was stored under.
	if before, earlier := v.before[v.own.Version], v.In(v.CRD, v.own.Version); got.IsForContent() && before != nil && v.CRD.Serves(earlier.Version) {
		object = object.Clone().Set("metadata", client.Fresh(before).Get("metadata"))
		if control, err := earlier.Put(v.CRD.Linked(earlier.Version), object, stored, true); err == nil && control.Refusal != nil {
			return
		}
	}
	v.report(v.own, got, severity, how, hint)
}

func (v *visit) report(o cases.Object, got cases.Answer, severity report.Severity, how, hint string) {
	rule := finding.UpgradeObject
	if strings.Contains(got.Refusal.Message, "conversion webhook") {
		rule, severity, hint = finding.ConversionFailed, report.SeverityError, ""
	}
	for _, f := range o.Refusals(rule, fmt.Sprintf("%s cannot be %s as %s after the upgrade from %s", o.Title, how, o.Version, v.from), got.Refusal) {
		f.Severity, f.Hint = severity, hint
		v.add(f)
	}
}

func (v *visit) retyped(before *manifest.Node, at manifest.Path) {
	place, _ := crd.At(before, at)
	f := v.own.Failure(place, finding.UpgradeObject, fmt.Sprintf("%s cannot be read by a typed client after the upgrade from %s: %s is stored as %s, which is no longer of the field's type",
		v.Title, v.from, place, cases.Shorten(schema.Spell(schema.ValueOf(place.End())))))
	f.Hint = "The server returns the value as it is, and one such object fails a whole list. Give the field a new name, or migrate the stored objects first."
	v.addAt(place, f)
}

// compare reads the object in each version, and reports what it has lost.
func (v *visit) compare(ctx context.Context) (isRead bool, _ error) {
	for _, version := range v.readable(v.next) {
		o, before := v.In(v.next, version), v.before[version]
		now, err := v.session.read(ctx, o, v.stored)
		if now.Refusal != nil {
			v.report(o, now, report.SeverityError, "read", "")
		}
		if now.Stored == nil {
			return false, err
		}
		// Where its own version is gone and nothing converts, the object's next home must have room for it.
		if before == nil && version == v.own.Version && !v.next.HasWebhook() {
			before = v.before[v.Version]
		}
		if before == nil {
			continue
		}
		// All that a server has stored is data, even a null.
		for _, lost := range cases.Gaps(client.Fresh(before).Set("apiVersion", o.Body.Get("apiVersion").Clone()), o.InOrderOf(before, now.Stored), cases.SameStoredNumber) {
			if lost.Sent.End().Key == "creationTimestamp" && lost.Sent.End().Is(manifest.Null) {
				continue // a server writes this one itself, in an embedded object
			}
			if !v.next.HasWebhook() || v.session.webhook == nil || !v.trial.Judge.IsHarmless(o, lost) {
				v.pruned(o, lost)
			}
		}
	}
	return true, nil
}

func (v *visit) pruned(o cases.Object, lost cases.Gap) {
	f := o.Failure(lost.Sent, finding.UpgradePruned, fmt.Sprintf("%s loses data in the upgrade from %s: %s %s", o.Title, v.from, lost.Sent, lost.Fate("is pruned")))
	if _, schemas := lost.Sent.Field(v.earlierSchema(o.Version)); o.IsGenerated && schemas[len(schemas)-1] == nil {
		f.Hint = "The earlier CRD kept fields that it did not declare, and this one stands for any of them."
	}
	v.addAt(lost.Sent, f)
}

func (v *visit) earlierSchema(version string) *manifest.Node {
	return cmp.Or(v.CRD.Schema(version), v.CRD.Schema(v.Version))
}

// addAt adds a finding about a place in the object as the server gave it, with the nearest line of the sample.
func (v *visit) addAt(place crd.Place, f report.Finding) {
	inSample, _ := crd.At(v.Body, place.Path())
	f.File, f.Line = inSample.Position()
	v.add(f)
}

// add puts a finding about a generated object, which is in no file, on the CRD's nearest field.
func (v *visit) add(f report.Finding) {
	if v.IsGenerated {
		path, _ := manifest.ParsePath(f.Path)
		near := v.next.FailureAtField(f.Version, path, "", "")
		f.File, f.Line, f.Witness = near.File, near.Line, v.Body.JSON()
		// Where an object's fields become the entries of a map, or the other way round, the finding has diff's path.
		if v.change != nil {
			changed, _ := manifest.ParsePath(v.change.Path)
			if slices.EqualFunc(changed, path, func(a, b manifest.Step) bool { return a == b || a.Each || b.Each }) {
				f.Path = v.change.Path
			}
		}
		// A CRD with no schema takes any field beside spec, and a spec that is no object, but real objects seldom have those.
		if earlier := v.earlierSchema(f.Version); len(path) == 1 && earlier.Get(crd.XPreserve).IsTrue() && earlier.Get("properties", path[0].Name) == nil {
			f.Severity = report.SeverityWarning
		}
	}
	v.findings = append(v.findings, f)
}
