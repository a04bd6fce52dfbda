package finding

// The rules about Go source.
const (
	MarkerUnknown = "marker-unknown"
	GateUnused    = "gate-unused"
	GatedField    = "gated-field"
	BuildTag      = "build-tag"
)

// The rules about Go types that disagree with their CRDs.
const (
	GoUndecodable = "go-undecodable"
	GoRewrite     = "go-rewrite"
	GoUnstorable  = "go-unstorable"
	GoNotJudged   = "go-not-judged"
)

var goTypeRules = []Rule{
	{Name: GoUndecodable, Allowable: true, Doc: "The server stores an object that the Go type cannot decode: an integer past its range, a duration, time or quantity that Go refuses, " +
		"or a value under a schema that is looser than the type. One such object stops a controller's whole watch. The patch `decodable: .` makes the server refuse them."},
	{Name: GoRewrite, Allowable: true, Doc: "A Go client that reads a stored object and writes it back changes its meaning, or is refused. " +
		"omitempty drops a false that is then defaulted to true, a struct is sent as {}, a nil list as null, or a value is respelt under an immutability rule."},
	{Name: GoUnstorable, Allowable: true, Doc: "The server refuses a value that the Go type declares: a constant that its enum lacks, or the upper half of an unsigned integer's range."},
	{Name: GoNotJudged, Doc: "A note on what was not compared with its Go type: types with marshalling of their own, which `verify --go-client` runs, and versions that the Go packages lack."},
}

var goRules = []Rule{
	{Name: MarkerUnknown, Doc: "controller-gen ignores this marker without a word: it is misspelt, or stands where it has no effect. Other tools' markers are left alone."},
	{Name: GateUnused, Doc: "A marker names a gate that no output turns on, or an output names one that no marker has."},
	{Name: GatedField, Doc: "A CEL rule, column, scale path or list key names a field that is gated off. Give its marker the same gate, with +crdpatch:if:NAME:MARKER."},
	{Name: BuildTag, Doc: "A file with a kind in it is left out by its build constraint. Name its tag under controllerGen.buildTags."},
}
