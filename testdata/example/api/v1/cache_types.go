package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Cache is a group of in-memory cache servers.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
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
//
// +kubebuilder:validation:XValidation:rule="!has(self.quorum) || self.quorum <= self.replicas",message="quorum must not exceed replicas"
// +crdpatch:if:Persistence:kubebuilder:validation:XValidation:rule="!has(self.disk) || self.engine != 'memcached'",message="memcached cannot use a disk"
type CacheSpec struct {
	// Engine is the server program.
	// +kubebuilder:validation:Enum=memcached;valkey
	// +crdpatch:if:Persistence:kubebuilder:validation:Enum=memcached;valkey;kvrocks
	Engine string `json:"engine"`

	// Replicas is the number of servers.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`

	// Quorum is how many servers must confirm a write.
	// +kubebuilder:validation:Minimum=1
	Quorum *int32 `json:"quorum,omitempty"`

	// MaxUnavailable is a number or a percentage of servers that an update may stop.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// Listeners are the ports that each server opens.
	// +listType=map
	// +listMapKey=port
	// +listMapKey=protocol
	Listeners []Listener `json:"listeners,omitempty"`

	// PodTemplate is merged into each server's pod.
	PodTemplate *corev1.PodTemplateSpec `json:"podTemplate,omitempty"`

	// Disk is the size of the volume on which each server keeps its keys.
	// +crdpatch:gate=Persistence
	Disk *resource.Quantity `json:"disk,omitempty"`
}

// Listener is one open port.
type Listener struct {
	// Port is the port's number.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// Protocol is TCP or UDP.
	// +kubebuilder:default=TCP
	// +kubebuilder:validation:Enum=TCP;UDP
	Protocol string `json:"protocol,omitempty"`

	// Name is the port's name in the Service.
	Name string `json:"name,omitempty"`
}

// CacheStatus is what the operator last saw.
type CacheStatus struct {
	// ReadyReplicas is the number of servers that answer.
	ReadyReplicas *int32 `json:"readyReplicas,omitempty"`
}

// Hub marks this version as the one that the others convert to and from.
func (*Cache) Hub() {}
