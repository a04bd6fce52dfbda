package v1alpha1

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	v1 "example.com/cache-operator/api/v1"
)

// laterKey is the annotation that holds laterFields, so that a client of v1alpha1 does not erase them.
const laterKey = "cache.example.com/v1-fields"

// laterFields are those of v1 that this version has no place for.
// +kubebuilder:object:generate=false
type laterFields struct {
	Quorum      *int32                  `json:"quorum,omitempty"`
	PodTemplate *corev1.PodTemplateSpec `json:"podTemplate,omitempty"`
	Disk        *resource.Quantity      `json:"disk,omitempty"`
}

// ConvertTo fills a Cache of v1 from this one.
func (c *Cache) ConvertTo(hub conversion.Hub) error {
	to := hub.(*v1.Cache)
	to.ObjectMeta = *c.ObjectMeta.DeepCopy()

	var later laterFields
	if text, found := to.Annotations[laterKey]; found {
		if err := json.Unmarshal([]byte(text), &later); err != nil {
			return fmt.Errorf("the annotation %s: %w", laterKey, err)
		}
		delete(to.Annotations, laterKey)
	}
	to.Spec.Quorum = later.Quorum
	to.Spec.PodTemplate = later.PodTemplate
	to.Spec.Disk = later.Disk

	to.Spec.Engine = c.Spec.Engine
	to.Spec.Replicas = c.Spec.Size
	to.Spec.MaxUnavailable = c.Spec.MaxUnavailable
	for _, port := range c.Spec.Network.Ports {
		to.Spec.Listeners = append(to.Spec.Listeners, v1.Listener{Port: port.Number, Protocol: port.Protocol, Name: port.Name})
	}
	to.Status.ReadyReplicas = c.Status.Ready
	return nil
}

// ConvertFrom fills this Cache from one of v1.
func (c *Cache) ConvertFrom(hub conversion.Hub) error {
	from := hub.(*v1.Cache)
	c.ObjectMeta = *from.ObjectMeta.DeepCopy()

	if later := (laterFields{Quorum: from.Spec.Quorum, PodTemplate: from.Spec.PodTemplate, Disk: from.Spec.Disk}); later != (laterFields{}) {
		text, err := json.Marshal(later)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&c.ObjectMeta, laterKey, string(text))
	}

	c.Spec.Engine = from.Spec.Engine
	c.Spec.Size = from.Spec.Replicas
	c.Spec.MaxUnavailable = from.Spec.MaxUnavailable
	for _, listener := range from.Spec.Listeners {
		c.Spec.Network.Ports = append(c.Spec.Network.Ports, Port{Number: listener.Port, Protocol: listener.Protocol, Name: listener.Name})
	}
	c.Status.Ready = from.Status.ReadyReplicas
	return nil
}
