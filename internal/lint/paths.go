package lint

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/jsonpath"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// deadPath finds a printer column or a scale path that names no field, or one of the wrong type.
func (v *version) deadPath() {
	for _, column := range v.Original.Columns(v.name) {
		v.warnOfUnparsable(column)
	}
	for _, named := range v.Original.FieldPaths(v.name) {
		if named.Column == nil && named.Key == "" {
			continue // a server refuses a selectable field that is not there
		}
		if !slices.ContainsFunc(append(named.Filters, named.Steps), func(steps manifest.Path) bool { return v.warnOfMissing(named, steps) }) && named.IsWhole {
			v.warnOfType(named)
		}
	}
}

// warnOfUnparsable parses a path as the server does when it first prints a table. Installing the CRD checks only the first dot.
func (v *version) warnOfUnparsable(column *manifest.Node) {
	path, name := crd.ColumnPath(column), "the column "+column.Get("name").Text()
	if _, err := jsonpath.Parse(name, "{"+path.Text()+"}"); err != nil {
		v.warnAt(nil, path, report.Finding{
			Rule: finding.DeadPath, Subject: name,
			Message: fmt.Sprintf("the server cannot parse the path of %s, so it prints neither that column nor any after it: %v", name, err),
			Hint:    "Name one field: a column cannot compute a value.", Fixes: []report.Fix{v.removal(crd.FieldPath{Column: column})},
		})
	}
}

// removal takes out the column, or the scale subresource, that has the path.
func (v *version) removal(named crd.FieldPath) report.Fix {
	if named.Column != nil {
		return safeFix("Remove the column", finding.RemoveNode(v.Original.Root, named.Column))
	}
	changes := "A request to /scale is now refused, and an object whose replicas are negative or no integer is no longer refused for that."
	return changingFix("Remove the scale subresource", changes, finding.RemoveNode(v.Original.Root, v.Original.Scale(v.name)))
}

// suggest names what a wrong name may be a slip for.
func suggest(wrong string, known []string) string {
	if nearest := typo.Nearest(wrong, known); nearest != wrong {
		return nearest
	}
	return ""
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
	f.Hint = "Correct the path, or declare the field."
	if nearest := suggest(steps[wrong].Name, known); nearest != "" {
		mended := strings.Replace(named.Node.Value, "."+steps[wrong].Name, "."+nearest, 1)
		fix := safeFix("Point it at "+mended, finding.SetNode(v.Original.Root, named.Node, manifest.NewString(mended)))
		if named.Column == nil {
			fix = changingFix(fix.Title, "/scale now works on that field, and an object whose value there does not suit it is refused.", fix.Edits...)
		}
		f.Hint, f.Fixes = "Did you mean "+mended+"?", []report.Fix{fix}
	}
	f.Fixes = append(f.Fixes, v.removal(named))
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
	f := report.Finding{Rule: finding.DeadPath, Subject: named.What, Message: fmt.Sprintf("%s needs the type %s, and %s has the type %s", named.What, wanted, named.Steps, typeOf(s))}
	f.Hint, f.Fixes = "Point it at another field.", []report.Fix{v.removal(named)}
	if named.Column != nil {
		f.Hint = "Give the column the field's type, or the type string, which shows any value."
		f.Fixes[0] = safeFix("Give the column the type string", finding.SetNode(v.Original.Root, named.Column.Get("type"), manifest.NewString("string")))
	}
	v.warnAt(nil, named.Node, f)
}
