package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Cache is a group of in-memory cache servers.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.readyReplicas`
type Cache struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   CacheSpec   `json:"spec"`
	Status CacheStatus `json:"status,omitempty"`
}

// CacheSpec is what the user asks for.
type CacheSpec struct {
	// Engine is the server program.
	// +kubebuilder:validation:Enum=memcached;valkey
	Engine string `json:"engine"`

	// Replicas is the number of servers.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`

	// MaxUnavailable is a number or a percentage of servers that an update may stop.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// CacheStatus is what the operator last saw.
type CacheStatus struct {
	// ReadyReplicas is the number of servers that answer.
	ReadyReplicas int32 `json:"readyReplicas,omitempty"`
}
