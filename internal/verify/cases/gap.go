package cases

import (
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Gap is a value that was sent and did not come back.
type Gap struct {
	Sent crd.Place
	// Stored is what came back in its place, or nil.
	Stored *manifest.Node
	// IsDeclared is set by Object.Lost where the original CRD keeps the value.
	IsDeclared bool
	// IsInvented turns the gap around: Sent is a value that came back, and was never sent.
	IsInvented bool
}

// Gaps lists what stored lacks of sent. What the server added does not count.
func Gaps(sent, stored *manifest.Node, sameNumber func(a, b *manifest.Node) bool) (gaps []Gap) {
	var compare func(place crd.Place, stored *manifest.Node)
	compare = func(place crd.Place, stored *manifest.Node) {
		sent := place.End()
		switch {
		case !stored.Is(sent.Kind):
		case sent.Is(manifest.Map):
			for _, entry := range sent.Children {
				compare(append(place, entry), stored.Get(entry.Key))
			}
			return
		case sent.Is(manifest.List) && len(sent.Children) <= len(stored.Children):
			for at, item := range sent.Children {
				compare(append(place, item), stored.Children[at])
			}
			return
		case sent.Equal(stored), sent.Is(manifest.Number) && sameNumber(sent, stored):
			return
		}
		gaps = append(gaps, Gap{Sent: slices.Clone(place), Stored: stored})
	}
	compare(crd.Place{sent}, stored)
	return gaps
}

// SameFloat suits a CRD, whose bounds are floats to the API.
func SameFloat(a, b *manifest.Node) bool {
	x, _ := strconv.ParseFloat(a.Value, 64)
	y, _ := strconv.ParseFloat(b.Value, 64)
	return x == y
}

// SameStoredNumber suits a custom resource, which holds a 64-bit integer exactly and any other number as a float.
func SameStoredNumber(sent, stored *manifest.Node) bool {
	_, err := strconv.ParseInt(sent.Value, 10, 64)
	return err != nil && SameFloat(sent, stored)
}

// Lost lists the data that stored lacks of sent. A null in a field that is not nullable, and an
// empty value in metadata, are no data: the original does not keep those either.
func (o Object) Lost(sent, stored *manifest.Node) (lost []Gap, err error) {
	gaps := Gaps(sent, stored, SameStoredNumber)
	if len(gaps) == 0 {
		return nil, nil
	}
	kept, err := o.CRD.Original.keeps(o.Version, sent)
	for _, gap := range gaps {
		value := gap.Sent.End()
		gap.IsDeclared = gap.Sent.In(kept).Is(value.Kind)
		inMetadata := slices.ContainsFunc(gap.Sent, func(n *manifest.Node) bool { return n.Key == "metadata" })
		if isVoid := value.Is(manifest.Null) || inMetadata && IsZero(value); gap.IsDeclared || !isVoid {
			lost = append(lost, gap)
		}
	}
	return lost, err
}

// IsZero is true of the values that Go's omitempty leaves out, and of maps that hold only those.
func IsZero(n *manifest.Node) bool {
	if n.Is(manifest.Map) {
		return !slices.ContainsFunc(n.Children, func(child *manifest.Node) bool { return !IsZero(child) })
	}
	return n.Is(manifest.Null) || n.IsFalse() || n.Equal(manifest.NewInt(0)) || n.Equal(manifest.NewString("")) || n.Equal(manifest.NewList())
}

// Fate completes a sentence that starts with the gap's place.
func (g Gap) Fate(missing string) string {
	if g.Stored == nil {
		return missing
	}
	return "came back as " + Shorten(string(g.Stored.JSON())) + ", not " + Shorten(string(g.Sent.End().JSON()))
}

// Shorten cuts the middle out of a long text. Servers quote whole values, and give the cause last.
func Shorten(text string) string {
	const head, tail = 120, 360
	runes := []rune(text)
	if len(runes) <= head+tail {
		return text
	}
	return string(runes[:head]) + " … " + string(runes[len(runes)-tail:])
}
