package compat

// The features of a schema.
const (
	StructuralCheck     Feature = "structural-check"
	RootKeywords        Feature = "root-keywords"
	MetadataExample     Feature = "metadata-example"
	Nullable            Feature = "nullable"
	NullInEnum          Feature = "null-in-enum"
	IntegerInEnumValue  Feature = "integer-in-enum-value"
	IntOrString         Feature = "int-or-string"
	BareIntOrString     Feature = "bare-int-or-string"
	PreserveUnknown     Feature = "preserve-unknown-fields"
	PreserveOnList      Feature = "preserve-unknown-on-list"
	EmbeddedResource    Feature = "embedded-resource"
	ListType            Feature = "list-type"
	UniqueListItems     Feature = "unique-list-items"
	LooseListKey        Feature = "loose-list-key"
	SetOfObjects        Feature = "set-of-objects"
	MapType             Feature = "map-type"
	Defaulting          Feature = "default"
	EmptyStringDefault  Feature = "empty-string-default"
	BigIntegerDefault   Feature = "big-integer-default"
	SchemaLikeDefault   Feature = "schema-like-default"
	IncompleteDefault   Feature = "incomplete-default"
	DefaultBeyondFormat Feature = "default-beyond-format"
	ItemsKey            Feature = "items-key"
	ItemsKeyInList      Feature = "items-key-in-list"
	TypelessFormat      Feature = "typeless-format"
	BranchFormat        Feature = "branch-format"
	ClosedBranch        Feature = "closed-branch"
	HostnameFormat      Feature = "format-hostname"
	EmailFormat         Feature = "format-email"
	UUIDFormat          Feature = "format-uuid"
	CIDRFormat          Feature = "format-cidr"
	InvertedCIDRFormat  Feature = "format-cidr-inverted"
	InvertedNameFormat  Feature = "format-k8s-name-inverted"
	ScaleDefault        Feature = "scale-default"
	NameFormat          Feature = "format-k8s-name"
	NameFormatInDefault Feature = "format-k8s-name-in-default"
	NumberFormat        Feature = "format-number"
	BoundBeyondFormat   Feature = "bound-beyond-format"
	FractionalBound     Feature = "fractional-bound"
	BoundBeyondInt64    Feature = "bound-beyond-int64"
	FractionalMultiple  Feature = "fractional-multiple"
	HugeNumberBound     Feature = "huge-number-bound"
	ShortNamedGroup     Feature = "pattern-named-group"
	UnicodeClassAlias   Feature = "pattern-class-alias"
)

var schemaRows = []row{
	{feature: StructuralCheck, title: "the demand for a structural schema", gaps: []gap{before(15, Ignored)}},
	{
		feature: RootKeywords, title: "a root type, or any root keyword but properties, required and description, beside a status subresource",
		gaps: []gap{before(12, Rejected)},
	},
	{feature: MetadataExample, title: "example or externalDocs on the root's metadata", gaps: []gap{since(36, Rejected)}},
	{feature: Nullable, title: "nullable", gaps: []gap{before(14, Dropped)}},
	{
		feature: NullInEnum, title: "null in an enum", gaps: []gap{before(22, Rejected), before(25, KubectlRefuses)},
		earlyPatches: []EarlyPatch{{Minor: 22, Fixed: 3, How: nullInEnum, sign: signOfEnum}},
	},
	{feature: IntegerInEnumValue, title: "an enum of lists or objects that hold a whole number", gaps: []gap{before(18, Misjudged)}},
	{feature: IntOrString, title: "x-kubernetes-int-or-string", gaps: []gap{before(15, Dropped)}},
	{
		feature: BareIntOrString, title: "x-kubernetes-int-or-string without anyOf",
		earlyPatches: []EarlyPatch{
			{Minor: 15, Fixed: 5, How: "an int-or-string without anyOf can make the server panic as it builds its OpenAPI models", sign: signOfCrash},
			{Minor: 16, Fixed: 2, How: "an int-or-string without anyOf can make the server panic as it builds its OpenAPI models", sign: signOfCrash},
		},
	},
	{feature: PreserveUnknown, title: "x-kubernetes-preserve-unknown-fields", gaps: []gap{before(15, Dropped)}},
	{
		feature: PreserveOnList, title: "x-kubernetes-preserve-unknown-fields on a list",
		earlyPatches: []EarlyPatch{{Minor: 23, Fixed: 3, How: "the items of a list that keeps unknown fields are pruned", sign: signOfPruned}},
	},
	{feature: EmbeddedResource, title: "x-kubernetes-embedded-resource", gaps: []gap{before(15, Dropped)}},
	{feature: ListType, title: "x-kubernetes-list-type", gaps: []gap{before(16, Dropped)}},
	{feature: UniqueListItems, title: "unique items in a set or map list", gaps: []gap{between(16, 17, Ignored)}},
	{feature: LooseListKey, title: "a list key that is optional or nullable, or a nullable item of a set or map list", gaps: []gap{since(18, Rejected)}},
	{feature: SetOfObjects, title: "a set of objects", gaps: []gap{between(16, 16, Rejected)}},
	{feature: MapType, title: "x-kubernetes-map-type", gaps: []gap{before(17, Dropped)}},
	{feature: Defaulting, title: "defaults in a v1beta1 CRD", gaps: []gap{since(Oldest, Rejected).only(V1beta1)}},
	{feature: EmptyStringDefault, title: "an empty string in a default"},
	{feature: ScaleDefault, title: "a default for the replicas of a scale subresource", gaps: []gap{before(18, Misjudged).only(V1)}},
	{feature: BigIntegerDefault, title: "an integer beyond 2^53 in a default", gaps: []gap{before(18, Rejected).only(V1)}},
	{feature: SchemaLikeDefault, title: "a default with a key named items, or with type: array", gaps: []gap{before(17, Rejected).only(V1)}},
	{feature: IncompleteDefault, title: "a default that leaves a required field to that field's own default", gaps: []gap{since(20, Rejected).only(V1)}},
	{feature: DefaultBeyondFormat, title: "a default outside its int32 or float format", gaps: []gap{since(36, Rejected)}},
	{feature: ItemsKey, title: "an object with a key named items", gaps: []gap{before(16, Misjudged)}},
	{feature: ItemsKeyInList, title: "an object with a key named items, inside a list", gaps: []gap{before(17, Misjudged)}},
	{feature: TypelessFormat, title: "a format without a type", gaps: []gap{before(17, Misjudged)}},
	{feature: BranchFormat, title: "a format in only some branches of allOf, anyOf or oneOf", gaps: []gap{before(16, Misjudged)}},
	{
		feature: ClosedBranch, title: "additionalProperties: false in a branch of a structural schema",
		gaps: []gap{between(15, 30, Rejected)},
	},
	{feature: HostnameFormat, title: "format: hostname", gaps: []gap{before(16, Misjudged)}},
	{feature: EmailFormat, title: "format: email", gaps: []gap{before(16, Misjudged)}},
	{feature: UUIDFormat, title: "format: uuid", gaps: []gap{before(13, Misjudged)}},
	{feature: NameFormat, title: "format: k8s-short-name and k8s-long-name", gaps: []gap{before(35, Ignored)}},
	{feature: InvertedNameFormat, title: "format: k8s-short-name and k8s-long-name, under oneOf or not", gaps: []gap{before(35, Misjudged)}},
	{feature: CIDRFormat, title: "format: cidr", gaps: []gap{before(16, Ignored)}},
	{feature: InvertedCIDRFormat, title: "format: cidr, under oneOf or not", gaps: []gap{before(16, Misjudged)}},
	{feature: NameFormatInDefault, title: "format: k8s-short-name and k8s-long-name, on a default", gaps: []gap{before(34, Ignored)}},
	{feature: NumberFormat, title: "the range of format: int32 and float", gaps: []gap{before(36, Ignored)}},
	{feature: BoundBeyondFormat, title: "a bound outside its int32 or float format", gaps: []gap{since(36, Misjudged)}},
	{feature: FractionalBound, title: "a fractional bound on an integer", gaps: []gap{since(36, Misjudged)}},
	{feature: BoundBeyondInt64, title: "an integer bound that rounds to 2^63 or beyond", gaps: []gap{since(Oldest, Misjudged)}},
	{feature: FractionalMultiple, title: "a fractional multipleOf", gaps: []gap{since(13, Misjudged)}},
	{feature: HugeNumberBound, title: "a bound of 2^63 or beyond on a number", gaps: []gap{since(Oldest, Misjudged)}},
	// Only the structural check compiles patterns at install time; without it, each object is refused.
	{feature: ShortNamedGroup, title: "(?<name> in a pattern", gaps: []gap{before(30, Rejected).only(V1), before(30, Misjudged)}},
	{feature: UnicodeClassAlias, title: `a class alias such as \p{Letter} in a pattern`, gaps: []gap{before(34, Rejected).only(V1), before(34, Misjudged), before(35, Varies)}},
}
