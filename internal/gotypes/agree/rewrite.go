package agree

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// rewrite is what came of it when a Go client read an object and wrote it back.
type rewrite struct {
	probe
	object, sentObject map[string]any
	// at is where the probed field lies in the object.
	at manifest.Path
	// One of these says what went wrong. null is a place where Go sends a null that only older releases refuse.
	refusal *apiserver.Refusal
	change  *gotypes.Change
	null    manifest.Path
}

func (v *version) findRewrites(ctx context.Context, fields []*gotypes.Field) {
	// A struct that is sent whole has its fields' faults too, so those are found first.
	var faulty []*gotypes.Field
	found := map[*gotypes.Field]*rewrite{}
	isStuck := map[string]bool{}
	for _, field := range slices.Backward(fields) {
		// Under a rule that is known to refuse a dependency's rewrites, its other fields would only say the same.
		top := field
		for top.Parent != nil && top.Parent.InDependency() {
			top = top.Parent
		}
		if ctx.Err() != nil || field.Parent == nil || v.isKnown(finding.GoRewrite, field) || field.InDependency() && isStuck[top.Parent.Path.String()] {
			continue
		}
		r := v.rewriteOf(field, v.kind, true)
		// The first write of a status is meant to bring in its defaults.
		if r != nil && r.isUnset && r.change != nil && field.InStatus() && len(field.Path) == 1 && v.server.HasStatus {
			continue
		}
		if r == nil || r.isUnset && slices.ContainsFunc(faulty, func(inner *gotypes.Field) bool {
			return found[inner].isUnset && field.Path.Covers(inner.Path) && r.isAbout(inner.Path, v.server.Schema)
		}) {
			continue
		}
		faulty, found[field] = append(faulty, field), r
		v.markKnown(finding.GoRewrite, field)
		if field.InDependency() && r.isRefusedAbove() && r.refusal.Check == apiserver.RuleCheck {
			isStuck[top.Parent.Path.String()] = true
		}
	}
	for _, field := range slices.Backward(faulty) {
		v.addRewrite(field, found[field])
	}
}

// isAbout reports whether what went wrong is at a field.
func (r *rewrite) isAbout(field manifest.Path, root *schema.Schema) bool {
	switch {
	case r.null != nil:
		return field.Covers(root.FieldPath(r.null))
	case r.change != nil:
		return field.Covers(root.FieldPath(r.change.At))
	}
	inner := r.at.Below(field[len(r.at):]...)
	return r.refusal.Place() != "" && r.refusal.IsBelow(inner)
}

func (r *rewrite) isRefusedAbove() bool {
	return r.refusal != nil && (r.refusal.Place() == "" || !r.refusal.IsBelow(r.at))
}

// rewriteOf returns the first of a field's probes that goes wrong with a kind, or nil.
func (v *version) rewriteOf(field *gotypes.Field, kind *gotypes.Type, isCounted bool) *rewrite {
	for _, p := range v.probesOf(field) {
		if isCounted && !v.mayTry(field) {
			return nil
		}
		object, at := v.objectFor(field, p)
		if object == nil {
			v.noteIfUntried(field)
			continue
		}
		stored, _ := v.server.Write(object)
		sent, err := kind.Client().Rewrite(stored)
		if err != nil {
			v.untried = append(v.untried, field.Path.String())
			return nil
		}
		// Other fields of the object may have faults too, so this one's part of the rewrite is tried alone.
		r := &rewrite{probe: p, object: object, sentObject: sent, at: at}
		if v.judge(r, kind, stored, onlyAt(at, stored, sent)) && v.judge(&rewrite{}, kind, stored, sent) {
			return r
		}
	}
	return nil
}

// objectFor returns a valid object in which the field is as the probe says, and the field's place in it.
func (v *version) objectFor(field *gotypes.Field, p probe) (map[string]any, manifest.Path) {
	var found *sample.Case
	if p.isUnset {
		name := field.Path.Last().Name
		found = v.search.Find(sample.Goal{Path: field.Parent.Path, Shows: func(value any) bool {
			object, isObject := value.(map[string]any)
			_, has := object[name]
			return isObject && !has
		}})
		if found != nil {
			found.At = found.At.Field(name)
		}
	} else {
		found = v.caseWith(field, p.value)
	}
	if found == nil {
		return nil, nil
	}
	// The search fills in other fields to reach minProperties, and those would hide the loss of this one.
	object, holder := found.Object, found.At.Parent()
	if field.Parent.Schema.MinProperties != nil {
		value, _ := schema.ValueAt(object, holder)
		siblings, _ := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(siblings)) {
			smaller, _ := schema.Without(object, holder.Field(name)).(map[string]any)
			if _, refusals := v.server.Write(smaller); len(refusals) == 0 && name != found.At.Last().Name {
				object = smaller
			}
		}
	}
	return v.readable(object, found.At), found.At
}

// onlyAt returns the stored object with what the client made of one place.
func onlyAt(at manifest.Path, stored, sent map[string]any) map[string]any {
	// With omitzero, an object that holds only a zero goes too.
	for length := 1; length <= len(at); length++ {
		if _, isSent := schema.ValueAt(sent, at[:length]); !isSent {
			return schema.Without(stored, at[:length]).(map[string]any)
		}
	}
	value, _ := schema.ValueAt(sent, at)
	return schema.With(stored, at, value).(map[string]any)
}

// judge reports whether an update goes wrong, and says in r how.
func (v *version) judge(r *rewrite, kind *gotypes.Type, stored, sent map[string]any) bool {
	after, refusals, _ := v.server.Rewrite(stored, sent)
	if len(refusals) > 0 {
		r.refusal = &refusals[0]
	} else if changes := (gotypes.Rewriting{Client: kind.Client(), Before: stored, Sent: sent, After: after}).Changes(); len(changes) > 0 {
		r.change = &changes[0]
	} else if len(v.lacking(compat.NullPruning)) > 0 {
		r.null = refusedNull(v.server.Schema, sent)
	}
	return r.refusal != nil || r.change != nil || r.null != nil
}

// refusedNull returns the place of a null that a release refuses unless it prunes it, or nil.
func refusedNull(own *schema.Schema, value any) manifest.Path {
	for visit := range own.Visits(value, nil) {
		if visit.Value == nil && !visit.Schema.Matches(nil) {
			return append(manifest.Path{}, visit.At...)
		}
	}
	return nil
}

func (v *version) addRewrite(field *gotypes.Field, r *rewrite) {
	f := report.Finding{Message: r.action(field), Steps: []json.RawMessage{spell(r.object), spell(r.sentObject)}}
	key := keyOf(finding.GoRewrite, "", field)
	switch {
	case r.refusal != nil:
		f.Refusal = r.refusal.Brief()
		write := "update"
		if field.InStatus() && v.server.HasStatus {
			write = "update of the status"
		}
		f.Message += fmt.Sprintf(", so its %s is refused: %s", write, f.Refusal)
	case r.change != nil && r.change.After != nil && !r.isUnset && !r.isSent:
		f.Message += ", and the default turns it into " + brief(r.change.After)
	case r.change != nil:
		f.Message += ", so " + r.change.String()
	default:
		older := v.lacking(compat.NullPruning)
		f.Message += fmt.Sprintf(", and Kubernetes %s refuses a null in a field that is not nullable", compat.Spell(older))
		f.SetReleases(older)
	}
	// All the fields under one constraint make one finding. A project that uses minProperties has it on each struct, so those make one too.
	if least := field.Parent.Schema.Constraint("minProperties"); least != nil && r.refusal != nil && r.refusal.IsFrom(least, r.at.Parent()) {
		key.of, key.cause = nil, least.Keyword
	} else if r.isRefusedAbove() {
		key.of, key.cause = r.refusal.Place(), r.refusal.Message()
	}
	var fixes []report.Fix
	f.Hint = r.hint(field)
	if field.InDependency() {
		f.Hint = "A dependency declares the field. A patch of its schema can rule the value out."
	} else if field.Type != nil && field.Type.Field != nil {
		fixes = v.tagFixes(field, r)
	}
	v.add(key, field, f, fixes)
}
