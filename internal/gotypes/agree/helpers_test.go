package agree_test

import (
	"os"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/dev/projecttest"
	"github.com/crdpatch/crdpatch/report"
)

const header = `// +groupName=example.com
package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

var _, _ = resource.Quantity{}, intstr.IntOrString{}
`

// kind declares one whose spec and status have the fields. In them, ~ stands for a backquote and v: for +kubebuilder:validation:.
func kind(name, spec, status string) string {
	return strings.NewReplacer("NAME", name, "~", "`", "// v:", "// +kubebuilder:validation:").Replace(`
// +kubebuilder:subresource:status
type NAME struct {
	metav1.TypeMeta   ~json:",inline"~
	metav1.ObjectMeta ~json:"metadata,omitempty"~
	Spec   NAMESpec   ~json:"spec"~
	Status NAMEStatus ~json:"status,omitempty"~
}

type NAMESpec struct {
` + spec + `
}

type NAMEStatus struct {
` + status + `
}
`)
}

// newProject has this module's own dependencies, so that what it compiles is in the build cache.
func newProject(t *testing.T, files map[string]string) string {
	t.Helper()
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile("../../../" + name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = strings.Replace(string(text), "module github.com/crdpatch/crdpatch", "module example.com/kilns", 1)
	}
	return projecttest.New(t, files)
}

// check returns the findings about Go types.
func check(t *testing.T, options crdpatch.Options) (findings []report.Finding) {
	t.Helper()
	r, err := crdpatch.Check(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range r.Findings {
		if strings.HasPrefix(f.Rule, "go-") || f.Rule == "lax-duration" {
			findings = append(findings, f)
		} else if f.Severity == report.SeverityError {
			t.Errorf("%s: %s", f.CRD, f.Message)
		}
	}
	return findings
}
