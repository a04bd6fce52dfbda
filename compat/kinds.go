package compat

import "slices"

// servedKinds is the run of releases that serve some kinds of a built-in API by default.
type servedKinds struct {
	apiVersion string
	from, to   Version
	// kinds is empty for all those that no earlier entry names.
	kinds []string
}

// never marks an API that each release leaves off unless its operator turns it on.
const never = Newest + 1

var builtInKinds = []servedKinds{
	{"admissionregistration.k8s.io/v1", 30, Newest, []string{"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}},
	{"admissionregistration.k8s.io/v1", 36, Newest, []string{"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"}},
	{"admissionregistration.k8s.io/v1", 16, Newest, nil},
	{"admissionregistration.k8s.io/v1beta1", Oldest, 21, []string{"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"}},
	{"admissionregistration.k8s.io/v1beta1", never, never, nil},
	{"admissionregistration.k8s.io/v1alpha1", never, never, nil},
	{"apiregistration.k8s.io/v1beta1", Oldest, 21, nil},
	{"apps/v1beta1", Oldest, 15, nil},
	{"apps/v1beta2", Oldest, 15, nil},
	{"autoscaling/v2", 23, Newest, nil},
	{"autoscaling/v2beta1", Oldest, 24, nil},
	{"autoscaling/v2beta2", 12, 25, nil},
	{"batch/v1", 21, Newest, []string{"CronJob"}},
	{"batch/v1beta1", Oldest, 24, nil},
	{"certificates.k8s.io/v1", 19, Newest, []string{"CertificateSigningRequest"}},
	{"certificates.k8s.io/v1beta1", Oldest, 21, []string{"CertificateSigningRequest"}},
	{"coordination.k8s.io/v1", 14, Newest, nil},
	{"coordination.k8s.io/v1beta1", 12, 21, []string{"Lease"}},
	{"discovery.k8s.io/v1", 21, Newest, nil},
	{"discovery.k8s.io/v1beta1", 17, 24, nil},
	{"events.k8s.io/v1", 19, Newest, nil},
	{"events.k8s.io/v1beta1", Oldest, 24, nil},
	{"extensions/v1beta1", Oldest, 21, []string{"Ingress"}},
	{"extensions/v1beta1", Oldest, 15, nil},
	{"flowcontrol.apiserver.k8s.io/v1", 29, Newest, nil},
	{"flowcontrol.apiserver.k8s.io/v1beta1", 20, 25, nil},
	{"flowcontrol.apiserver.k8s.io/v1beta2", 23, 28, nil},
	{"flowcontrol.apiserver.k8s.io/v1beta3", 26, 31, nil},
	{"networking.k8s.io/v1", 19, Newest, []string{"Ingress", "IngressClass"}},
	{"networking.k8s.io/v1", 33, Newest, []string{"IPAddress", "ServiceCIDR"}},
	{"networking.k8s.io/v1beta1", 14, 21, []string{"Ingress"}},
	{"networking.k8s.io/v1beta1", 18, 21, []string{"IngressClass"}},
	{"node.k8s.io/v1", 20, Newest, nil},
	{"node.k8s.io/v1beta1", 14, 24, nil},
	{"policy/v1", 21, Newest, nil},
	{"policy/v1beta1", Oldest, 24, nil},
	{"rbac.authorization.k8s.io/v1beta1", Oldest, 21, nil},
	{"resource.k8s.io/v1", 34, Newest, nil},
	{"scheduling.k8s.io/v1", 14, Newest, nil},
	{"scheduling.k8s.io/v1beta1", Oldest, 21, []string{"PriorityClass"}},
	{"storage.k8s.io/v1", 13, Newest, []string{"VolumeAttachment"}},
	{"storage.k8s.io/v1", 17, Newest, []string{"CSINode"}},
	{"storage.k8s.io/v1", 18, Newest, []string{"CSIDriver"}},
	{"storage.k8s.io/v1", 24, Newest, []string{"CSIStorageCapacity"}},
	{"storage.k8s.io/v1", 34, Newest, []string{"VolumeAttributesClass"}},
	{"storage.k8s.io/v1beta1", 14, 21, []string{"CSIDriver", "CSINode"}},
	{"storage.k8s.io/v1beta1", 21, 26, []string{"CSIStorageCapacity"}},
	{"storage.k8s.io/v1beta1", Oldest, 21, []string{"StorageClass", "VolumeAttachment"}},
}

// ServesKind reports whether the release serves a kind by default.
// A kind that the table does not list, such as a custom one, counts as served.
func (v Version) ServesKind(apiVersion, kind string) bool {
	for _, entry := range builtInKinds {
		if entry.apiVersion == apiVersion && (entry.kinds == nil || slices.Contains(entry.kinds, kind)) {
			return entry.from <= v && v <= entry.to
		}
	}
	return true
}
