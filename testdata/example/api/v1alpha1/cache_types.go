package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Cache is a group of in-memory cache servers.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Size",type=integer,JSONPath=`.spec.size`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.ready`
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
	// +crdpatch:if:Persistence:kubebuilder:validation:Enum=memcached;valkey;kvrocks
	Engine string `json:"engine"`

	// Size is the number of servers.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	Size *int32 `json:"size,omitempty"`

	// MaxUnavailable is a number or a percentage of servers that an update may stop.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// Network is how clients reach the servers.
	// +optional
	Network Network `json:"network,omitzero"`
}

// Network is how clients reach the servers.
type Network struct {
	// Ports are those that each server opens.
	// +listType=map
	// +listMapKey=number
	// +listMapKey=protocol
	Ports []Port `json:"ports,omitempty"`
}

// Port is one open port.
type Port struct {
	// Number is the port's number.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Number int32 `json:"number"`

	// Protocol is TCP or UDP.
	// +kubebuilder:default=TCP
	// +kubebuilder:validation:Enum=TCP;UDP
	Protocol string `json:"protocol,omitempty"`

	// Name is the port's name in the Service.
	Name string `json:"name,omitempty"`
}

// CacheStatus is what the operator last saw.
type CacheStatus struct {
	// Ready is the number of servers that answer.
	Ready *int32 `json:"ready,omitempty"`
}
