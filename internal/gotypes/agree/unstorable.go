package agree

import (
	"fmt"
	"go/types"
	"math"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func (v *version) findUnstorable(field *gotypes.Field) {
	if field.Type != nil && field.Schema.Kinds()&field.Type.Kinds() != 0 {
		v.findLostConstants(field)
		v.findLostRange(field)
	}
}

// findLostConstants reports the constants that no field of their type takes. One that only some fields refuse was left out on purpose,
// and so was one of a dependency's type on the project's own field.
func (v *version) findLostConstants(field *gotypes.Field) {
	own := field.Type
	if own.IsDependency && !field.InDependency() {
		return
	}
	var names []string
	var values []any
	for _, constant := range own.Constants() {
		_, isSent := own.Sends(constant.Value)
		if isSent && !slices.Contains(values, constant.Value) && !field.Schema.Accepts(constant.Value) && !v.isTakenElsewhere(own, constant.Value) {
			names, values = append(names, constant.Name), append(values, constant.Value)
		}
	}
	if len(values) == 0 {
		return
	}
	f, ok := v.refusalOf(field, values[0])
	if !ok {
		return
	}
	f.Message = fmt.Sprintf("the server refuses %s, the constant %s of the type %s", schema.Spell(values[0]), names[0], own.Name)
	if len(names) > 1 {
		f.Message += ", and also " + listed(names[1:])
	}
	var fixes []report.Fix
	if enum := field.Schema.Source.Get("enum"); enum != nil {
		wider := enum.Clone()
		for _, value := range values {
			option, _ := manifest.ParseNode("", []byte(schema.Spell(value))) // JSON is YAML
			wider.Append(option)
		}
		f.File, f.Line = enum.Position()
		f.Hint = "Add each value to the enum, or remove its constant."
		fixes = []report.Fix{{
			Title: "Add the constants to the enum", Changes: "The values of " + strings.Join(names, ", ") + " are now let in.",
			Edits: []report.Edit{finding.SetKeyword(field.Path, "enum", wider)},
		}}
	}
	key := keyOf(finding.GoUnstorable, own.Name, field)
	key.of = own.Named
	v.add(key, field, f, fixes)
}

func (c *checker) isTakenElsewhere(of *gotypes.Type, value any) bool {
	return of.Packages.IsGatedValue(value) || slices.ContainsFunc(c.schemasByType()[of.Named], func(node *manifest.Node) bool {
		other, err := schema.Read(node)
		return err == nil && other.Accepts(value)
	})
}

func (c *checker) findSchemasByType() map[*types.TypeName][]*manifest.Node {
	found := map[*types.TypeName][]*manifest.Node{}
	for _, d := range c.Neighbours {
		for _, version := range d.VersionNames() {
			kind := c.TypeOf(d, version)
			manifest.Walk(d.Schema(version), func(f *manifest.Field) bool {
				own := kind.At(f.Path())
				if own != nil && own.Named != nil && f.Schema.Get("type") != nil {
					found[own.Named] = append(found[own.Named], f.Schema)
				}
				return own != nil
			})
		}
	}
	return found
}

// findLostRange reports an unsigned integer whose upper half the server refuses, though no marker says so.
func (v *version) findLostRange(field *gotypes.Field) {
	own := field.Schema
	isBounded := own.Maximum != nil || len(own.Enum)+len(own.All) > 0 || slices.ContainsFunc(own.Rules, (*schema.Rule).OnCreate)
	if field.Type.Form != gotypes.Integer || own.Type != "integer" || isBounded {
		return
	}
	var value any
	var fix report.Fix
	switch _, most := field.Type.Range(); most {
	case math.MaxUint64:
		const largestExact = 1 << 53
		value = float64(1e19)
		fix = report.Fix{Title: "Say how large it gets", Changes: "Values above 2^53 are now refused.", Edits: []report.Edit{finding.SetKeyword(field.Path, "maximum", manifest.NewInt(largestExact))}}
	case math.MaxUint32:
		value = int64(most)
		fix = report.Fix{Title: "Give it the format int64, and the range of a uint32", Changes: "Values up to 4294967295 are now let in on each release, and larger ones on none.", Edits: []report.Edit{
			finding.SetKeyword(field.Path, "format", manifest.NewString("int64")), finding.SetKeyword(field.Path, "maximum", manifest.NewInt(math.MaxUint32)),
		}}
	default:
		return
	}
	newest := v.newest().Schema.At(field.Path)
	if newest.Accepts(value) || newest.MultipleOf != nil {
		return
	}
	f, ok := v.refusalOf(field, value)
	if !ok {
		return
	}
	f.Message = fmt.Sprintf("the server refuses the upper half of the range of %s, such as %s", field.Type.Name, schema.Spell(value))
	f.Hint = "Use a signed type, or say with a maximum that such values do not occur."
	if value == int64(math.MaxUint32) {
		f.Message += fmt.Sprintf(": it has the format int32, which Kubernetes checks from %s on", compat.NumberFormat.Since())
		f.SetReleases(v.Releases[len(v.lacking(compat.NumberFormat)):])
	}
	v.add(keyOf(finding.GoUnstorable, "range", field), field, f, []report.Fix{fix})
}

// refusalOf returns a finding with an object that the last release refuses for the field's value.
func (v *version) refusalOf(field *gotypes.Field, value any) (_ report.Finding, ok bool) {
	if !v.mayTry(field) {
		return report.Finding{}, false
	}
	found := v.search.Find(sample.Goal{Path: field.Path})
	if found == nil {
		return report.Finding{}, false
	}
	object := found.Object
	if readable := v.readable(object, nil); readable != nil {
		object = readable
	}
	object, _ = schema.With(object, found.At, value).(map[string]any)
	_, refusals := v.newest().Write(object)
	for _, refusal := range refusals {
		if refusal.IsAt(found.At) {
			return report.Finding{Witness: spell(object), Refusal: refusal.Brief()}, true
		}
	}
	return report.Finding{}, false
}
