// Package verifyrule names and explains the findings of verify. It stands apart from envtest
// so that explain needs no server.
package verifyrule

import "github.com/crdpatch/crdpatch/report"

// The rules that a trial can name in a finding.
const (
	Refused         = "crd-refused"
	NotEstablished  = "not-established"
	Dropped         = "field-dropped"
	Kubectl         = "kubectl-refused"
	SecondApply     = "second-apply"
	ServerWarning   = "server-warning"
	ConversionOff   = "conversion-off"
	ValidRefused    = "valid-refused"
	Pruned          = "field-pruned"
	InvalidAccepted = "invalid-accepted"
	SampleSkipped   = "sample-skipped"
	UpgradeRefused  = "upgrade-refused"
	UpgradePruned   = "upgrade-pruned"
	UpgradeObject   = "upgrade-object-refused"
	UpgradeNotTried = "upgrade-not-tried"
	VariantNotTried = "variant-not-tried"
)

// All explains each of them.
func All() []report.Rule {
	rules := []report.Rule{
		{Name: Refused, Doc: "The server refused the CRD, or does not serve its apiVersion."},
		{Name: NotEstablished, Doc: "The CRD was created, and never became Established. Most often another CRD has one of its names."},
		{Name: Dropped, Doc: "Part of the CRD was missing when it was read back. A zero value that the API omits does not count."},
		{Name: Kubectl, Doc: "That release's kubectl refused the file, with validation on."},
		{Name: SecondApply, Doc: "Applying the CRD over itself was refused, or changed its spec."},
		{Name: ServerWarning, Doc: "The server sent a warning about a CRD or a valid sample."},
		{Name: ConversionOff, Doc: "The CRD's conversion webhook was not run. It was installed as built, and samples were tried with conversion off."},
		{Name: ValidRefused, Doc: "A valid sample was refused."},
		{Name: Pruned, Doc: "A valid sample came back with a field missing or changed."},
		{Name: InvalidAccepted, Doc: "An invalid sample was not refused for its content. That is only a warning when a loss that the build reported accounts for it."},
		{Name: SampleSkipped, Doc: "An invalid sample proves nothing about the CRD. Its version is not served, or only its metadata was refused."},
		{Name: UpgradeRefused, Doc: "The server refused the CRD as an update of an earlier one. A stored version may be gone."},
		{Name: UpgradePruned, Doc: "An object that was stored under an earlier CRD lost a field."},
		{Name: UpgradeObject, Doc: "An object from before an upgrade cannot be read or updated."},
		{Name: UpgradeNotTried, Doc: "An earlier CRD did not install on the server, or has no successor."},
		{Name: VariantNotTried, Doc: "No server tried a variant."},
	}
	for at := range rules {
		rules[at].Commands = "verify"
	}
	return rules
}
