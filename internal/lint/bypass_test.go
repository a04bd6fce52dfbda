package lint

import (
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/fix"
	"github.com/crdpatch/crdpatch/report"
)

func validatorOf(t *testing.T, d crd.Definition) *apiserver.Validator {
	t.Helper()
	v, err := apiserver.New(d, "v1")
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestClosingABypassLeavesItemsRemovable(t *testing.T) {
	d := definitionOf(t, "{type: object, properties: {pools: {type: object, additionalProperties: {type: object, properties: {namespace: "+lasting+"}}}}}}")
	found := Check(t.Context(), subjectOf(d))
	edit := found[0].Fixes[0].Edits[0]
	edit.Version = "v1"
	fixed, err := fix.Applied(d, []report.Edit{edit})
	if err != nil || len(Check(t.Context(), subjectOf(fixed))) > 0 || !strings.Contains(string(edit.Value), "self.__namespace__") {
		t.Fatalf("%v: %s does not end the warning on each release", err, edit.Value)
	}
	with := func(pools map[string]any) map[string]any {
		return map[string]any{"apiVersion": "example.com/v1", "kind": "Kiln", "metadata": map[string]any{"name": "a"}, "spec": map[string]any{"pools": pools}}
	}
	v, stored := validatorOf(t, fixed), with(map[string]any{"a": map[string]any{"namespace": "x"}})
	_, withoutItem := v.Update(stored, with(map[string]any{}), false)
	_, withoutField := v.Update(stored, with(map[string]any{"a": map[string]any{}}), false)
	if len(withoutItem) > 0 || len(withoutField) == 0 {
		t.Errorf("removing the item gives %v, and removing its field %v", withoutItem, withoutField)
	}
}
