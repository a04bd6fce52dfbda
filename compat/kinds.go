package compat

import (
	"slices"
	"strings"
)

// servedKinds is the run of releases that serve some kinds of a built-in API by default.
type servedKinds struct {
	apiVersion string
	from, to   Version
	// kinds is empty for all those that no earlier entry names.
	kinds []string
}

// never marks an API that each release leaves off unless its operator turns it on.
const never = Newest + 1

// unlistedKinds are those that k8s.io/api never held, has deleted, does not hold yet, or dates otherwise than servers do.
// They come before lifecycleKinds.
var unlistedKinds = []servedKinds{
	{"apiregistration.k8s.io/v1beta1", Oldest, 21, nil},
	{"auditregistration.k8s.io/v1alpha1", never, never, nil},
	{"authorization.k8s.io/v1", Oldest, Newest, nil},
	{"autoscaling/v2beta1", Oldest, 24, nil},
	{"autoscaling/v2beta2", 12, 25, nil},
	{"certificates.k8s.io/v1beta1", Oldest, 21, []string{"CertificateSigningRequest"}},
	{"discovery.k8s.io/v1beta1", 17, 24, nil},
	{"extensions/v1beta1", Oldest, 15, []string{"PodSecurityPolicy"}},
	{"node.k8s.io/v1beta1", 14, 24, nil},
	{"policy/v1beta1", Oldest, 24, []string{"PodSecurityPolicy"}},
	{"scheduling.k8s.io/v1beta1", never, never, []string{"CompositePodGroup"}},
	{"settings.k8s.io/v1alpha1", never, never, nil},
}

// ServesKind reports whether the release serves a kind by default.
// A kind that the table does not list, such as a custom one, counts as served.
func (v Version) ServesKind(apiVersion, kind string) bool {
	group, version, _ := strings.Cut(apiVersion, "/")
	isBuiltIn := false
	for _, table := range [][]servedKinds{unlistedKinds, lifecycleKinds} {
		for _, entry := range table {
			if entry.apiVersion == apiVersion && (entry.kinds == nil || slices.Contains(entry.kinds, kind)) {
				return entry.from <= v && v <= entry.to
			}
			isBuiltIn = isBuiltIn || strings.HasPrefix(entry.apiVersion, group+"/")
		}
	}
	// Alpha APIs are off by default, and k8s.io/api deletes each with its last release.
	return !isBuiltIn || !strings.Contains(version, "alpha")
}
