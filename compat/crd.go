package compat

// The features of a CRD outside its schemas.
const (
	Pruning                Feature = "pruning"
	PerVersionSchema       Feature = "per-version-schema"
	PerVersionSubresources Feature = "per-version-subresources"
	PerVersionColumns      Feature = "per-version-columns"
	Conversion             Feature = "conversion"
	ConversionWebhook      Feature = "conversion-webhook"
	ReviewV1Only           Feature = "review-v1-only"
	PlaceholderCA          Feature = "placeholder-ca-bundle"
	ScaleSelectorInSpec    Feature = "scale-selector-in-spec"
	Deprecation            Feature = "deprecation"
	SelectableFields       Feature = "selectable-fields"
	ImpliedScope           Feature = "implied-scope"
	PartialStatus          Feature = "partial-status"
	OneLetterKind          Feature = "one-letter-kind"
	GeneratorNoise         Feature = "generator-noise"
)

var crdRows = []row{
	{feature: Pruning, title: "spec.preserveUnknownFields", gaps: []gap{before(15, Dropped)}},
	{feature: PerVersionSchema, title: "a schema per version", gaps: []gap{before(15, Dropped)}},
	{feature: PerVersionSubresources, title: "subresources per version", gaps: []gap{before(15, Dropped)}},
	{feature: PerVersionColumns, title: "printer columns per version", gaps: []gap{before(15, Dropped)}},
	{feature: Conversion, title: "spec.conversion", gaps: []gap{before(13, Dropped)}},
	{feature: ConversionWebhook, title: "a conversion webhook", gaps: []gap{before(13, Dropped), before(15, Rejected)}},
	{feature: ReviewV1Only, title: "conversionReviewVersions without v1beta1", gaps: []gap{between(14, 16, Rejected)}},
	{feature: PlaceholderCA, title: "a caBundle that holds no certificate", gaps: []gap{since(31, Rejected)}},
	{feature: ScaleSelectorInSpec, title: "a scale labelSelectorPath under .spec", gaps: []gap{before(15, Rejected)}},
	{feature: Deprecation, title: "deprecated and deprecationWarning", gaps: []gap{before(19, Dropped)}},
	{feature: SelectableFields, title: "selectableFields", gaps: []gap{before(31, Dropped)}, gatedSince: 30},
	{feature: OneLetterKind, title: "a kind of one letter", gaps: []gap{between(15, 18, Rejected)}},
	{feature: ImpliedScope, title: "a CRD that states no scope", gaps: []gap{since(Oldest, KubectlRefuses).only(V1beta1)}},
	{feature: PartialStatus, title: "a partial status in the CRD's file", gaps: []gap{before(18, KubectlRefuses)}},
	{feature: GeneratorNoise, title: "status and creationTimestamp in the CRD's file", gaps: []gap{before(16, Ignored)}},
}
