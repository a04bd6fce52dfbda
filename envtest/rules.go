package envtest

import "github.com/crdpatch/crdpatch/report"

const (
	ruleRefused         = "crd-refused"
	ruleNotEstablished  = "not-established"
	ruleDropped         = "field-dropped"
	ruleKubectl         = "kubectl-refused"
	ruleSecondApply     = "second-apply"
	ruleServerWarning   = "server-warning"
	ruleConversionOff   = "conversion-off"
	ruleValidRefused    = "valid-refused"
	rulePruned          = "field-pruned"
	ruleInvalidAccepted = "invalid-accepted"
	ruleSampleSkipped   = "sample-skipped"
	ruleUpgradeRefused  = "upgrade-refused"
	ruleUpgradePruned   = "upgrade-pruned"
	ruleUpgradeObject   = "upgrade-object-refused"
	ruleUpgradeNotTried = "upgrade-not-tried"
	ruleVariantNotTried = "variant-not-tried"
)

// Rules explains each rule that a trial can name in a finding.
func Rules() []report.Rule {
	rules := []report.Rule{
		{Name: ruleRefused, Doc: "The server refused the CRD, or does not serve its apiVersion."},
		{Name: ruleNotEstablished, Doc: "The CRD was created, and never became Established. Most often another CRD has one of its names."},
		{Name: ruleDropped, Doc: "Part of the CRD was missing when it was read back. A zero value that the API omits does not count."},
		{Name: ruleKubectl, Doc: "That release's kubectl refused the file, with validation on."},
		{Name: ruleSecondApply, Doc: "Applying the CRD over itself was refused, or changed its spec."},
		{Name: ruleServerWarning, Doc: "The server sent a warning about a CRD or a valid sample."},
		{Name: ruleConversionOff, Doc: "The CRD's conversion webhook was not run. It was installed as built, and samples were tried with conversion off."},
		{Name: ruleValidRefused, Doc: "A valid sample was refused."},
		{Name: rulePruned, Doc: "A valid sample came back with a field missing or changed."},
		{Name: ruleInvalidAccepted, Doc: "An invalid sample was not refused for its content. That is only a warning when a loss that the build reported accounts for it."},
		{Name: ruleSampleSkipped, Doc: "An invalid sample proves nothing about the CRD. Its version is not served, or only its metadata was refused."},
		{Name: ruleUpgradeRefused, Doc: "The server refused the CRD as an update of an earlier one. A stored version may be gone."},
		{Name: ruleUpgradePruned, Doc: "An object that was stored under an earlier CRD lost a field."},
		{Name: ruleUpgradeObject, Doc: "An object from before an upgrade cannot be read or updated."},
		{Name: ruleUpgradeNotTried, Doc: "An earlier CRD did not install on the server, or has no successor."},
		{Name: ruleVariantNotTried, Doc: "No server tried a variant."},
	}
	for at := range rules {
		rules[at].Commands = "verify"
	}
	return rules
}
