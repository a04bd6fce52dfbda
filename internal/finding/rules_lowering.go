package finding

import "github.com/crdpatch/crdpatch/compat"

// loweringRules are about what some release lacks. Package patches finds and lowers each of them.
var loweringRules = []Rule{
	{Name: "api-version", Doc: "A CRD keeps its apiVersion while the whole target serves it, and else becomes the other one. " +
		"v1beta1 refuses a schema, subresources or columns that repeat in each version, so those move to the top."},
	{Name: "bounds", Doc: "Some bounds make a server refuse every value. A format too narrow for the field's bounds or default is widened to int64 or double. " +
		"A fractional bound on an integer is rounded inward. A bound at the edge of int64, which overflows as a float, is removed.",
		Features: []compat.Feature{
			compat.BoundBeyondFormat, compat.DefaultBeyondFormat, compat.FractionalBound, compat.BoundBeyondInt64,
			compat.NumberFormat,
		}},
	{Name: "branch-format", Doc: "Old servers let the last branch of allOf, anyOf or oneOf decide whether every branch checks a format. " +
		"Where only some have one, each format moves into an allOf of its own.",
		Features: []compat.Feature{compat.BranchFormat}},
	{Name: "ca-bundle", Doc: "A placeholder caBundle, such as Cg==, is removed where it keeps the CRD from becoming Established. A CA injector fills in an absent one just as well.",
		Features: []compat.Feature{compat.PlaceholderCA}},
	{Name: "cel", Doc: "Where there is no CEL, a rule becomes OpenAPI keywords: unions, patterns, bounds, enums and the like. It then loses only its message. " +
		"Of any other rule, the keywords keep the strongest part that they can. Nothing checks the rest there, unless a webhook of yours does.",
		Features: []compat.Feature{compat.CEL}},
	{Name: "closed-branch", Doc: "additionalProperties: false is removed from a branch of allOf, anyOf, oneOf or not, where a structural schema may not have it. " +
		"Under oneOf or not, that whole keyword goes.",
		Features: []compat.Feature{compat.ClosedBranch}},
	{Name: "compound-enum", Doc: "Old servers read a whole number inside an enum's list or object as a float, which no object's number equals. " +
		"Such an enum is removed.",
		Features: []compat.Feature{compat.IntegerInEnumValue}},
	{Name: "conversion", Doc: "Where there are no conversion webhooks, spec.conversion is removed if only the storage version is served. " +
		"Otherwise the build stops: the server would relabel objects without converting them.",
		Features: []compat.Feature{compat.ConversionWebhook, compat.Conversion}},
	{Name: "conversion-review-versions", Doc: "v1beta1 is added to conversionReviewVersions where the server sends nothing else. " +
		"Its ConversionReview has the same fields as v1's, and the webhook must answer it.",
		Features: []compat.Feature{compat.ReviewV1Only}},
	{Name: "default", Doc: "v1beta1 has no defaults, and some releases refuse certain values, so those defaults are removed. What relied on one is adjusted, " +
		"so that an object may still omit the field: required, minProperties, and the branches of allOf, anyOf, oneOf and not. " +
		"Your controller must then cope with the absent field.",
		Features: []compat.Feature{compat.Defaulting, compat.BigIntegerDefault}},
	{Name: "deprecation", Doc: "deprecated and deprecationWarning are removed where they are unknown. Clients then get no warning for that version.",
		Features: []compat.Feature{compat.Deprecation}},
	{Name: "embedded-resource", Doc: "x-kubernetes-embedded-resource is removed together with pruning, so apiVersion, kind and metadata are kept. " +
		"apiVersion and kind become required; the server no longer checks their form, or that of metadata.",
		Features: []compat.Feature{compat.EmbeddedResource}},
	{Name: "format", Doc: "A string format is removed where the server reads it more strictly than today's do, and so refuses good values. " +
		"A format that a release does not enforce stays, with a note. Under oneOf or not it would then refuse good values, so a name " +
		"becomes a pattern there, and for any other format that oneOf or not is removed.",
		Features: []compat.Feature{
			compat.HostnameFormat, compat.EmailFormat, compat.UUIDFormat,
			compat.NameFormat, compat.NameFormatInDefault, compat.InvertedNameFormat, compat.CIDRFormat, compat.InvertedCIDRFormat,
		}},
	{Name: "generator-noise", Doc: "Generators leave an empty status and creationTimestamp: null in a CRD. Servers ignore both, but an old kubectl " +
		"refuses a status that lacks a field. They are removed for those releases.",
		Features: []compat.Feature{compat.PartialStatus, compat.GeneratorNoise}},
	{Name: "incomplete-default", Doc: "Newer servers validate a default before they fill in the defaults below it. One that lacks a required field is given that field's default.",
		Features: []compat.Feature{compat.IncompleteDefault}},
	{Name: "int-or-string", Doc: "x-kubernetes-int-or-string becomes anyOf integer or string, under allOf if the field has an anyOf of its own.",
		Features: []compat.Feature{compat.IntOrString, compat.BareIntOrString}},
	{Name: "invalid", Doc: "The API server's own validation refuses the CRD, and the message is the server's. " +
		"Fix it where the CRD comes from, or with a patch: crdpatch does not guess at what was meant."},
	{Name: "items-key", Doc: "Old servers mistake any described object that has a key named items for a schema, and refuse it; pod volumes have such keys. " +
		"There the object goes undescribed, and its parent keeps unknown fields so that it is not pruned.",
		Features: []compat.Feature{compat.ItemsKey, compat.ItemsKeyInList}},
	{Name: "items-key-default", Doc: "A default is removed where the server mistakes an object in it for a schema: one with a key named items, or with type: array.",
		Features: []compat.Feature{compat.SchemaLikeDefault}},
	{Name: "keep-unknown-fields", Doc: "v1 always prunes. When a v1beta1 CRD that did not becomes v1, each of its objects is marked " +
		"x-kubernetes-preserve-unknown-fields, since the mark does not reach into declared fields."},
	{Name: "list-key", Doc: "Each key of a map list must be required or have a default, and no key or item may be nullable. " +
		"Where that does not hold, or a key has lost its default, the list type is removed: requiring the key would refuse valid objects.",
		Features: []compat.Feature{compat.LooseListKey}},
	{Name: "list-type", Doc: "x-kubernetes-list-type and its keys are removed where they are unknown, and a set of objects where only scalars may form one. " +
		"The list is then atomic: server-side apply replaces it whole, and duplicates get in.",
		Features: []compat.Feature{compat.ListType, compat.SetOfObjects, compat.UniqueListItems}},
	{Name: "map-type", Doc: "x-kubernetes-map-type is removed where it is unknown. Server-side apply then merges an atomic object field by field.",
		Features: []compat.Feature{compat.MapType}},
	{Name: "metadata-example", Doc: "example and externalDocs are removed from the root's metadata where the server refuses them.",
		Features: []compat.Feature{compat.MetadataExample}},
	{Name: "min-version", Doc: "Names each field that sets a CRD's minimum version: the release just before it refuses or drops that field."},
	{Name: "null-in-enum", Doc: "null is taken out of an enum where it is refused. No server ever matches that entry, so nothing is lost.",
		Features: []compat.Feature{compat.NullInEnum}},
	{Name: "nullable", Doc: "Where nullable is unknown, the field's type moves into allOf, which servers do not apply to null.",
		Features: []compat.Feature{compat.Nullable}},
	{Name: "object-api-version", Doc: "An object beside the CRDs has a built-in apiVersion that part of the target does not serve by default. It passes through unchanged."},
	{Name: "one-letter-kind", Doc: "Some servers crash as they describe a kind of one letter, and again at each start. No lowering can rename a kind, so the build stops.",
		Features: []compat.Feature{compat.OneLetterKind}},
	{Name: "pattern", Doc: "A pattern is compiled by the Go release that built the server. Newer spellings are replaced by old ones " +
		`that mean the same: (?<name> by (?P<name>, and \p{Letter} by \p{L}.`,
		Features: []compat.Feature{compat.ShortNamedGroup, compat.UnicodeClassAlias}},
	{Name: "per-version-columns", Doc: "Where all versions must have the same printer columns, they get those of the storage version, or else of the first served one.",
		Features: []compat.Feature{compat.PerVersionColumns}},
	{Name: "per-version-schema", Doc: "Where a CRD has one schema for all versions, it gets the constraints that the served versions share, and each field that only some declare. " +
		"To keep one version's schema whole instead, name it in a useSchema patch.",
		Features: []compat.Feature{compat.PerVersionSchema}},
	{Name: "per-version-subresources", Doc: "Where all versions must have the same subresources, those of the served versions move to the top. " +
		"If they differ, the build stops: a status subresource decides which writes are kept.",
		Features: []compat.Feature{compat.PerVersionSubresources}},
	{Name: "preserve-unknown-fields", Doc: "x-kubernetes-preserve-unknown-fields is removed together with pruning. All fields are then kept without it.",
		Features: []compat.Feature{compat.PreserveUnknown, compat.PreserveOnList}},
	{Name: "pruning", Doc: "Where there is no pruning, unknown fields are stored instead of dropped, and null is refused where it would have been dropped.",
		Features: []compat.Feature{compat.Pruning}},
	{Name: "pruning-starts", Doc: "A v1 variant that ships beside a v1beta1 one states preserveUnknownFields: false, or applying it over that one fails. " +
		"From then on the server drops unknown fields, from stored objects too."},
	{Name: "root-keywords", Doc: "Beside a status subresource, the oldest servers allow only properties, required and description at the schema's root. " +
		"The others are removed. Losing type: object costs nothing, as a custom resource is always an object.",
		Features: []compat.Feature{compat.RootKeywords}},
	{Name: "scale-default", Doc: "The first releases with defaults fill a number in as a float, which the scale subresource refuses as a count of replicas. " +
		"The replicas field loses its default there, and so its place in any default above it. Your controller must then cope with the absent field.",
		Features: []compat.Feature{compat.ScaleDefault}},
	{Name: "scale-selector", Doc: "A scale subresource's labelSelectorPath is removed where it must lie under .status and does not. Autoscalers then find no selector.",
		Features: []compat.Feature{compat.ScaleSelectorInSpec}},
	{Name: "scope", Doc: "A v1beta1 CRD without a scope is Namespaced to the server, but kubectl wants the field. It is stated.",
		Features: []compat.Feature{compat.ImpliedScope}},
	{Name: "selectable-fields", Doc: "selectableFields is removed where it is unknown. A field selector on those fields then fails.",
		Features: []compat.Feature{compat.SelectableFields}},
	{Name: "size", Doc: "A client-side kubectl apply copies the CRD into an annotation, which holds 256 KiB, and etcd takes 1.5 MiB by default. " +
		"Use kubectl apply --server-side, or cut the CRD with size.shrink or an opaque patch."},
	{Name: "structural", Doc: "v1, pruning and the x-kubernetes keywords (all but map-type) demand a structural schema: each field typed, and nothing declared only in a branch. " +
		"A v1beta1 schema that becomes v1 is made structural, and loses only what a branch may not say. " +
		"One that stays v1beta1 and is not structural gives up those features instead.",
		Features: []compat.Feature{compat.StructuralCheck}},
	{Name: "typeless-format", Doc: "On old servers a format without a type refuses all but strings and lists. " +
		"It moves into the branch for strings where there is one, and is otherwise removed.",
		Features: []compat.Feature{compat.TypelessFormat}},
	{Name: "unserved-schema", Doc: "Where a CRD has one schema for all versions, that of a version which is not served has no say, and is removed.",
		Features: []compat.Feature{compat.PerVersionSchema}},
	{Name: "whole-numbers", Doc: "Servers cut multipleOf and bounds to integers before they compare them with a whole number, so multipleOf: 0.01 " +
		"or maximum: 1e30 refuses 3. The newest release does so too, so they stay, with a warning. Use a CEL rule instead.",
		Features: []compat.Feature{compat.FractionalMultiple, compat.HugeNumberBound}},
}
