package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Snapshot is a copy of a Cache's keys on disk.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Snapshot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   SnapshotSpec   `json:"spec"`
	Status SnapshotStatus `json:"status,omitempty"`
}

// SnapshotSpec is what the user asks for.
type SnapshotSpec struct {
	// Cache names a Cache in the same namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cache cannot change"
	Cache string `json:"cache"`

	// Size is the volume to claim.
	Size *resource.Quantity `json:"size,omitempty"`
}

// SnapshotStatus is what the operator last saw.
type SnapshotStatus struct {
	// FinishedAt is when the copy was whole.
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
}
