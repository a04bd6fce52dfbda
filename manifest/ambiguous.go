package manifest

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

var (
	yaml11Time    = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?)$`)
	yaml11Base60  = regexp.MustCompile(`^[-+]?([1-9][\d_]*(:[0-5]?\d)+|\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$`)
	sharedNumbers = regexp.MustCompile(`^([-+]?(0|[1-9]\d*)|[-+]?\d+\.\d*([eE][-+]\d+)?|\.\d+|0x[\da-fA-F]+|0[0-7])$`)
)

// Ambiguity returns a node's value or key as its file spells it, where YAML readers differ on that, and how they differ.
// Both are "" for any other node.
func (n *Node) Ambiguity() (literal, difference string) {
	if n.origin == nil || n.isRespelt {
		return "", ""
	}
	o := n.origin
	if o.style == plainStyle && n.Kind != Null && n.Kind < Map && o.holds(n) && differenceOn(n.Literal()) != "" {
		return n.Literal(), differenceOn(n.Literal())
	}
	hasBareKey := n.Key != "" && (o.place == blockEntry || o.place == flowEntry) && !strings.ContainsAny(o.between(o.start, o.start+1), `"'`)
	if hasBareKey && n.Key != "<<" && differenceOn(n.KeyLiteral()) != "" {
		return n.KeyLiteral(), differenceOn(n.KeyLiteral())
	}
	return "", ""
}

func differenceOn(plain string) string {
	switch kind, value := resolve(plain); {
	case kind == Bool && !strings.EqualFold(plain, value):
		return "kubectl reads it as " + value + ", and a YAML 1.2 reader as text"
	case kind == Number && !sharedNumbers.MatchString(plain):
		return "kubectl reads it as the number " + value + ", and some other readers as text or another number"
	case kind != String:
	case plain == "=", plain == "<<":
		return "kubectl reads it as text, and PyYAML refuses the whole file"
	case plain[0] > '9':
	case yaml11Time.MatchString(plain):
		return "kubectl reads it as text, and PyYAML as a date"
	case yaml11Base60.MatchString(plain):
		return "kubectl reads it as text, and PyYAML as a number in base 60"
	}
	return ""
}

// Respell has the node written anew, in the spelling that every reader takes as kubectl took the old one.
func (n *Node) Respell() { n.isRespelt = true }

// spellsKeyOf reports whether the key's text may be copied for the node.
func (o *origin) spellsKeyOf(n *Node) bool {
	return o.key == n.Key && (!n.isRespelt || differenceOn(n.KeyLiteral()) == "")
}

// All yields the node and each one below it, outer ones first.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.each(yield) }
}

func (n *Node) each(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.each(yield) })
}
