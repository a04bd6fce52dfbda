package source

import (
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// undoServer takes out of a `kubectl get` dump what the cluster put in: no other cluster would create the object with it.
func undoServer(object *manifest.Object, keepStatus bool) {
	metadata := object.Root.Get("metadata")
	if metadata.Get("uid").Text() == "" && metadata.Get("resourceVersion").Text() == "" {
		return
	}
	serverSet := []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink",
		"deletionTimestamp", "deletionGracePeriodSeconds"}
	metadata.DeleteFunc(func(entry *manifest.Node) bool { return slices.Contains(serverSet, entry.Key) })
	if annotations := metadata.Get("annotations"); annotations.Delete(lastApplied) != nil && len(annotations.Children) == 0 {
		metadata.Delete("annotations")
	}
	if !keepStatus {
		object.Root.Delete("status")
	}
	spec := object.Root.Get("spec")
	if conversion := spec.Get("conversion"); object.IsCRD() && len(conversion.Entries()) == 1 && conversion.Get("strategy").Text() == "None" {
		spec.Delete("conversion")
	}
}
