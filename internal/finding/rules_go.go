package finding

// The rules about Go source.
const (
	MarkerUnknown = "marker-unknown"
	GateUnused    = "gate-unused"
	GatedField    = "gated-field"
	BuildTag      = "build-tag"
)

var goRules = []Rule{
	{Name: MarkerUnknown, Doc: "controller-gen ignores this marker without a word: it is misspelt, or stands where it has no effect. Other tools' markers are left alone."},
	{Name: GateUnused, Doc: "A marker names a gate that no output turns on, or an output names one that no marker has."},
	{Name: GatedField, Doc: "A CEL rule, column, scale path or list key names a field that is gated off. Give its marker the same gate, with +crdpatch:if:NAME:MARKER."},
	{Name: BuildTag, Doc: "A file with a kind in it is left out by its build constraint. Name its tag under controllerGen.buildTags."},
}
