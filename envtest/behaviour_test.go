//go:build corpus

package envtest_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Each TestBehaviour runs on several servers, by `make behaviour`.

// openShiftBatches sorts OpenShift's folders into the fewest runs in which no CRD comes twice. One CRD has a stray keyword.
func openShiftBatches(t *testing.T) (batches []envtest.Options) {
	g := NewWithT(t)
	folders, err := filepath.Glob(filepath.Join(corpus, "openshift", "*", "tests"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(folders).To(HaveLen(97))
	seen, dir := map[string]int{}, t.TempDir()
	for at, tests := range folders {
		objects, _, err := source.ReadAsServer(t.Context(), filepath.Join(tests, "..", "crd.yaml"), source.Options{})
		g.Expect(err).NotTo(HaveOccurred())
		file := filepath.Join(dir, fmt.Sprint(at, ".yaml"))
		g.Expect(os.WriteFile(file, manifest.Write(objects), 0o600)).To(Succeed())
		batch := seen[objects[0].Name()]
		if seen[objects[0].Name()]++; batch == len(batches) {
			batches = append(batches, envtest.Options{Build: crdpatch.Options{NoConfig: true}})
		}
		batches[batch].Build.Inputs, batches[batch].Tests = append(batches[batch].Build.Inputs, file), append(batches[batch].Tests, tests)
	}
	return batches
}

// runOpenShift returns the counts of the cases, and the findings about them.
func runOpenShift(t *testing.T, server string, change func(*envtest.Options)) (counts report.Tests, findings []report.Finding) {
	g := NewWithT(t)
	for _, options := range openShiftBatches(t) {
		options.Servers, options.Build.Targets = []string{server}, []string{strings.Replace(server, "embedded", compat.Newest.String(), 1)}
		change(&options)
		result, err := envtest.Verify(t.Context(), options)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(result.Servers).To(HaveLen(1), "%v", result.Findings)
		own := cmp.Or(result.Servers[0].Tests, result.Servers[0].Generated)
		counts = report.Tests{Passed: counts.Passed + own.Passed, Failed: counts.Failed + own.Failed, Excused: counts.Excused + own.Excused}
		findings = append(findings, result.Findings...)
	}
	t.Logf("%+v", counts)
	return counts, findings
}

func errorsAmong(findings []report.Finding) (texts []string) {
	for _, f := range findings {
		if f.Severity == report.SeverityError {
			texts = append(texts, fmt.Sprintf("%s:%d: %s: %s\n%s", f.File, f.Line, f.CRD, f.Message, f.Detail))
		}
	}
	return texts
}

func expectNoErrors(t *testing.T, findings []report.Finding) {
	t.Helper()
	for _, text := range errorsAmong(findings) {
		t.Error(text)
	}
}

func TestCorpusSuitesOfOpenShiftPassUnedited(t *testing.T) {
	counts, findings := runOpenShift(t, "1.34", func(*envtest.Options) {})
	expectNoErrors(t, findings)
	excused := slices.DeleteFunc(findings, func(f report.Finding) bool { return f.Rule != "test-excused" })
	for _, f := range excused {
		t.Logf("%s:%d: %s", f.File, f.Line, f.Message)
	}
	NewWithT(t).Expect(counts).To(Equal(report.Tests{Passed: 1136}))
}

func TestBehaviourOfOpenShiftsCRDsSurvivesLowering(t *testing.T) {
	patching := map[string]bool{}
	for _, options := range openShiftBatches(t) {
		for _, path := range options.Tests {
			suites, _, _ := suite.Read(path, "")
			for _, s := range suites {
				for _, c := range s.Cases {
					patching[fmt.Sprint(c.Source.Position())] = c.CRDPatches != nil
				}
			}
		}
	}
	for server, most := range map[string]int{"1.29": 20, "1.25": 30, "1.24": 220} {
		t.Run(server, func(t *testing.T) {
			_, findings := runOpenShift(t, server, func(*envtest.Options) {})
			expectNoErrors(t, findings)
			stored := 0
			for _, f := range findings {
				if f.Test != "" && strings.Contains(f.Message, " was accepted") && !patching[fmt.Sprint(f.File, f.Line)] {
					stored++
					t.Log(f.Hint)
				}
			}
			if t.Logf("%d invalid cases were stored", stored); stored > most {
				t.Errorf("at most %d may be", most)
			}
		})
	}
}

func TestBehaviourOfRealServersIsThatOfGeneratedCases(t *testing.T) {
	for _, server := range []string{"1.34", "1.25", "1.16"} {
		t.Run("OpenShift on "+server, func(t *testing.T) {
			_, findings := runOpenShift(t, server, func(o *envtest.Options) { o.Tests, o.Generate = nil, true })
			expectNoErrors(t, findings)
		})
		t.Run("Gateway API on "+server, func(t *testing.T) {
			build := crdpatch.Options{NoConfig: true, Inputs: []string{filepath.Join(corpus, "gateway-api", "crds")}, Targets: []string{server}}
			result, err := envtest.Verify(t.Context(), envtest.Options{Build: build, Servers: []string{server}, Generate: true})
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			t.Logf("%+v", *result.Servers[0].Generated)
			expectNoErrors(t, result.Findings)
		})
	}
}

// A spoilt expectation is put to the judge with the answer that the linked server gives, so this needs no process.
func TestCorpusSuitesFailWithAnyExpectationSpoilt(t *testing.T) {
	tried := 0
	for _, options := range openShiftBatches(t) {
		for at, path := range options.Tests {
			crds, err := source.Read(t.Context(), options.Build.Inputs[at:at+1], source.Options{})
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			suites, _, _ := suite.Read(path, "")
			passes := judgeOnLinkedServer(t, crds)
			for _, s := range suites {
				for _, c := range s.Cases {
					for how, spoilt := range spoil(c) {
						if tried++; passes(spoilt) {
							file, line := c.Source.Position()
							t.Errorf("%s:%d passes with %s: %q", file, line, how, spoilt.Expectation())
						}
					}
				}
			}
		}
	}
	t.Logf("%d spoilt expectations", tried)
}

// judgeOnLinkedServer returns a test of whether a case passes, or is excused, in this process.
func judgeOnLinkedServer(t *testing.T, crds []*manifest.Object) func(*suite.Case) bool {
	g, d := NewWithT(t), cases.CRDs(crds, nil)[0]
	judge := cases.Judge{Release: compat.Newest, Lower: func(d *manifest.Object) *manifest.Object { return d }}
	return func(spec *suite.Case) bool {
		c, err := cases.New(d, spec)
		g.Expect(err).NotTo(HaveOccurred())
		got, err := c.OnLinkedServer(c.Patched, d)
		g.Expect(err).NotTo(HaveOccurred())
		findings, err := judge.Findings(c, got)
		g.Expect(err).NotTo(HaveOccurred())
		return !report.Failed(findings)
	}
}

var fieldName = regexp.MustCompile(`\b(spec|status)\.\w`)

func spoil(c *suite.Case) map[string]*suite.Case {
	changed := func(change func(text string) string) *suite.Case {
		spoilt := *c
		if c.ExpectedError != "" {
			spoilt.ExpectedError = change(c.ExpectedError)
		} else {
			spoilt.ExpectedStatusError = change(c.ExpectedStatusError)
		}
		return &spoilt
	}
	if c.Expectation() == "" {
		refused, other := *c, *c
		refused.ExpectedError, other.Expected = "is invalid", c.Expected.Clone()
		other.Expected.Ensure("spec").Set("other", manifest.NewInt(1))
		return map[string]*suite.Case{"an error for a success": &refused, "another stored value": &other}
	}
	spoilt := map[string]*suite.Case{
		"a success for an error": changed(func(string) string { return "" }),
		"another message":        changed(func(text string) string { return text[:len(text)-2] + "Q" + text[len(text)-1:] }),
	}
	if at := fieldName.FindStringIndex(c.Expectation()); at != nil {
		spoilt["another field"] = changed(func(text string) string { return text[:at[1]] + "x" + text[at[1]:] })
	}
	return spoilt
}

func TestBehaviourOfOpenShiftsCRDsOnTheEmbeddedServer(t *testing.T) {
	_, findings := runOpenShift(t, "embedded", func(*envtest.Options) {})
	expectNoErrors(t, findings)
}
