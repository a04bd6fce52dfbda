package finding

// The rules of verify.
const (
	CRDRefused       = "crd-refused"
	NotEstablished   = "not-established"
	FieldDropped     = "field-dropped"
	KubectlRefused   = "kubectl-refused"
	SecondApply      = "second-apply"
	ServerWarning    = "server-warning"
	ConversionOff    = "conversion-off"
	ValidRefused     = "valid-refused"
	FieldPruned      = "field-pruned"
	InvalidAccepted  = "invalid-accepted"
	SampleSkipped    = "sample-skipped"
	UpgradeRefused   = "upgrade-refused"
	UpgradePruned    = "upgrade-pruned"
	UpgradeObject    = "upgrade-object-refused"
	UpgradeNotTried  = "upgrade-not-tried"
	VariantNotTried  = "variant-not-tried"
	UpgradeVersion   = "upgrade-version-dropped"
	ApplyRefused     = "apply-refused"
	ConversionLost   = "conversion-lost"
	ConversionFailed = "conversion-failed"
	TestFailed       = "test-failed"
	TestExcused      = "test-excused"
	SuiteKey         = "suite-key"
	SuiteSkipped     = "suite-skipped"
	SuiteKept        = "suite-kept"
	TestIneffective  = "test-ineffective"
	NotGenerated     = "not-generated"
	Coverage         = "coverage"
	ServerBuild      = "server-build"
)

var verifyRules = []Rule{
	{Name: CRDRefused, Doc: "The server refused the CRD, or does not serve its apiVersion."},
	{Name: NotEstablished, Doc: "The CRD was created, and never became Established. Most often another CRD has one of its names."},
	{Name: FieldDropped, Doc: "Part of the CRD was missing when it was read back. A zero value that the API omits does not count."},
	{Name: KubectlRefused, Doc: "That release's kubectl refused the file, with validation on."},
	{Name: SecondApply, Doc: "Applying the CRD over itself was refused, or changed its spec."},
	{Name: ServerWarning, Doc: "The server sent a warning about a CRD or a valid sample."},
	{Name: ConversionOff, Doc: "The CRD's conversion webhook was not run: --webhook-command does that. It was installed as built, and samples were tried with conversion off."},
	{Name: ValidRefused, Doc: "A valid sample was refused."},
	{Name: FieldPruned, Doc: "A valid sample came back with a field missing or changed."},
	{Name: InvalidAccepted, Doc: "An invalid sample was not refused for its content, or not with its _err. That is only a warning when a loss that the build reported accounts for it."},
	{Name: SampleSkipped, Doc: "A sample proves nothing about the CRD. Its kind is misspelt, its version is not served, or only its metadata was refused."},
	{Name: UpgradeRefused, Doc: "The server refused the CRD as an update of an earlier one. A stored version may be gone."},
	{Name: UpgradePruned, Allowable: true, Doc: "An object that was stored under an earlier CRD lost a field."},
	{Name: UpgradeObject, Allowable: true, Doc: "An object from before an upgrade cannot be read, updated or edited, or has a value of the wrong type. It is a warning where only a fresh create, or an update that the earlier CRD took, is refused."},
	{Name: UpgradeNotTried, Doc: "An earlier CRD did not install on the server, has no successor, held no object or none with a field that changed, or needs a conversion webhook that did not run."},
	{Name: VariantNotTried, Doc: "No server tried a variant, or a CRD that the embedded server is too old for. As a note: the newest release could not be downloaded, so the embedded server ran."},
	{Name: UpgradeVersion, Allowable: true, Doc: "The CRD no longer lists a version that the earlier one does. A cluster that once stored it refuses the update. Repeat --upgrade-from to try that."},
	{Name: ApplyRefused, Allowable: true, Doc: "Server-side apply, which Flux, Argo CD and Helm 4 use, refused a CRD or a valid sample that a plain create takes."},
	{Name: ConversionLost, Allowable: true, Doc: "An object lost, changed or gained a field on its way through the conversion webhook and back."},
	{Name: ConversionFailed, Doc: "The conversion webhook gave an error, or no answer, for a valid object."},
	{Name: TestFailed, Doc: "A case of a suite, or a generated one, did not get what it expects."},
	{Name: TestExcused, Doc: "A case did not get what it expects, as the original CRD would give it, because of a reported loss or of what the release lacks."},
	{Name: SuiteKey, Doc: "A suite has a key that the format does not, or has one twice."},
	{Name: SuiteSkipped, Doc: "A file among the suites was passed over: it is no suite and no Kubernetes object, or its featureGates rule out each output."},
	{Name: SuiteKept, Doc: "--write-tests left a file as it is, because someone edited it or its cases have just failed. Delete the file to have it written anew."},
	{Name: TestIneffective, Doc: "A case tests less than it seems to: the server prunes one of its fields, or it ends before one of its expectations."},
	{Name: NotGenerated, Allowable: true, Doc: "A field is in no generated object, or a constraint has no case: the search found none or ran out, or the conversion webhook cannot decode the field. A valid sample that has the field gives the search a start."},
	{Name: VersionPrunes, Allowable: true, Doc: "An object of a served version lost a field on its way into the storage version, and no webhook converts."},
	{Name: Coverage, Doc: "Fewer CEL rules were both met and broken than --min-coverage asks."},
	{Name: ServerBuild, Doc: "The server's build or patch release has a known fault, which is no fault of the CRD. What it spoilt counts as not tried."},
}
