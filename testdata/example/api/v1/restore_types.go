package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Restore loads a Snapshot onto the disks of its Cache.
//
// +kubebuilder:object:root=true
// +crdpatch:gate=Persistence
type Restore struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RestoreSpec `json:"spec"`
}

// RestoreSpec is what the user asks for.
type RestoreSpec struct {
	// Snapshot names a Snapshot in the same namespace.
	// +kubebuilder:validation:MinLength=1
	Snapshot string `json:"snapshot"`
}
