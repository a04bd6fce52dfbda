//go:build corpus

package gosource_test

import (
	"testing"

	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestBehaviourAMarkerThatThePinnedReleaseLacksIsAWarning(t *testing.T) {
	pinned := manifest.NewMap()
	pinned.Set("version", manifest.NewString("v0.19.0"))
	options, err := gosource.ReadOptions(pinned)
	if err != nil {
		t.Fatal(err)
	}
	messages := wantIdle(t, options, kiln+`
// +kubebuilder:validation:AtLeastOneOf=a;b // idle
// +kubebuilder:validation:AtMostOneOf=a;b
type Spec struct {
	// +optional
	// +kubebuilder:default=a
	// +kubebuilder:validation:XValidation:rule="self != b"
	A string 'json:"a,omitempty"'
	// +k8s:maximum=3 // idle
	B int32 'json:"b,omitempty"'
	// +k8s:maximum=3
	// +kubebuilder:validation:Maximum=3
	C int32 'json:"c,omitempty"'
}
`)
	wantParts(t, messages, "controller-gen v0.19.0 has no marker +kubebuilder:validation:AtLeastOneOf")
}
