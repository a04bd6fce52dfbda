package finding

import "slices"

// diffRules are named after what changed.
var diffRules = slices.Concat([]Rule{
	{Name: NotTried, Doc: "A note, one for each CRD, on the changes that were not proved harmless and for which the search found no witness."},
	{Name: "crd-added", Doc: "NEW has a CRD that OLD lacks. Compatible."},
	{Name: "crd-removed", Doc: "OLD has a CRD that NEW lacks. Breaking."},
	{Name: "crd-moved", Doc: "A kind has moved to another group. Breaking: its stored objects stay behind."},
	{Name: "scope", Doc: "A CRD has changed between Namespaced and Cluster. Breaking: a cluster refuses the update."},
	{Name: "names", Doc: "A name of the resource has changed. Breaking, but for a new short name or category."},
	{Name: "metadata", Doc: "A label or annotation of the CRD has changed. Those that record a tool's or a release's version are ignored."},
	{Name: "conversion", Doc: "The conversion webhook has changed. Unknown, since its work cannot be seen; breaking where it is removed; compatible with one version."},
	{Name: "version-added", Doc: "A CRD has a new API version. Compatible."},
	{Name: "version-removed", Doc: "An API version is gone. Breaking if it was served or stored, and else unknown: some cluster may once have stored it."},
	{Name: "served", Doc: "A version starts or stops being served. Stopping is breaking."},
	{Name: "storage", Doc: "Another version is stored. Compatible, while the old one stays in the CRD."},
	{Name: "deprecated", Doc: "A version's deprecation, or its warning, has changed. Clients go on working."},
	{Name: "round-trip", Doc: "The storage version now prunes or defaults a field that another served version has. Breaking: with no webhook, its values change."},
	{Name: "served-versions", Doc: "Two served versions have come to differ, with no webhook. A warning: an object of one may not fit the other."},
	{Name: "subresources", Doc: "The status or scale subresource has changed. Breaking, but for a new scale whose replicas field already kept within its limits."},
	{Name: "columns", Doc: "A printer column has changed. Compatible: it changes only what kubectl get shows."},
	{Name: "selectable-fields", Doc: "A field has become selectable, or is no longer. The latter is breaking."},
	{Name: "min-version", Doc: "The oldest Kubernetes release that takes the CRD whole has changed. A rise is breaking, with a finding for each field that causes it."},
	{Name: "field-added", Doc: "A new optional field. Compatible, unless it has a default that another constraint can see."},
	{Name: "field-removed", Doc: "A field is no longer declared. Breaking, unless its object is marked to keep unknown fields and no default or list type is lost."},
	{Name: "field-declared", Doc: "A value that was kept unchecked now has a schema. Breaking: objects may already use the name for something else."},
	{Name: "required", Doc: "A field has become required, or optional. Requiring one is breaking, unless a default fills it in."},
	{Name: "type", Doc: "A field has another type. Compatible only if it takes each value that it took, and no CEL rule reads it."},
	{Name: "nullable", Doc: "A field starts or stops keeping null. Stopping is breaking; so is starting, beside a default or a constraint that refuses the null."},
	{Name: "default", Doc: "A default is new, different or gone. Breaking: objects that leave the field out change their meaning."},
	{Name: "pruning", Doc: "An object starts or stops pruning the keys that it does not declare. Starting is breaking."},
	{Name: "list-type", Doc: "A list has another type or other keys. Breaking: server-side apply merges it differently, and items may become duplicates."},
	{Name: "map-type", Doc: "An object has changed between granular and atomic. Breaking: server-side apply merges it differently."},
	{Name: "embedded-resource", Doc: "An object starts or stops being checked as a resource. Starting is breaking."},
}, alike("This constraint has changed. Compatible where each value that OLD accepted is proved to meet it.",
	"enum", "minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
	"uniqueItems", "pattern", "format", "allOf", "anyOf", "oneOf", "not",
), []Rule{
	{Name: "cel", Doc: "A CEL rule is new, different or gone. Compatible where it is proved to hold, breaking with a witness, and else unknown."},
	{Name: "cel-message", Doc: "A CEL rule has another message, reason or field path. It refuses the same objects."},
	{Name: "description", Doc: "A description, title, example or link has changed in more than its wrapping."},
	{Name: "keyword", Doc: "A keyword that a CRD's schema cannot have has changed. Unknown."},
})

// alike returns rules that share their explanation.
func alike(doc string, names ...string) (rules []Rule) {
	for _, name := range names {
		rules = append(rules, Rule{Name: name, Doc: doc})
	}
	return rules
}
