package envtest

import (
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// gap is a value that was sent and did not come back.
type gap struct {
	sent crd.Place
	// stored is what came back in its place, or nil.
	stored *manifest.Node
}

// gapsBetween lists what stored lacks of sent. What the server added does not count.
func gapsBetween(sent, stored *manifest.Node, sameNumber func(a, b *manifest.Node) bool) []gap {
	var gaps []gap
	var compare func(t crd.Place, stored *manifest.Node)
	compare = func(t crd.Place, stored *manifest.Node) {
		sent := t.End()
		switch {
		case !stored.Is(sent.Kind):
		case sent.Is(manifest.Map):
			for _, entry := range sent.Children {
				compare(append(t, entry), stored.Get(entry.Key))
			}
			return
		case sent.Is(manifest.List) && len(sent.Children) <= len(stored.Children):
			for at, item := range sent.Children {
				compare(append(t, item), stored.Children[at])
			}
			return
		case sent.Equal(stored), sent.Is(manifest.Number) && sameNumber(sent, stored):
			return
		}
		gaps = append(gaps, gap{sent: slices.Clone(t), stored: stored})
	}
	compare(crd.Place{sent}, stored)
	return gaps
}

// sameFloat suits a CRD, whose bounds are floats to the API.
func sameFloat(a, b *manifest.Node) bool {
	x, _ := strconv.ParseFloat(a.Value, 64)
	y, _ := strconv.ParseFloat(b.Value, 64)
	return x == y
}

// sameStoredNumber suits a custom resource, which holds a 64-bit integer exactly and any
// other number as a float.
func sameStoredNumber(sent, stored *manifest.Node) bool {
	_, err := strconv.ParseInt(sent.Value, 10, 64)
	return err != nil && sameFloat(sent, stored)
}

// isZero is true of the values that Go's omitempty leaves out, and of maps that hold only those.
func isZero(n *manifest.Node) bool {
	switch n.Kind {
	case manifest.Map:
		return !slices.ContainsFunc(n.Children, func(child *manifest.Node) bool { return !isZero(child) })
	case manifest.List:
		return len(n.Children) == 0
	case manifest.Number:
		return n.Equal(manifest.NewInt(0))
	case manifest.Bool:
		return n.IsFalse()
	case manifest.String:
		return n.Value == ""
	default:
		return true
	}
}

// fate completes a sentence that starts with the gap's place.
func (g gap) fate(missing string) string {
	if g.stored == nil {
		return missing
	}
	return "came back as " + shorten(string(g.stored.JSON())) + ", not " + shorten(string(g.sent.End().JSON()))
}

// shorten cuts the middle out of a long text. Servers quote whole values, and give the cause last.
func shorten(text string) string {
	const head, tail = 120, 360
	runes := []rune(text)
	if len(runes) <= head+tail {
		return text
	}
	return string(runes[:head]) + " … " + string(runes[len(runes)-tail:])
}
