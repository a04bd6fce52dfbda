package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/gotypes/agree"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// GoClient is the project's compiled Go type of one version of a CRD.
type GoClient struct {
	gotypes.Client
	// InDependency reports whether a dependency declares the field at a path.
	InDependency func(manifest.Path) bool
}

// GoClients returns the compiled type of a version, or nil where there is none.
type GoClients func(d *cases.CRD, version string) *GoClient

// tryGoClient stores objects, reads each into its Go type, writes it back, and compares.
func tryGoClient(ctx context.Context, t *Trial, s *session, d installed) error {
	if t.GoClients == nil {
		return nil
	}
	// The objects of check's warnings show faults that no other object would.
	subject := agree.Subject{CRD: d.Original.Definition, Releases: []compat.Version{min(max(s.Minor, compat.Oldest), compat.Newest)}}
	subject.TypeOf = func(other crd.Definition, version string) *gotypes.Type {
		return cases.Named(t.CRDs, other.Name()).GoType(version)
	}
	for _, other := range t.CRDs {
		subject.Neighbours = append(subject.Neighbours, other.Original.Definition)
	}
	warnings := slices.DeleteFunc(agree.Check(ctx, subject), func(f report.Finding) bool {
		return f.Severity != report.SeverityWarning || f.Rule == finding.LaxDuration
	})
	for _, version := range d.Served() {
		client := t.GoClients(d.CRD, version)
		if client == nil {
			f := d.Failure("", finding.GoNotJudged, "there is no Go type for "+version+", so no Go client read its objects")
			s.results.add(cases.Warning(f, "Name its package under goTypes, or add it to the scheme."))
			continue
		}
		objects, untried := t.Generator.ForConversion(d.CRD, version)
		s.results.add(d.NotGenerated(version, untried, "so no Go client reads it")...)
		for _, c := range slices.Backward(d.samples) {
			if c.Kind == cases.Valid && c.Version == version {
				objects = slices.Insert(objects, 0, c.Object)
			}
		}
		trips := &goTrips{session: s, client: client, seen: map[string]bool{}}
		err := s.arrange(ctx, d.CRD, withoutWebhook(d.CRD, version, ""))
		if err == nil {
			err = s.prepare(ctx, append(objects, cases.Object{CRD: d.CRD, Version: version, Body: manifest.NewMap()}))
		}
		for _, warning := range warnings {
			if err == nil {
				err = trips.confirm(ctx, d.CRD, version, warning)
			}
		}
		for _, o := range objects {
			if err == nil {
				err = trips.try(ctx, o)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// goTrips takes the objects of one version through a Go client. It reports each fault once, however many objects show it.
type goTrips struct {
	*session
	client *GoClient
	seen   map[string]bool
}

func (g *goTrips) isNew(f report.Finding) bool {
	key := fmt.Sprint(f.Rule, f.Path, f.Subject)
	wasSeen := g.seen[key]
	g.seen[key] = true
	return !wasSeen
}

// confirm makes an error of a warning of check that the server and the compiled type bear out.
func (g *goTrips) confirm(ctx context.Context, d *cases.CRD, version string, warning report.Finding) error {
	body, err := manifest.ParseNode("", append(warning.Steps, warning.Witness)[0])
	if err != nil || cases.VersionOf(&manifest.Object{Root: body}) != version {
		return err
	}
	faults, _, isStored, err := g.trip(ctx, cases.Object{CRD: d, Version: version, Body: body, IsGenerated: true})
	faults = slices.DeleteFunc(faults, func(f report.Finding) bool { return f.Rule != warning.Rule })
	if len(faults) > 0 || warning.Rule == finding.GoUnstorable && !isStored {
		warning.Severity = report.SeverityError
		warning.SetReleases(nil)
		g.results.add(warning)
	}
	for _, f := range faults {
		g.isNew(f)
	}
	return err
}

func (g *goTrips) try(ctx context.Context, o cases.Object) error {
	// A field that Go cannot read would hide the faults of all the others.
	const mostUndecodable = 10
	for range mostUndecodable {
		faults, undecodable, _, err := g.trip(ctx, o)
		g.results.add(slices.DeleteFunc(faults, func(f report.Finding) bool { return !g.isNew(f) })...)
		if _, isSent := schema.ValueAt(schema.ValueOf(o.Body), undecodable); err != nil || len(undecodable) == 0 || !isSent {
			return err
		}
		if o.Body, err = manifest.FromValue(schema.Without(schema.ValueOf(o.Body), undecodable)); err != nil {
			return err
		}
	}
	return nil
}

// trip leaves no object behind. One that the server refuses has no faults here: other checks judge that.
func (g *goTrips) trip(ctx context.Context, o cases.Object) (faults []report.Finding, undecodable manifest.Path, isStored bool, err error) {
	got, err := g.store(ctx, o)
	if err != nil || got.Stored == nil {
		return nil, nil, false, err
	}
	if got.Refusal == nil {
		faults, undecodable, err = g.rewriteInGo(ctx, o, got.Stored)
	}
	return faults, undecodable, got.Refusal == nil, cmp.Or(err, g.Client.Remove(ctx, o.PathOf(got.Stored)))
}

func (g *goTrips) rewriteInGo(ctx context.Context, o cases.Object, stored *manifest.Node) (faults []report.Finding, undecodable manifest.Path, err error) {
	before, _ := schema.ValueOf(stored).(map[string]any)
	sent, err := g.client.Rewrite(before)
	if failure, ok := errors.AsType[*gotypes.MarshalError](err); ok {
		undecodable = gotypes.FindUndecodable(g.client, before)
		value, _ := schema.ValueAt(before, undecodable)
		rule, verb := finding.GoUndecodable, "decode"
		if failure.IsWriting {
			rule, verb = finding.GoRewrite, "write back"
		}
		f := g.fault(o, rule, undecodable, fmt.Sprintf("the server stores %s, which Go cannot %s: %s", cases.Shorten(schema.Spell(value)), verb, cases.Shorten(failure.Cause)))
		f.Witness = o.Sent().JSON()
		return []report.Finding{f}, undecodable, nil
	} else if err != nil {
		return nil, nil, err
	}
	update, err := manifest.FromValue(sent)
	if err != nil {
		return nil, nil, err
	}
	got, err := o.Put(g.writer(ctx, o, false), update, stored, true)
	if err != nil {
		return nil, nil, err
	}
	if got.Refusal != nil {
		sender := o
		sender.Body = update
		for _, refusal := range sender.Refusals(finding.GoRewrite, "a Go client's update is refused", got.Refusal) {
			path, _ := manifest.ParsePath(refusal.Path) // the root has no path
			faults = append(faults, g.fault(o, finding.GoRewrite, path, refusal.Message))
		}
	} else {
		after, _ := schema.ValueOf(got.Stored).(map[string]any)
		for _, change := range (gotypes.Rewriting{Client: g.client, Before: before, Sent: sent, After: after}).Changes() {
			if !o.IsGenerated || change.After != nil || !isMadeUp(o, change.At) {
				faults = append(faults, g.fault(o, finding.GoRewrite, change.At, "a Go client reads the object and writes it back, and "+change.String()))
			}
		}
	}
	// A suite can replay the steps only without what the server added.
	update = manifest.NewMap().Append(update.Children...).Set("metadata", o.Named().Get("metadata").Clone())
	for at := range faults {
		faults[at].Steps = []json.RawMessage{o.Sent().JSON(), update.JSON()}
	}
	return faults, nil, nil
}

// isMadeUp is true of what the search put in an object whose schema only stands in for its Go type's.
func isMadeUp(o cases.Object, at manifest.Path) bool {
	node := o.CRD.Original.Schema(o.Version)
	for _, step := range at {
		inner := cmp.Or(crd.Below(node, step), node.Get("additionalProperties"), node.Get("items"))
		if inner == nil {
			return node.Get("properties") == nil
		}
		node = inner
	}
	return false
}

// fault is a note where check's would be one: in a dependency's field, and for a status that only a controller writes.
func (g *goTrips) fault(o cases.Object, rule string, at manifest.Path, message string) report.Finding {
	field := at
	if validator, err := o.CRD.Validator(o.Version); err == nil {
		field = validator.Schema.FieldPath(at)
	}
	f := o.CRD.FailureAtField(o.Version, field, rule, message)
	if !o.IsGenerated {
		f.Message = "in " + o.Title + ", " + message
	} else if g.client.InDependency(at) || rule == finding.GoUndecodable && manifest.PathOf("status").Covers(at) {
		f.Severity = report.SeverityInfo
	}
	// A sample's error is not to hide behind a note.
	f.Subject = string(f.Severity)
	return f
}
