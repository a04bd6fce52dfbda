package gosource

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
)

// validationTag finds the tags of Kubernetes' own generators that constrain a value, also inside others such as +k8s:alpha.
var validationTag = regexp.MustCompile(`(?i)\+(k8s:(?:validation:\w+|(?:exclusive)?(?:max|min)\w*|multipleOf|pattern|format|enum\w*|immutable|monotonic|update|required|forbidden|neq|` +
	`union\w+|zeroOrOneOfMember|dependent\w+|unique|listType|listMapKey))\b`)

// whyTagIsIdle is whyIdle for a +k8s: tag. Those that validate nothing are other tools' business.
func (p *Packages) whyTagIsIdle(m *marker, pinned *pinnedRelease) (name, message, hint string) {
	found := validationTag.FindStringSubmatch(m.text)
	if found == nil {
		return "", "", ""
	}
	name = found[1]
	if m.definition != nil {
		twin := (&channel{}).replacementOf(m, p.marked[m.pkg].on[m.node])
		if twin == nil || len(twin.conditions) > 0 || m.name() == crdmarkers.K8sEnumTag || m.value() == twin.value() {
			return "", "", ""
		}
		return name, fmt.Sprintf("+%s disagrees with the +%s beside it, and controller-gen takes either at random", name, twin.name()), "Give both one value, or remove one."
	}
	if p.isBacked(m, pinned) {
		return "", "", ""
	}
	hint = "Say the same with a +kubebuilder:validation marker beside it."
	if twin := p.kubebuilderTwin(name); twin != "" {
		hint = "Say the same with +" + twin + "."
	}
	if !strings.HasPrefix(m.text, found[0]) {
		return name, "controller-gen ignores +" + name + " inside another tag, so the CRD lacks this constraint", hint
	}
	return name, "controller-gen ignores +" + name + " here, so the CRD lacks this constraint", hint
}

// isBacked reports whether a marker that takes effect sets the same thing beside m, so that m is no loss.
func (p *Packages) isBacked(m *marker, pinned *pinnedRelease) bool {
	name := m.name()
	if found := validationTag.FindStringSubmatch(m.text); found != nil {
		name = found[1]
	}
	// A tag with no keyword of its own is said with a rule.
	takesRule := m.isK8sTag() && m.definition == nil && p.kubebuilderTwin(name) == ""
	return m.node != nil && slices.ContainsFunc(p.marked[m.pkg].on[m.node], func(other *marker) bool {
		isTwin := lastPart(other.name()) == lastPart(name) || takesRule && lastPart(other.name()) == "xvalidation"
		return isTwin && other.name() != m.name() && (pinned == nil || pinned.knows(other))
	})
}

// kubebuilderTwin returns the name of the validation marker that says what a tag does, or "".
func (p *Packages) kubebuilderTwin(tag string) string {
	for _, definition := range p.registry().AllDefinitions() {
		if strings.EqualFold(definition.Name, "kubebuilder:validation:"+lastPart(tag)) {
			return definition.Name
		}
	}
	return ""
}
