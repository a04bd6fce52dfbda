package lint

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// deadPath finds a printer column or a scale path that names no field, or one of the wrong type.
func (v *version) deadPath() {
	for _, named := range v.Original.FieldPaths(v.name) {
		if named.Column == nil && named.Key == "" {
			continue // a server refuses a selectable field that is not there
		}
		if !slices.ContainsFunc(append(named.Filters, named.Steps), func(steps manifest.Path) bool { return v.warnOfMissing(named, steps) }) && named.IsWhole {
			v.warnOfType(named)
		}
	}
}

// follow returns the schema that steps lead to, or nil with the first step that leads nowhere and the names that it could have.
func (v *version) follow(steps manifest.Path) (_ *schema.Schema, wrong int, known []string) {
	s := v.Schema
	for at, step := range steps {
		isList, isObject := s.Kinds()&schema.List != 0, s.Kinds()&schema.Object != 0
		switch {
		case s.Resource && step.Name == "metadata" && at+1 < len(steps):
			if next := steps[at+1]; !next.Each && !slices.Contains(metadataFields(), next.Name) {
				return nil, at + 1, metadataFields()
			}
			return schema.Anything(), 0, nil
		case step.Each && isList:
			s = s.Each()
		case step.Each && isObject:
			s = schema.Anything()
		case !step.Each && isObject && s.Field(step.Name) != nil:
			s = s.Field(step.Name)
		default:
			return nil, at, s.Names
		}
	}
	return s, 0, nil
}

func metadataFields() (names []string) {
	for field := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

func (v *version) warnOfMissing(named crd.FieldPath, steps manifest.Path) bool {
	s, wrong, known := v.follow(steps)
	if s != nil {
		return false
	}
	f := report.Finding{Rule: finding.DeadPath, Subject: named.What, Message: fmt.Sprintf("%s names no field: the schema has no %s", named.What, steps[:wrong+1])}
	nearest := suggest(steps[wrong].Name, known)
	mended := strings.Replace(named.Node.Value, "."+steps[wrong].Name, "."+nearest, 1)
	switch {
	case nearest != "" && v.isGenerated(named.Node):
		f.Hint = "Did you mean " + mended + "?"
	case nearest != "":
		f.Hint = v.patchHint("If you meant "+mended+", say so in the CRD, or", replacement(v.Original.Root, named.Node, mended))
	case named.Column != nil:
		f.Hint = v.removalHint("Correct the path, or remove the column", named.Column)
	default:
		f.Hint = v.removalHint("Declare the field, or remove the subresource", v.Original.Scale(v.name))
	}
	v.warnAt(nil, named.Node, f)
	return true
}

func (v *version) warnOfType(named crd.FieldPath) {
	// A column of strings prints any value.
	wanted := map[string]string{"specReplicasPath": "integer", "statusReplicasPath": "integer", "labelSelectorPath": "string"}[named.Key]
	kinds := map[string]schema.Kinds{"integer": schema.Integer, "string": schema.String}[wanted]
	if named.Column != nil {
		wanted = named.Column.Get("type").Text()
		kinds = map[string]schema.Kinds{"integer": schema.Number, "number": schema.Number, "boolean": schema.Boolean, "date": schema.String}[wanted]
	}
	s, _, _ := v.follow(named.Steps)
	if kinds == 0 || s.Kinds()&kinds != 0 {
		return
	}
	f := report.Finding{Rule: finding.DeadPath, Subject: named.What, Message: fmt.Sprintf("%s needs the type %s, and %s has the type %s", named.What, wanted, named.Steps, cmp.Or(s.Type, "int-or-string"))}
	switch {
	case named.Column == nil:
		f.Hint = v.removalHint("Point it at another field, or remove the subresource", v.Original.Scale(v.name))
	case v.isGenerated(named.Node):
		f.Hint = "Give the column type=string, which shows any value."
	default:
		f.Hint = v.patchHint("Give the column the type string, which shows any value", replacement(v.Original.Root, named.Column.Get("type"), "string"))
	}
	v.warnAt(nil, named.Node, f)
}
