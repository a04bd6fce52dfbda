//go:build mutation

package mutation

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/manifest"
)

const corpus = "../../../../shared/corpus"

func TestMutantsOfGatewayAPI(t *testing.T) { mutate(t, "gateway-api/crds/*.yaml") }

func TestMutantsOfOpenShift(t *testing.T) { mutate(t, "openshift/*/crd.yaml") }

// mutate has a subtest for each file, and logs the mutants that no suite notices.
func mutate(t *testing.T, pattern string) {
	files, _ := filepath.Glob(filepath.Join(corpus, pattern))
	s := &score{seen: map[string]bool{}}
	for _, file := range files {
		t.Run(filepath.Base(strings.TrimSuffix(file, "/crd.yaml")), func(t *testing.T) {
			text, err := os.ReadFile(file)
			objects, parseErr := manifest.Parse(file, text)
			if err := errors.Join(err, parseErr); err != nil {
				t.Fatal(err)
			}
			for _, d := range crd.Among(objects) {
				for _, version := range d.Served() {
					s.add(t, d, version, ownCases(t, filepath.Dir(file), version))
				}
			}
		})
	}
	t.Logf("written suites notice %.1f%% of %d mutants: %d by a verdict, %d by a refusal's words; %d more are equivalent; the project's own notice %d, and alone %d",
		s.percent(), s.total, s.byVerdict, s.byWording, s.equivalent, s.own, s.onlyOwn)
	if s.total == 0 || s.percent() < 95 {
		t.Error("that is less than 95%")
	}
}

// ownCases returns those in the folder tests beside a CRD.
func ownCases(t *testing.T, dir, version string) (own []*suite.Case) {
	files, _ := filepath.Glob(filepath.Join(dir, "tests", "*.yaml"))
	for _, file := range files {
		suites, _, err := suite.Read(file, "")
		if err != nil {
			t.Fatal(err)
		}
		for _, each := range suites {
			own = append(own, each.Cases...)
		}
	}
	return slices.DeleteFunc(own, func(c *suite.Case) bool { return c.Version() != version })
}
