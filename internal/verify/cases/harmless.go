package cases

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
)

// UpdatedLabel is the label by which a trial changes an object, since an update that changes nothing is never written.
const UpdatedLabel = "crdpatch.invalid/updated"

// Changed lists what a webhook has lost, changed or invented in an object that came back to its own version.
func (j Judge) Changed(o Object, back *manifest.Node) (gaps []Gap, err error) {
	back = o.InOrderOf(o.Sent(), back)
	lost, err := o.Lost(o.Sent(), back)
	if err != nil {
		return nil, err
	}
	defaulted, err := o.CRD.Original.keeps(o.Version, o.Named())
	if err != nil {
		return nil, err
	}
	gaps = slices.DeleteFunc(lost, func(gap Gap) bool { return j.IsHarmless(o, gap) })
	// A webhook keeps what the other version has no field for in annotations, so those may be new.
	back = client.Fresh(back)
	back.Get("metadata").DeleteFunc(func(entry *manifest.Node) bool { return entry.Key != "labels" && entry.Key != "finalizers" })
	back.Get("metadata", "labels").Delete(UpdatedLabel)
	for _, gap := range Gaps(back, defaulted, SameFloat) {
		// A default that a list's item lost, or an item in another's place, is part of a loss.
		isPartOfLoss := slices.ContainsFunc(gaps, func(other Gap) bool { return !other.IsInvented && sharesList(other.Sent.Path(), gap.Sent.Path()) })
		isNew := gap.Stored == nil || gap.Stored.Is(manifest.List) && gap.Sent.End().Is(manifest.List)
		if isNew && !isPartOfLoss && !o.isFilledByGo(gap) {
			gap.IsInvented, gap.IsDeclared = true, true
			gaps = append(gaps, gap)
		}
	}
	return gaps, nil
}

func sharesList(a, b manifest.Path) bool {
	at := slices.IndexFunc(b, func(step manifest.Step) bool { return step.IsItem })
	return a.Covers(b) || at >= 0 && b[:at].Covers(a)
}

// InOrderOf returns a value in which each set that has the items that were sent has them in the same order. A set's order means nothing.
func (o Object) InOrderOf(sent, back *manifest.Node) *manifest.Node {
	back = back.Clone()
	for _, place := range (Object{Body: back}).Places() {
		list, before := place.End(), place.In(sent)
		if !list.Is(manifest.List) || !before.Is(manifest.List) {
			continue
		}
		if _, schemas := place.Field(o.CRD.Original.Schema(o.Version)); schemas[len(schemas)-1].Get(crd.XListType).Text() == "set" {
			slices.SortStableFunc(list.Children, func(a, b *manifest.Node) int {
				return slices.IndexFunc(before.Children, a.Equal) - slices.IndexFunc(before.Children, b.Equal)
			})
		}
	}
	return back
}

// IsHarmless is true of what a faultless webhook does to a value, only by reading it into Go types. Those cannot tell a null from no value.
func (j Judge) IsHarmless(o Object, lost Gap) bool {
	_, schema := o.FieldOf(lost.Sent)
	return lost.Sent.End().Is(manifest.Null) || isRespelt(lost, schema) || lost.Stored == nil && o.isPlainZero(lost.Sent) ||
		schema == nil && j.isMadeUp(o, lost)
}

// IsPointer says whether the Go field behind a path is a pointer, where that is known.
func (o Object) IsPointer(path manifest.Path) (isPointer, isKnown bool) {
	if own := o.CRD.GoType(o.Version).At(path); own != nil {
		return own.IsPointer, true
	}
	return false, false
}

// isRespelt is true of a quantity, a time or a duration that came back in Go's spelling, as 1h0m0s for 1h.
func isRespelt(lost Gap, schema *manifest.Node) bool {
	if lost.Stored == nil {
		return false
	}
	sent, stored := lost.Sent.End().Value, lost.Stored.Value
	switch {
	case schema.Get("pattern") != nil && (schema.Get(crd.XIntOrString).IsTrue() || schema.Get("anyOf") != nil):
		return gotypes.SameQuantity(sent, stored)
	case schema.Get("format").Text() == "date-time":
		return gotypes.SameTime(sent, stored)
	}
	return lost.Stored.Is(manifest.String) && gotypes.SameDuration(sent, stored)
}

// isPlainZero is true of a value that means the same as none to Go: an empty one, or the 0 or false of a field that is known not to be a pointer.
// Go leaves out no item of a list, and no entry of a map.
func (o Object) isPlainZero(place crd.Place) bool {
	value := place.End()
	path, _ := o.FieldOf(place)
	isPointer, isKnown := o.IsPointer(path)
	switch {
	case !IsZero(value) || isPointer || path.Last().Each:
		return false
	case value.Is(manifest.Number) || value.Is(manifest.Bool):
		// Generations start at 1, and metav1.Condition holds this one in no pointer.
		return isKnown || value.Key == "observedGeneration"
	}
	return !slices.ContainsFunc(value.Children, func(child *manifest.Node) bool { return !o.isPlainZero(append(slices.Clip(place), child)) })
}

// isFilledByGo is true of what Go writes for a field that an object lacks: null, or a struct that is no pointer, with its zeros and their defaults.
func (o Object) isFilledByGo(invented Gap) bool {
	value := invented.Sent.End()
	path, schema := o.FieldOf(invented.Sent)
	isPointer, isKnown := o.IsPointer(path)
	isScalar := !value.Is(manifest.Map) && !value.Is(manifest.List)
	switch {
	case value.Is(manifest.Null):
		return true
	case isPointer, isScalar && !isKnown && value.Key != "observedGeneration":
		return false
	}
	return isZeroOrDefault(value, schema)
}

func isZeroOrDefault(value, schema *manifest.Node) bool {
	if value.Is(manifest.Map) {
		return !slices.ContainsFunc(value.Children, func(child *manifest.Node) bool { return !isZeroOrDefault(child, schema.Get("properties", child.Key)) })
	}
	// The zeros of a quantity and of a duration are text.
	return IsZero(value) || value.Text() == "0" || value.Text() == "0s" || value.Equal(schema.Get("default"))
}

// isMadeUp is true of what the search put in a field that a patch made opaque. The Go type has no place for it.
func (j Judge) isMadeUp(o Object, lost Gap) bool {
	if !o.IsGenerated || j.Unpatched == nil || Named(j.Unpatched(), o.CRD.Name()) == nil {
		return false
	}
	kept, err := Named(j.Unpatched(), o.CRD.Name()).keeps(o.Version, lost.Sent[0])
	return err == nil && lost.Sent.In(kept) == nil
}
