package finding

// The rules about a run as a whole.
const (
	BundleClaim     = "bundle-claim"
	HelmSize        = "helm-size"
	Input           = "input"
	Patch           = "patch"
	Stale           = "stale"
	StaleFile       = "stale-file"
	Target          = "target"
	UnknownKey      = "unknown-key"
	UnusedBaseline  = "unused-baseline"
	UnusedAllowance = "unused-allowance"
)

var runRules = []Rule{
	{Name: BundleClaim, Doc: "What an OLM bundle's minKubeVersion and com.redhat.openshift.versions should be, for its CRDs. " +
		"It is an error of check where a claimed release does not take them whole, and a warning where the bundle claims nothing."},
	{Name: HelmSize, Doc: "A chart is too large for Helm. A file over 5 MiB is an error, since Helm 3.17.3 to 4.2 does not load it. A release over 90% of its 1 MiB Secret is a warning, " +
		"since `helm template` and Argo CD store none, and an error under size: {max: helm}. Write a file for each CRD, or set size: {max: helm, shrink: true}."},
	{Name: Input, Doc: "The call, an input or the environment is wrong. The run exits 2, and its report carries the error under this rule."},
	{Name: Patch, Doc: "What a patch of crdpatch.yaml did. Its effect is requested, so it never counts as a loss. It is an error where the patch leaves a CRD invalid."},
	{Name: Stale, Doc: "A file on disk differs from what build would write. `crdpatch build --check` shows the diff; `crdpatch build` mends it."},
	{Name: StaleFile, Doc: "A CRD file fits an output's path, but was not built. crdpatch deletes nothing: remove the file, or add its CRD to the inputs."},
	{Name: Target, Doc: "What a target such as auto, chart:DIR or bundle:DIR came to. It is a warning where a release is newer than crdpatch knows, " +
		"where a bundle claims one that is too old for its CRDs' apiVersion, and where a subchart has not been fetched."},
	{Name: UnknownKey, Doc: "An earlier release of a CRD has a key that Kubernetes does not know. It is read without that key, as a server reads it."},
	{Name: UnusedAllowance, Doc: "An entry of allowLoss, leave, check.allow, diff.allow or verify.allow covers no finding. Remove it, or mend its rule, crd, version or path. " +
		"leave covers only what each server of the target drops at most, and its kubectl takes."},
	{Name: UnusedBaseline, Doc: "An entry of the baseline stands for a finding that is gone. It is only a note. `crdpatch check --write-baseline` removes it."},
}
