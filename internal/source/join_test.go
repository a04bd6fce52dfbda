package source

import (
	"strings"
	"testing"
)

func TestCRDsOfOneNameAreJoinedUnderTheFirst(t *testing.T) {
	second := strings.NewReplacer("name: v1", "name: v2", "Namespaced", "Cluster", "\n", "\r\n").Replace(widgets)
	inFolder(t, map[string]string{"a.yaml": widgets + "---\n" + configMap("between"), "b.yaml": second})
	added := strings.NewReplacer("name: v1", "name: v2", "storage: true", "storage: false").Replace(widgets[strings.Index(widgets, "  - name"):])
	wantText(t, mustRead(t, Options{}, "."), widgets+added+"---\n"+configMap("between"))
}

const betaHead = "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\nspec:\n"

func TestJoinedV1beta1VersionsKeepTheirOwnSchemasAndShareTheRest(t *testing.T) {
	inFolder(t, map[string]string{
		"a.yaml": betaHead + "  subresources: {status: {}}\n  validation: {openAPIV3Schema: {title: one}}\n  version: v1\n",
		"b.yaml": betaHead + "  subresources: {status: {}}\n  validation: {openAPIV3Schema: {title: two}}\n  version: v2\n",
	})
	wantText(t, mustRead(t, Options{}, "."), betaHead+`  subresources: {status: {}}
  version: v1
  versions:
  - name: v1
    schema: {openAPIV3Schema: {title: one}}
    served: true
    storage: true
  - name: v2
    schema: {openAPIV3Schema: {title: two}}
    served: true
    storage: false
`)
}

func TestCRDsThatCannotBeJoinedNameBothPlaces(t *testing.T) {
	inFolder(t, map[string]string{"a.yaml": widgets, "b.yaml": widgets, "beta.yaml": betaHead + "  version: v2\n"})
	wantError(t, Options{}, "a.yaml,b.yaml", "b.yaml:11: version v1 of widgets.example.com is defined twice, first at a.yaml:11")
	wantError(t, Options{}, "a.yaml,beta.yaml", "beta.yaml:1:", "cannot be joined with the apiextensions.k8s.io/v1 one at a.yaml:2")
}
