package source

import (
	"strings"
	"testing"
)

const sizePatch = `patches:
- target: {kind: CustomResourceDefinition}
  patch: |
    - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/size/maxLength, value: 3}
`

func TestAKustomizationKeepsTheLinesThatItDoesNotChange(t *testing.T) {
	inFolder(t, map[string]string{
		"base/kustomization.yaml": "resources: [crds/widgets.yaml]\n", "base/crds/widgets.yaml": widgets,
		"overlay/kustomization.yml": "resources: [../base]\n" + sizePatch,
	})
	wantText(t, mustRead(t, Options{}, "base"), widgets)
	for _, input := range []string{"overlay", "overlay/kustomization.yml"} {
		objects := mustRead(t, Options{}, input)
		wantText(t, objects, strings.Replace(widgets, "lines.\n", "lines.\n            maxLength: 3\n", 1))
		wantNames(t, objects, "widgets.example.com@widgets.yaml")
		if file, line := objects[0].Root.Get("spec", "scope").Position(); file != "base/crds/widgets.yaml" || line != 9 {
			t.Errorf("scope is at %s:%d", file, line)
		}
	}
}

func TestAKustomizationGivesWhatKustomizeBuilds(t *testing.T) {
	kustomize := tool(t, "kustomize")
	const common = "resources: [a/maps.yaml, b/maps.yaml, widgets.yaml]\nnamePrefix: x-\nnamespace: system\n" +
		"configMapGenerator: [{name: made, files: [template.yaml]}]\n" + sizePatch
	for _, kustomization := range []string{common, common + "buildMetadata: [originAnnotations]\n", common + "sortOptions: {order: fifo}\n"} {
		inFolder(t, map[string]string{
			"kustomization.yaml": kustomization, "widgets.yaml": widgets, "template.yaml": "{{ if .a }}\n",
			"a/maps.yaml": configMap("one") + "---\n" + configMap("one-more"), "b/maps.yaml": configMap("two"),
		})
		sameObjects(t, kustomization, mustRead(t, Options{}, "."), run(t, kustomize, "build", "."))
	}
}

func TestABadKustomizationNamesTheFileAtFault(t *testing.T) {
	inFolder(t, map[string]string{
		"broken/kustomization.yaml": "resources: [a.yaml]\n", "broken/a.yaml": widgets + "  scope: Cluster\n",
		"missing/kustomization.yaml": "resources: [gone.yaml]\n",
		"syntax/kustomization.yaml":  "resources:\n- a\n b: c\n",
		"typo/kustomization.yaml":    "resources: [a.yaml]\n", "typo/a.yaml": widgets + "            patern: a\n",
	})
	wantError(t, Options{}, "broken,missing,syntax,typo", `broken/a.yaml:22: duplicate key "scope"`,
		"missing: kustomize failed:", "gone.yaml", "syntax/kustomization.yaml:3:", `typo/a.yaml:22: unknown schema keyword "patern"`)
}

func TestAFileOutsideAKustomizationGetsTheWayToReadIt(t *testing.T) {
	inFolder(t, map[string]string{"overlay/kustomization.yaml": "resources: [../widgets.yaml]\n", "widgets.yaml": widgets})
	wantHint(t, "overlay", "`kustomize build --load-restrictor LoadRestrictionsNone overlay` to the input `-`")
}
