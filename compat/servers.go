package compat

import "go/version"

// ServerTraits says how one release's API server is published and started.
type ServerTraits struct {
	// InsecurePort is set while the server listens on a plain HTTP port unless told not to.
	InsecurePort bool
	// SignsTokens is set once the server will not start without a service account issuer.
	SignsTokens bool
	// AdmissionSwitches is set once single admission plugins can be turned off.
	AdmissionSwitches bool
	// OneCondaPackage is set while conda-forge ships server and client in one package.
	OneCondaPackage bool
	// BuildsFromModule is set where today's Go builds a working server from the release's module.
	BuildsFromModule bool
	// DeletesCRDsTwice is set while the cleanup of a CRD ends with another delete of its name.
	DeletesCRDsTwice bool
	// DryRun and ServerSideApply are set once the server takes such requests.
	DryRun, ServerSideApply bool
	// AppliesCRDs is set once server-side apply of a CRD no longer conflicts with itself.
	AppliesCRDs bool
	// AppliesCRDsAlone is set once apiextensions-apiserver does that too, with no kube-apiserver around it.
	AppliesCRDsAlone bool
	// AppliesUntypedFields is set once server-side apply takes any value for a field that has properties and no type.
	AppliesUntypedFields bool
	// Ratchets is set once an update may keep an invalid value as it is, and RatchetsStatus
	// once that holds for CEL rules in a write to the status subresource.
	Ratchets, RatchetsStatus bool
	// ChecksStatusLists is set once a write to the status subresource is held to list types.
	ChecksStatusLists bool
}

// Server returns the traits of the release's API server.
func (v Version) Server() ServerTraits {
	return ServerTraits{
		InsecurePort:         v < 24,
		SignsTokens:          v >= 20,
		AdmissionSwitches:    v >= 10,
		OneCondaPackage:      v < 17,
		BuildsFromModule:     v >= 26,
		DeletesCRDsTwice:     v < 17,
		DryRun:               v >= 13,
		ServerSideApply:      v >= 16,
		AppliesCRDs:          v >= 17,
		AppliesCRDsAlone:     v >= 28,
		AppliesUntypedFields: v >= 26,
		Ratchets:             v >= 30,
		RatchetsStatus:       v >= 33,
		ChecksStatusLists:    v >= 26,
	}
}

// ClusterAdmissionPlugins names the admission plugins that the release's CRD server turns on
// by default, and that cannot work without the rest of a cluster.
func (v Version) ClusterAdmissionPlugins() []string {
	plugins := []string{"NamespaceLifecycle", "MutatingAdmissionWebhook", "ValidatingAdmissionWebhook", "ValidatingAdmissionPolicy"}
	if v >= 32 {
		plugins = append(plugins, "MutatingAdmissionPolicy")
	}
	return plugins
}

// LastPatches gives the final patch of each release whose support has ended.
func LastPatches() map[Version]int {
	return map[Version]int{
		11: 10, 12: 10, 13: 12, 14: 10, 15: 12, 16: 15, 17: 17, 18: 20, 19: 16, 20: 15, 21: 14, 22: 17,
		23: 17, 24: 17, 25: 16, 26: 15, 27: 16, 28: 15, 29: 15, 30: 14, 31: 14,
	}
}

// TakesEmptyStringForNull reports whether a build of the release refuses "" where null is not allowed.
// goVersion is the one that its /version names. Kubernetes' own builds do not: they used an older Go.
func (v Version) TakesEmptyStringForNull(goVersion string) bool {
	return v == 20 && version.Compare(goVersion, "go1.16") >= 0
}
