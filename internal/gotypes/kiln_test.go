// This file has a field of each sort. The tests both compile it and read it as source.
//
// +groupName=example.com
// +versionName=v1
package gotypes_test

import (
	"encoding/json"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

type Kiln struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec    `json:"spec"`
	Soak              Minutes `json:"soak,omitempty"`
}

type Spec struct {
	Shared   `json:",inline"`
	*Spare   `json:",inline"`
	hidden   `json:",inline"`
	Nested   Door `json:",inline"`
	Door     `json:"door,omitempty"`
	Shadowed bool `json:"shadowed,omitempty"`

	Small   int8             `json:"small"`
	Count   *int32           `json:"count,omitempty"`
	Sum     uint32           `json:"sum,omitempty"`
	Quoted  int64            `json:"quoted,string,omitempty"`
	Stage   Stage            `json:"stage,omitzero"`
	Back    Door             `json:"back,omitzero"`
	Doors   []Door           `json:"doors"`
	Kept    []string         `json:"kept,omitzero"`
	Pair    [2]int32         `json:"pair"`
	Sizes   map[Stage]*int16 `json:"sizes,omitempty"`
	Data    []byte           `json:"data,omitempty"`
	Box     TextBox          `json:"box"`
	Dash    string           `json:"-,"` //nolint:staticcheck // The field is named "-" on purpose.
	Skipped string           `json:"-"`

	Wait     metav1.Duration       `json:"wait,omitempty"`
	Wrapped  *Wait                 `json:"wrapped,omitempty"`
	Nanos    time.Duration         `json:"nanos,omitempty"`
	At       metav1.Time           `json:"at,omitempty"`
	Since    metav1.Time           `json:"since,omitzero"`
	Micro    *metav1.MicroTime     `json:"micro,omitempty"`
	Size     resource.Quantity     `json:"size,omitempty"`
	Port     intstr.IntOrString    `json:"port,omitempty"`
	Raw      runtime.RawExtension  `json:"raw,omitempty"`
	Any      *apiextensionsv1.JSON `json:"any,omitempty"`
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Message json.RawMessage `json:"message,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Tree *Tree `json:"tree,omitempty"`
}

type Shared struct {
	Name     string `json:"name,omitempty"`
	Shadowed bool   `json:"shadowed"`
}

type Spare struct {
	Spares int32 `json:"spares"`
}

type hidden struct {
	Secret string `json:"secret"`
}

type Door struct {
	Side string `json:"side,omitempty"`
}

type Stage string

const (
	Cold   Stage = "Cold"
	Firing Stage = "Firing"
)

type Box[T any] struct {
	Label string `json:"label"`
}

type TextBox = Box[string]

// +kubebuilder:validation:Type=string
type Wait struct {
	metav1.Duration `json:",inline"`
}

type Tree struct {
	Side     string `json:"side,omitempty"`
	Children []Tree `json:"children,omitempty"`
}

type Minutes int64

func (m Minutes) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `"%dm"`, int64(m)), nil }

func (m *Minutes) UnmarshalJSON(text []byte) error {
	_, err := fmt.Sscanf(string(text), `"%dm"`, (*int64)(m))
	return err
}
