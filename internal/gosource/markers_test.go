package gosource_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/gosource"
)

func TestAGatedMarkerReplacesItsTwinsAndItsNamedTypesOnEachRun(t *testing.T) {
	packages := load(t, map[string]string{"a.go": kiln + `type Spec struct {
	// +k8s:maximum=10
	// +crdpatch:if:Big:kubebuilder:validation:Maximum=100
	Size int32 'json:"size"'
	// +k8s:maximum=1
	// +kubebuilder:validation:Maximum=2
	Twins int32 'json:"twins"'
	Engine Engine 'json:"engine"'
	// +crdpatch:if:Big:kubebuilder:validation:Enum=a;b;c
	// +crdpatch:if:Big:kubebuilder:validation:MaxLength=9
	Fuel *Fuel 'json:"fuel"'
	// +crdpatch:if:Big:kubebuilder:validation:items:Enum=d
	Fuels []Fuel 'json:"fuels"'
	Spare Fuel 'json:"spare"'
}

// +k8s:enum
// +crdpatch:if:Big:kubebuilder:validation:Enum=a;b;c
type Engine string

const A, B Engine = "a", "b"

// +kubebuilder:validation:Enum=a;b
// +kubebuilder:validation:MaxLength=1
type Fuel string
`})
	// The generator goes through a map of markers, so a clash shows only on some runs.
	for range 20 {
		generated := generate(t, packages, "Big")
		fields := specOf(generated).Get("properties")
		got := fmt.Sprintf("%s %s %s %s %s %s %v %s", fields.Get("size", "maximum").JSON(), fields.Get("twins", "maximum").JSON(), fields.Get("engine", "enum").JSON(),
			fields.Get("fuel", "enum").JSON(), fields.Get("fuel", "maxLength").JSON(), fields.Get("fuels", "items", "enum").JSON(), fields.Get("fuel", "allOf") != nil, fields.Get("spare", "enum").JSON())
		if want := `100 2 ["a","b","c"] ["a","b","c"] 9 ["d"] false ["a","b"]`; got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
		if origin, _ := generated.Origin(fields.Get("fuel", "enum").Position()); origin.Source.Line != 19 {
			t.Fatalf("the enum comes from %+v", origin.Source)
		}
	}
	wantParts(t, string(specOf(generate(t, packages)).Get("properties", "fuel").JSON()), `"enum":["a","b"]`, `"maxLength":1`)
}

// wantIdle compares the lines that get a warning with those that end in "// idle", which is cut off.
func wantIdle(t *testing.T, options gosource.Options, text string) (messages string) {
	t.Helper()
	var want, got []int
	for at, line := range strings.Split(text, "\n") {
		if strings.HasSuffix(line, " // idle") {
			want = append(want, at+1)
		}
	}
	generated, err := load(t, map[string]string{"a.go": strings.ReplaceAll(text, " // idle", "")}).Generate(t.Context(), options, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range generated.Findings {
		got, messages = append(got, f.Line), messages+f.Message+" "+f.Hint+"\n"
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("warnings at %v, not at %v:\n%s", got, want, messages)
	}
	return messages
}

func TestEachMarkerThatControllerGenIgnoresIsAWarning(t *testing.T) {
	messages := wantIdle(t, gosource.Options{}, kiln+`
// +kubebuilder:skipversoin // idle
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +k8s:openapi-gen=true
// +kubebuilder:ac:generate=true
type Rack struct {
	metav1.TypeMeta   'json:",inline"'
	metav1.ObjectMeta 'json:"metadata,omitempty"'
}

// +kubebuilder:skipversion
type Shelf Rack

// +kubebuilder:skipversion // idle
type Spec struct {
	// +k8s:maximum=10
	// +k8s:optional
	// +k8s:conversion-gen=false
	Honoured int32 'json:"honoured"'
	// +k8s:maxLength=5 // idle
	// +k8s:format=k8s-short-name // idle
	Name string 'json:"name"'
	// +k8s:maxLength=5
	// +kubebuilder:validation:MaxLength=5
	// +k8s:update=NoModify
	// +kubebuilder:validation:XValidation:rule="self == oldSelf"
	Backed string 'json:"backed"'
	// +k8s:maxitems=5 // idle
	// +k8s:eachVal=+k8s:maxLength=3 // idle
	List []Port 'json:"list"'
	// +k8s:alpha(since: "1.36")=+k8s:maximum=10 // idle
	// +k8s:minimum=1 // idle
	// +kubebuilder:validation:Minimum=2
	Staged int32 'json:"staged"'
	// +default=ref(Fast) // idle
	Mode string 'json:"mode,omitempty"'
	// +default=ref(Fast)
	// +kubebuilder:default=fast
	Pace string 'json:"pace,omitempty"'
}

// +k8s:maximum=65535 // idle
type Port int32
`)
	wantParts(t, messages, "Did you mean +kubebuilder:skipversion?", "+kubebuilder:validation:MaxItems.")
}
