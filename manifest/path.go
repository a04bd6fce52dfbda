package manifest

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Step is one step of a Path: a named field or key, each item or value of a list or map, or one item of a list.
type Step struct {
	Name string
	Each bool
	// IsItem is set on the step to the item at Index.
	IsItem bool
	Index  int
}

// IsName reports whether the step leads to a field or key by its name.
func (s Step) IsName() bool { return !s.Each && !s.IsItem }

// Path names a field of a custom resource, as spec.ports[*].name does, or one value of
// an object, as spec.ports[0].name does. The empty path is the root.
type Path []Step

// PathOf returns the path through the named fields.
func PathOf(names ...string) Path {
	path := make(Path, len(names))
	for at, name := range names {
		path[at].Name = name
	}
	return path
}

// Below returns a longer path, and leaves this one as it is.
func (p Path) Below(steps ...Step) Path { return append(slices.Clip(p), steps...) }

// Field returns the path of a field or key of the object at this path.
func (p Path) Field(name string) Path { return p.Below(Step{Name: name}) }

// Item returns the path of one item of the list at this path.
func (p Path) Item(index int) Path { return p.Below(Step{IsItem: true, Index: index}) }

// Each returns the path of each item or value of the list or map at this path.
func (p Path) Each() Path { return p.Below(Step{Each: true}) }

// Parent returns the path without its last step. The root has none.
func (p Path) Parent() Path { return p[:len(p)-1] }

// Last returns the last step. The root has none.
func (p Path) Last() Step { return p[len(p)-1] }

// Covers reports whether the path leads to the other, or to something that holds it.
func (p Path) Covers(other Path) bool { return len(p) <= len(other) && slices.Equal(p, other[:len(p)]) }

// String spells the path as reports and crdpatch.yaml do: spec.listeners[*].protocol.
func (p Path) String() string {
	if len(p) == 0 {
		return "."
	}
	var text strings.Builder
	for at, step := range p {
		switch {
		case step.Each:
			text.WriteString("[*]")
		case step.IsItem:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case step.Name == "" || strings.ContainsFunc(step.Name, needsBrackets):
			text.WriteString("[" + strconv.Quote(step.Name) + "]")
		case at > 0:
			text.WriteString("." + step.Name)
		default:
			text.WriteString(step.Name)
		}
	}
	return text.String()
}

func needsBrackets(r rune) bool {
	return strings.ContainsRune(`.[]*" `, r) || !unicode.IsPrint(r)
}
