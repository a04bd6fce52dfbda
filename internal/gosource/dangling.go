package gosource

import (
	"cmp"
	"fmt"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// findDangling reports each rule, column, scale path and list key that names a field which is gated off.
func (ix *index) findDangling(d crd.Definition) {
	add := func(version, path string, at *manifest.Node, what, field, gate string) {
		f := report.Finding{
			Rule: finding.GatedField, Subject: field, Severity: report.SeverityError, CRD: d.Name(), Version: version, Path: path,
			Message: fmt.Sprintf("%s names the field %s, which exists only with the gate %s", what, field, gate),
			Hint:    fmt.Sprintf("Gate the marker too: start it with +crdpatch:if:%s: in place of the plus.", gate),
		}
		f.File, f.Line = at.Position()
		ix.dangling = append(ix.dangling, f)
	}
	for _, version := range d.VersionNames() {
		for _, named := range d.FieldPaths(version) {
			schema := d.Schema(version)
			for _, step := range named.Steps {
				if gate := ix.off[schema][step.Name]; gate != "" {
					add(version, "", named.Node, named.What, step.Name, gate)
				}
				schema = crd.Below(schema, step)
			}
		}
	}
	d.Walk(func(version string, f *manifest.Field) bool {
		for _, key := range f.Schema.Get(crd.XListMapKeys).Items() {
			if gate := ix.off[f.Schema.Get("items")][key.Value]; gate != "" {
				add(version, f.Path().String(), key, "the list's key", key.Value, gate)
			}
		}
		for _, entry := range f.Schema.Get(crd.XValidations).Items() {
			var field, gate string
			note := func(owner *manifest.Node, name string) {
				if gate == "" {
					field, gate = name, ix.off[owner][name]
				}
			}
			for _, key := range []string{"rule", "messageExpression"} {
				if tree := syntax.Parse(entry.Get(key).Text(), entry.Get("optionalOldSelf").IsTrue()).Tree; tree != nil {
					follow(tree, map[string]*manifest.Node{syntax.Self: f.Schema, syntax.OldSelf: f.Schema}, note)
				}
			}
			if gate != "" {
				add(version, f.Path().String(), entry, "the rule", field, gate)
			}
		}
		return true
	})
}

// follow returns the schema of an expression's value, where it has one, and shows each field that it selects.
func follow(e *syntax.Expr, variables map[string]*manifest.Node, selects func(owner *manifest.Node, name string)) *manifest.Node {
	if len(e.Args) == 0 {
		return variables[e.Name]
	}
	first := follow(e.Args[0], variables, selects)
	if e.IsMacro() {
		variables[e.Name] = first.Get("items")
	}
	last := first
	for _, arg := range e.Args[1:] {
		// Only a choice's value is used below: that of its last branch with a schema.
		last = cmp.Or(follow(arg, variables, selects), last)
	}
	switch e.Op {
	case syntax.Field, syntax.Has:
		selects(first, e.Property())
		return crd.Below(first, manifest.Step{Name: e.Property()})
	case syntax.Index:
		return crd.Below(first, manifest.Step{Each: true})
	case syntax.Filter:
		return first
	case syntax.Choice:
		return last
	}
	return nil
}
