package fix

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const kilnTypes = `// +groupName=example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Kiln fires pots.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=kiln;kl,scope=Cluster
// +kubebuilder:printcolumn:name="A, b=c",type=integer,JSONPath=".spec.nmae"
// +kubebuilder:printcolumn:name=Gone,type=string,JSONPath=".spec.gone"
// +kubebuilder:printcolumn:name=Lost,type=string,JSONPath=".spec.lost"
type Kiln struct {
	metav1.TypeMeta   ~json:",inline"~
	metav1.ObjectMeta ~json:"metadata,omitempty"~
	Spec              KilnSpec ~json:"spec"~
}

// KilnSpec is shared.
// +kubebuilder:validation:XValidation:message="not rule=x",rule="true"
// +kubebuilder:validation:XValidation:rule="self.name != 'mud'"
type KilnSpec struct {
	// +kubebuilder:validation:MaxLength=90
	Name string ~json:"name,omitempty"~
	// +kubebuilder:validation:Enum=a;b;c
	// +kubebuilder:default=a
	Mode    string            ~json:"mode,omitempty"~
	Hosts   []string          ~json:"hosts,omitempty"~
	Cones   Cones             ~json:"cones,omitempty"~
	Glazes  map[string]Glaze  ~json:"glazes,omitempty"~
	Labels  map[string]string ~json:"labels,omitempty"~
	Timeout *metav1.Duration  ~json:"timeout,omitempty"~
}

type Cones []string

type Glaze string
`

// kilnProject returns a module with the Kiln type, and its CRD as a YAML file.
func kilnProject(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	files := []output.File{
		{Path: filepath.Join(dir, "api/v1/types.go"), Data: []byte(strings.ReplaceAll(kilnTypes, "~", "`"))},
		{Path: filepath.Join(dir, "crdpatch.yaml"), Data: []byte("# Mine.\ninputs: kilns.yaml # the CRD\n")},
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile("../../testdata/example/" + name)
		must(t, err)
		files = append(files, output.File{Path: filepath.Join(dir, name), Data: data})
	}
	_, err := output.Write(t.Context(), files)
	must(t, err)
	generated, _ := read(t, dir, "./api/...", nil)
	must(t, os.WriteFile(filepath.Join(dir, "kilns.yaml"), manifest.Write([]*manifest.Object{generated.Object}), 0o644))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir, input string, overlay output.Overlay) (crd.Definition, Origins) {
	t.Helper()
	var sources source.GoSources
	objects, err := source.Read(t.Context(), []string{input}, source.Options{Dir: dir, Go: &sources, Overlay: overlay})
	must(t, err)
	return crd.Of(objects[0]), func(node *manifest.Node) (gosource.Origin, bool) { return sources.Origin(node.Position()) }
}

func field(text string) manifest.Path {
	path, _ := manifest.ParsePath(text)
	return path
}

// kilnFixes has an edit of each kind, at each kind of place.
func kilnFixes(d crd.Definition) (fixes []report.Fix) {
	text, number, columns := manifest.NewString, manifest.NewInt, d.Columns("v1")
	for _, e := range []report.Edit{
		finding.RemoveRule(field("spec"), slices.IndexFunc(d.Schema("v1").Get("properties", "spec", crd.XValidations).Items(), hasMessage)),
		finding.SetInRule(field("spec"), slices.IndexFunc(d.Schema("v1").Get("properties", "spec", crd.XValidations).Items(), lacksMessage),
			"rule", `has(self.name) && self.name != "${mud}" && self.name != ''`),
		finding.AddRule(field("."), "has(self.spec)", `it's "needed"`),
		finding.AddRule(field("spec.hosts[*]"), "self.size() > 0", "empty"),
		finding.SetKeyword(field("spec.name"), "maxLength", number(9)),
		finding.SetKeyword(field("spec.mode"), "default", text("b")),
		{Op: report.Remove, Path: "spec.mode", Keys: []string{"enum", "2"}},
		finding.SetKeyword(field("spec.hosts"), "maxItems", number(3)),
		finding.SetKeyword(field("spec.hosts[*]"), "maxLength", number(4)),
		finding.SetKeyword(field("spec.cones"), "maxItems", number(5)),
		finding.SetKeyword(field("spec.cones[*]"), "maxLength", number(6)),
		finding.SetKeyword(field("spec.glazes[*]"), "maxLength", number(7)),
		finding.SetKeyword(field("spec.timeout"), "pattern", text(`^\d+(s|m),$`)),
		finding.RemoveNode(d.Root, d.Spec("names", "shortNames").Items()[0]),
		finding.SetNode(d.Root, columns[0].Get("jsonPath"), text(".spec.name")),
		finding.RemoveNode(d.Root, columns[1]),
		finding.RemoveNode(d.Root, columns[2]),
	} {
		fixes = append(fixes, withVersions(report.Finding{Version: "v1", Fixes: []report.Fix{{Title: "Mend it", Edits: []report.Edit{e}}}})...)
	}
	return fixes
}

func hasMessage(rule *manifest.Node) bool   { return rule.Get("message") != nil }
func lacksMessage(rule *manifest.Node) bool { return !hasMessage(rule) }

// written makes all of Kiln's fixes at the first of their places, and returns the draft with the CRD that the edits should give.
func written(t *testing.T, dir string, places Places) (Draft, crd.Definition) {
	t.Helper()
	var changes []Change
	var edits []report.Edit
	for _, f := range kilnFixes(places.CRD) {
		ways := places.Changes(f)
		if len(ways) == 0 {
			t.Fatalf("there is no way to write %+v", f.Edits)
		}
		changes, edits = append(changes, ways[0]), append(edits, f.Edits...)
	}
	if fitting := Compatible(changes); len(fitting) != len(changes) {
		t.Fatalf("only the changes %v are compatible", fitting)
	}
	draft, _, err := Draft{Config: filepath.Join(dir, "crdpatch.yaml")}.With(changes)
	must(t, err)
	want, err := Applied(places.CRD, edits)
	must(t, err)
	return draft, want
}

func wantCRD(t *testing.T, got *manifest.Object, want crd.Definition, draft Draft) {
	t.Helper()
	if !got.Root.Equal(want.Root) {
		t.Errorf("got:\n%s\nwant:\n%s\nafter:\n%s", got.Root.JSON(), want.Root.JSON(), draft.Files.Diff())
	}
}

// controller-gen, the patches and the YAML reader are each the oracle for one spelling.
func TestEachSpellingOfAnEditGivesTheCRDThatWasTried(t *testing.T) {
	dir := kilnProject(t)
	inYAML, noOrigins := read(t, dir, "kilns.yaml", nil)
	t.Run("Go", func(t *testing.T) {
		d, origins := read(t, dir, "./api/...", nil)
		draft, want := written(t, dir, Places{CRD: d, Origins: origins})
		got, _ := read(t, dir, "./api/...", draft.Files)
		wantCRD(t, got.Object, want, draft)
		if _, ok := origins.goEdits(d, report.Fix{Edits: []report.Edit{finding.SetKeyword(field("spec.labels[*]"), "maxLength", manifest.NewInt(1))}}); ok {
			t.Error("no marker reaches the values of a map of strings")
		}
	})
	t.Run("config", func(t *testing.T) {
		draft, want := written(t, dir, Places{CRD: inYAML, Origins: noOrigins, Outputs: []string{""}, InEachOutput: true})
		text := draft.Files.Files()[0].Data
		cfg, err := config.Parse("crdpatch.yaml", text, nil)
		must(t, err)
		run := edit.NewRun(cfg.Top.Patches, edit.Options{})
		got, _, err := run.Apply([]*manifest.Object{inYAML.Object}, 0)
		must(t, errors.Join(err, run.Unmatched()))
		wantCRD(t, got[0], want, draft)
		if !strings.HasPrefix(string(text), "# Mine.\ninputs: kilns.yaml # the CRD\n") {
			t.Errorf("the config became:\n%s", text)
		}
	})
	t.Run("paste", func(t *testing.T) {
		for _, f := range kilnFixes(inYAML) {
			paste := Places{CRD: inYAML, Origins: noOrigins, Outputs: []string{""}}.Paste(f)
			cfg, err := config.Parse("crdpatch.yaml", []byte("patches:\n"+paste), nil)
			must(t, err)
			got, _, err := edit.NewRun(cfg.Top.Patches, edit.Options{}).Apply([]*manifest.Object{inYAML.Object}, 0)
			must(t, err)
			if want, _ := Applied(inYAML, f.Edits); !got[0].Root.Equal(want.Root) {
				t.Errorf("%s does not make the edit %+v", paste, f.Edits)
			}
		}
	})
	t.Run("YAML", func(t *testing.T) {
		draft, want := written(t, dir, Places{CRD: inYAML, Origins: noOrigins})
		got, _ := read(t, dir, "kilns.yaml", draft.Files)
		wantCRD(t, got.Object, want, draft)
	})
}

func TestGoLinesThatNoEditTouchesKeepTheirText(t *testing.T) {
	insert := []report.GoEdit{{Line: 4, New: "\t// +m\n"}, {Line: 4, From: 3, To: 6, Old: "int", New: "*int32"}}
	for before, want := range map[string]string{
		"package a\n\ntype T struct {\n\tA int  `a`\n\tB bool `b`\n}\n":     "package a\n\ntype T struct {\n\t// +m\n\tA *int32 `a`\n\tB bool   `b`\n}\n",
		"package   a\n\ntype T struct {\n\tA int\n}\n":                      "package   a\n\ntype T struct {\n\t// +m\n\tA *int32\n}\n",
		"package a\r\n\r\ntype T struct {\r\n\tA int\r\n}\r\n":              "package a\r\n\r\ntype T struct {\r\n\t// +m\r\n\tA *int32\r\n}\r\n",
		"package a\n\ntype T struct {\n\tA string // no longer an int\n}\n": "",
	} {
		if got, err := editedGo([]byte(before), insert); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q becomes %q, %v", before, got, err)
		}
	}
}

func TestFitKeepsTheItemsThatPassTogether(t *testing.T) {
	got := Fit([]int{4, 9, 3, 5, 2, 1}, func(items []int) bool {
		sum := 0
		for _, item := range items {
			sum += item
		}
		return sum <= 10
	})
	if !slices.Equal(got, []int{4, 3, 2, 1}) {
		t.Errorf("got %v", got)
	}
}
