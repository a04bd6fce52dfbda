//go:build corpus

package diff_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

var stride = flag.Int("stride", 5, "put back one in this many of the corpus's constraints; all take minutes")

func readSet(t *testing.T, folder string) []*manifest.Object {
	t.Helper()
	objects, err := source.Read(t.Context(), []string{filepath.Join("../../../shared/corpus", folder)}, source.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(objects, func(o *manifest.Object) bool { return !o.IsCRD() })
}

func lines(findings []report.Finding, keep func(report.Finding) bool) string {
	var text strings.Builder
	for _, f := range findings {
		if name, _, _ := strings.Cut(f.CRD, "."); keep(f) {
			fmt.Fprintln(&text, name, f.Version, f.Path, brief([]report.Finding{f}))
		}
	}
	return text.String()
}

func TestCorpusADependencyBumpShowsOnlyItsRealChanges(t *testing.T) {
	findings := compare(t, patches.NewEngine(), readSet(t, "giantswarm/previous"), readSet(t, "giantswarm/crds"))
	got := lines(findings, func(f report.Finding) bool {
		return f.Effect != report.Docs || !strings.Contains(f.CRD, "machinepools.")
	})
	if want := "azuremachinepools v1alpha3 spec.template.dataDisks[*].managedDisk field-added compatible\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestCorpusAGatewayAPIReleaseIsDecidedAndAServerAgrees(t *testing.T) {
	old, next := readSet(t, "gateway-api/previous"), readSet(t, "gateway-api/crds")
	findings := compare(t, patches.NewEngine(), old, next)
	want := `gateways v1 spec.listeners cel breaking+
gateways v1beta1 spec.listeners cel breaking+
httproutes v1 spec.rules minItems breaking+
httproutes v1beta1 spec.rules minItems breaking+
referencegrants v1beta1 spec required breaking+
`
	if got := lines(findings, func(f report.Finding) bool { return f.Severity == report.SeverityError }); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	c := newCluster(t)
	var pairs []installedPair
	for _, crd := range old {
		at := slices.IndexFunc(next, func(o *manifest.Object) bool { return o.Name() == crd.Name() })
		own := slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return f.CRD != crd.Name() })
		pairs = append(pairs, c.prepare(t, crd, next[at], own)...)
	}
	confirm(t, pairs)
}

// Each constraint of a CRD's first version is taken out in turn, so that putting it back is a
// tightening among real required fields, patterns and rules. Some are implied by the others.
func TestCorpusConstraintsPutBackIntoGatewayAPIGetAWitness(t *testing.T) {
	engine := patches.NewEngine()
	var count, shown, implied, open int
	for _, crd := range readSet(t, "gateway-api/crds") {
		crd.Root.Get("spec", "versions").Children = crd.Root.Get("spec", "versions").Children[:1]
		eachLoosening(crd, func(loose *manifest.Object) {
			count++
			if count%*stride != 0 {
				return
			}
			for _, f := range compare(t, engine, []*manifest.Object{loose}, []*manifest.Object{crd}) {
				switch {
				case f.Rule == "min-version":
				case f.Witness != nil || f.Update != nil:
					shown++
				case f.Effect == report.Compatible:
					implied++
				default:
					open++
					t.Log(strings.TrimSpace(details([]report.Finding{f})))
				}
			}
		})
	}
	t.Logf("%d have a witness, %d are proved to be implied, %d have neither", shown, implied, open)
	if shown == 0 || shown < 9*open {
		t.Error("fewer than 90% have a witness")
	}
}

func eachLoosening(crd *manifest.Object, visit func(loose *manifest.Object)) {
	loose := crd.Clone()
	manifest.Walk(loose.Schemas()[0].Root, func(field *manifest.Field) bool {
		if field.InBranch {
			return false
		}
		for _, keyword := range slices.Clone(field.Schema.Children) {
			switch keyword.Key {
			case "required", "x-kubernetes-validations":
				whole := keyword.Children
				for at := range whole {
					keyword.Children = slices.Concat(whole[:at], whole[at+1:])
					visit(loose)
				}
				keyword.Children = whole
			case "enum", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "maxProperties", "oneOf":
				field.Schema.Delete(keyword.Key)
				visit(loose)
				field.Schema.Set(keyword.Key, keyword)
			}
		}
		return true
	})
}
