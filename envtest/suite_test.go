//go:build integration

package envtest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/format"
	"github.com/onsi/gomega/gstruct"
	"github.com/onsi/gomega/types"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func TestOnRealServers(t *testing.T) {
	RegisterFailHandler(Fail)
	format.RegisterCustomFormatter(func(value any) (string, bool) {
		f, ok := value.(report.Finding)
		return fmt.Sprintf("%s %s at %s %s: %s %s", f.Severity, f.Rule, f.Version, f.Path, f.Message, f.Witness), ok
	})
	RunSpecs(t, "envtest")
}

// running holds the servers that specs share. Try leaves each as it found it.
var running = map[string]*envtest.Server{}

var _ = AfterSuite(func() {
	for _, server := range running {
		Expect(server.Stop()).To(Succeed())
	}
})

func serverOf(ctx context.Context, version string) *envtest.Server {
	GinkgoHelper()
	if running[version] == nil {
		server, err := envtest.Start(ctx, version)
		Expect(err).NotTo(HaveOccurred())
		running[version] = server
	}
	return running[version]
}

// try runs a trial without kubectl, which would take most of each spec's time.
func try(ctx context.Context, version string, trial envtest.Trial) (report.Server, []report.Finding) {
	GinkgoHelper()
	trial.SkipKubectl = true
	return tryWithKubectl(ctx, version, trial)
}

func tryWithKubectl(ctx context.Context, version string, trial envtest.Trial) (report.Server, []report.Finding) {
	GinkgoHelper()
	result, findings, err := serverOf(ctx, version).Try(ctx, trial)
	Expect(err).NotTo(HaveOccurred())
	return result, findings
}

// tryOnOwnServer suits a trial of many CRDs: a new server costs less than removing them.
func tryOnOwnServer(ctx context.Context, g Gomega, version string, trial envtest.Trial) (report.Server, []report.Finding) {
	server, err := envtest.Start(ctx, version)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(server.Stop()).To(Succeed()) }()
	trial.Keep = true
	result, findings, err := server.Try(ctx, trial)
	g.Expect(err).NotTo(HaveOccurred())
	return result, findings
}

type fields = gstruct.Fields

func aFinding(severity report.Severity, rule string, more fields) types.GomegaMatcher {
	return And(HaveField("Severity", severity), HaveField("Rule", rule), gstruct.MatchFields(gstruct.IgnoreExtras, more))
}

func anError(rule string, more fields) types.GomegaMatcher {
	return aFinding(report.SeverityError, rule, more)
}

func aWarning(rule string, more fields) types.GomegaMatcher {
	return aFinding(report.SeverityWarning, rule, more)
}

// errorsIn returns a line for each error finding, for a readable failure.
func errorsIn(findings []report.Finding) []string {
	var lines []string
	for _, f := range findings {
		if f.Severity == report.SeverityError {
			lines = append(lines, fmt.Sprintf("%s:%d: %s %s: %s (%s)", f.File, f.Line, f.CRD, f.Path, f.Message, f.Rule))
		}
	}
	return lines
}

func parse(name, text string) []*manifest.Object {
	GinkgoHelper()
	objects, err := manifest.Parse(name, []byte(text))
	Expect(err).NotTo(HaveOccurred())
	return objects
}

// specLine is the line of widgetText on which the schema of spec starts.
const specLine = 18

// widgetText is a v1 CRD with a status subresource, whose spec has the schema.
func widgetText(spec string) string {
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, properties: {ready: {type: integer, minimum: 0}}}
          spec: ` + strings.ReplaceAll(spec, "\n", "\n            ") + "\n"
}

// withFields is the schema of an object with these properties.
func withFields(properties string) string {
	if properties == "" {
		return "{type: object}"
	}
	return "{type: object, properties: {" + properties + "}}"
}

func widgetCRD(properties string) []*manifest.Object {
	GinkgoHelper()
	return parse("crd.yaml", widgetText(withFields(properties)))
}

// widgets returns a sample named w for each body, which starts on line 4 of the first.
func widgets(bodies ...string) []*manifest.Object {
	GinkgoHelper()
	return parse("samples.yaml", widgetsText(bodies...))
}

func widgetsText(bodies ...string) string {
	var documents []string
	for _, body := range bodies {
		documents = append(documents, "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n"+body+"\n")
	}
	return strings.Join(documents, "---\n")
}

func writeFile(name, text string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), name)
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

// lowered builds the inputs for a target that needs one manifest.
func lowered(ctx context.Context, target string, inputs ...string) envtest.Trial {
	GinkgoHelper()
	trial, err := lower(ctx, target, inputs...)
	Expect(err).NotTo(HaveOccurred())
	return trial
}

func lower(ctx context.Context, target string, inputs ...string) (envtest.Trial, error) {
	result, err := crdpatch.Build(ctx, crdpatch.Options{Inputs: inputs, Targets: []string{target}, NoConfig: true, KeepOriginals: true})
	if err != nil {
		return envtest.Trial{}, err
	}
	if lines := errorsIn(result.Findings); len(lines) > 0 {
		return envtest.Trial{}, fmt.Errorf("the build for %s failed:\n%s", target, strings.Join(lines, "\n"))
	}
	variant := result.Outputs[0].Variants[0]
	return envtest.Trial{CRDs: variant.Objects, Originals: variant.Originals, Losses: variant.Findings}, nil
}

// casesTrial gives all of testdata/cases to one server. Each invalid sample in it must be
// refused outright, so it has no losses that would excuse one.
func casesTrial(ctx context.Context, target, server string) (envtest.Trial, error) {
	const cases = "../testdata/cases"
	trial, err := lower(ctx, target, cases)
	if err != nil {
		return trial, err
	}
	trial.Losses = nil
	objects, err := source.Read(ctx, []string{cases, "testdata/broken-rules.yaml"}, source.Options{Samples: true})
	if err != nil {
		return trial, err
	}
	minor, err := compat.ParseVersion(server)
	for _, object := range objects {
		since, notARule := compat.ParseVersion(object.Root.Get("metadata", "labels", "refused-since").Text())
		if strings.HasPrefix(object.Name(), "valid-") {
			trial.Valid = append(trial.Valid, object)
		} else if strings.HasPrefix(object.Name(), "invalid-") || notARule == nil && since <= minor && target == server {
			trial.Invalid = append(trial.Invalid, object)
		}
	}
	trial.CRDs = slices.DeleteFunc(trial.CRDs, func(o *manifest.Object) bool { return !o.IsCRD() })
	return trial, err
}
