package finding

// The warnings of check about a CRD that installs cleanly.
const (
	CELError         = "cel-error"
	CELBypass        = "cel-bypass"
	CELDead          = "cel-dead"
	DeadPath         = "dead-path"
	PrunedMetadata   = "pruned-metadata"
	NameClash        = "name-clash"
	LaxDuration      = "lax-duration"
	UntypedObject    = "untyped-object"
	EmptyStatus      = "empty-status"
	AmbiguousScalar  = "ambiguous-scalar"
	DeadKeyword      = "dead-keyword"
	LooseAnchor      = "loose-anchor"
	StatusUndeclared = "status-undeclared"
	VersionPrunes    = "version-prunes"
	OmittedZero      = "omitted-zero"
)

// NotTried is the one note for each CRD on what check or diff left undecided.
const NotTried = "not-tried"

var checkRules = []Rule{
	{Name: CELError, Doc: "A CEL rule ends in an evaluation error on an object that the rest of the schema allows: it reads an optional field without has(), " +
		"an index past the end, or a string that does not convert, or it divides by zero. The server then refuses the object with the " +
		"error in place of the rule's message. The finding has that object. Its fixes add the missing tests: the safe one refuses the object with the rule's message, and another accepts it."},
	{Name: CELBypass, Doc: "A transition rule, such as self == oldSelf, runs only where the field is there before and after an update. If the field, or a " +
		"parent of it, can be removed, two updates do what one may not. The finding has those steps, and its fix is a rule for the nearest parent that is always there. Items of a list or map stay removable."},
	{Name: CELDead, Doc: "A CEL rule is proved never to fail, or never to pass, on values that meet the schema's keywords; or no valid object can have a field, " +
		"or one of an enum's values. One of the constraints most likely says something other than what was meant."},
	{Name: DeadPath, Doc: "A printer column or a path of the scale subresource names no field of the schema, or one of the wrong type, or cannot be parsed. " +
		"The server installs it: the column stays empty or is left out, and scaling writes a field that is pruned."},
	{Name: DeadKeyword, Doc: "A keyword checks nothing or refuses everything: it is for another type, as maxLength on a list is; it is a format that no server knows, " +
		"and looks like a pattern or a slip for a known one; or it is a pattern that each string matches, or none, as when a marker's quotes are part of it."},
	{Name: LooseAnchor, Doc: "In a pattern such as ^a|b$, each anchor holds for one branch alone, so it takes any string that starts with a or ends in b. The finding has such a string."},
	{Name: StatusUndeclared, Doc: "The status subresource is on, and the schema does not declare status. The server accepts each write to it, and prunes all of it."},
	{Name: VersionPrunes, Doc: "With no conversion webhook, an object keeps its fields from one version to the next, and the storage version's schema prunes them. " +
		"A served version has a field that the storage version lacks, so its values are accepted and lost."},
	{Name: OmittedZero, Doc: "A key of the CRD is empty, zero or false, as in shortNames: [], and the server leaves it out. Argo CD and its kin then show the CRD out of sync for ever. " +
		"preserveUnknownFields: false is left alone, since an upgrade from v1beta1 needs it."},
	{Name: NotTried, Doc: "A note, one for each CRD, on the fields whose rules were not looked at in full: a search ran out of work, no object with the field was found, " +
		"or a rule is too long to reason about. A bug there may have been missed."},
	{Name: PrunedMetadata, Doc: "A nested metadata, such as a pod template's, declares no properties, so the server prunes its labels and annotations without a word. " +
		"controller-gen writes it so unless generateEmbeddedObjectMeta is set."},
	{Name: NameClash, Doc: "A short name equals its CRD's own plural or singular, which a fresh install takes and an update that adds it does not; or two CRDs of one group " +
		"ask for one name, and the later is never established; or a short name is another group's name too, and kubectl reaches only one of them."},
	{Name: LaxDuration, Doc: "A field with format: duration, whose Go type is unknown, stores values that Go's time.ParseDuration refuses, such as 30d or 9999999h. " +
		"One such object fails the decoding of every list, and so stops a controller's whole watch. Fields of status are left alone, and so is a pattern that allows days on purpose."},
	{Name: UntypedObject, Doc: "A field has properties and no type, so it may hold any value. Server-side apply on older releases takes it for an object all the same, " +
		"and fails on any other value with \"expected map\". The finding names the releases."},
	{Name: EmptyStatus, Doc: "Older generators leave a status of empty values in the CRD. The server fills in its own, so Argo CD shows the CRD out of sync, " +
		"and on some releases a server-side apply conflicts with it. build leaves a file that needs nothing byte for byte, so it takes a patch."},
	{Name: AmbiguousScalar, Doc: "A bare scalar that YAML readers differ on: PyYAML refuses = and <<, and retypes 2024-01-01 and 12:30; kubectl reads on, no and y as booleans, " +
		"and 010 as 8. The patch respell: true writes each so that every reader takes it as kubectl does."},
}
