package diff

import (
	"strings"

	"github.com/crdpatch/crdpatch/report"
)

// Rules explains each name that a finding of Compare can carry.
func Rules() []report.Rule {
	var rules []report.Rule
	for _, entry := range [][2]string{
		{"crd-added", "NEW has a CRD that OLD lacks. Compatible."},
		{"crd-removed", "OLD has a CRD that NEW lacks. Breaking."},
		{"crd-moved", "A kind has moved to another group. Breaking: its stored objects stay behind."},
		{"scope", "A CRD has changed between Namespaced and Cluster. Breaking: a cluster refuses the update."},
		{"names", "A name of the resource has changed. Breaking, but for a new short name or category."},
		{"metadata", "A label or annotation of the CRD has changed. Those that record a tool's or a release's version are ignored."},
		{"conversion", "The conversion webhook has changed. Unknown, since its work cannot be seen; breaking where it is removed; compatible with one version."},
		{"version-added", "A CRD has a new API version. Compatible."},
		{"version-removed", "An API version is gone. Breaking if it was served or stored, and else unknown: some cluster may once have stored it."},
		{"served", "A version starts or stops being served. Stopping is breaking."},
		{"storage", "Another version is stored. Compatible, while the old one stays in the CRD."},
		{"deprecated", "A version's deprecation, or its warning, has changed. Clients go on working."},
		{"round-trip", "The storage version now prunes or defaults a field that another served version has. Breaking: with no webhook, its values change."},
		{"served-versions", "Two served versions have come to differ, with no webhook. A warning: an object of one may not fit the other."},
		{"subresources", "The status or scale subresource has changed. Breaking, but for a new scale whose replicas field already kept within its limits."},
		{"columns", "A printer column has changed. Compatible: it changes only what kubectl get shows."},
		{"selectable-fields", "A field has become selectable, or is no longer. The latter is breaking."},
		{ruleMinVersion, "The oldest Kubernetes release that takes the CRD whole has changed. A rise is breaking, with a finding for each field that causes it."},
		{"field-added", "A new optional field. Compatible, unless it has a default that another constraint can see."},
		{ruleFieldRemoved, "A field is no longer declared. Breaking, unless its object is marked to keep unknown fields and no default or list type is lost."},
		{"field-declared", "A value that was kept unchecked now has a schema. Breaking: objects may already use the name for something else."},
		{"required", "A field has become required, or optional. Requiring one is breaking, unless a default fills it in."},
		{"type", "A field has another type. Compatible only if it takes each value that it took, and no CEL rule reads it."},
		{"nullable", "A field starts or stops keeping null. Stopping is breaking; so is starting, beside a default or a constraint that refuses the null."},
		{"default", "A default is new, different or gone. Breaking: objects that leave the field out change their meaning."},
		{rulePruning, "An object starts or stops pruning the keys that it does not declare. Starting is breaking."},
		{"list-type", "A list has another type or other keys. Breaking: server-side apply merges it differently, and items may become duplicates."},
		{"map-type", "An object has changed between granular and atomic. Breaking: server-side apply merges it differently."},
		{"embedded-resource", "An object starts or stops being checked as a resource. Starting is breaking."},
		{strings.Join(keywordNames(), " "), "This constraint has changed. Compatible where each value that OLD accepted is proved to meet it."},
		{"cel", "A CEL rule is new, different or gone. Compatible where it is proved to hold, breaking with a witness, and else unknown."},
		{"cel-message", "A CEL rule has another message, reason or field path. It refuses the same objects."},
		{"description", "A description, title, example or link has changed in more than its wrapping."},
		{"keyword", "A keyword that a CRD's schema cannot have has changed. Unknown."},
	} {
		for name := range strings.FieldsSeq(entry[0]) {
			rules = append(rules, report.Rule{Name: name, Commands: "diff", Doc: entry[1]})
		}
	}
	return rules
}

func keywordNames() []string {
	var names []string
	for _, k := range keywords() {
		names = append(names, k.name)
	}
	return names
}
