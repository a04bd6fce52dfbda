package gotypes

import (
	"iter"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Field is one field of a CRD, with its schema and its Go type side by side.
type Field struct {
	Path   manifest.Path
	Schema *schema.Schema
	// Type is nil for a field that only the schema has.
	Type   *Type
	Parent *Field
}

// Fields yields the root and each field that the schema declares, outer ones first, as far as the Go types are known.
// The server itself looks after the root's apiVersion, kind and metadata.
func Fields(root *schema.Schema, kind *Type) iter.Seq[*Field] {
	return func(yield func(*Field) bool) { (&Field{Schema: root, Type: kind}).walk(yield) }
}

func (f *Field) walk(yield func(*Field) bool) bool {
	if !yield(f) {
		return false
	}
	if f.Type == nil || f.Type.Form != Struct && f.Type.Form != List && f.Type.Form != Map {
		return true
	}
	below := func(step manifest.Step, inner *schema.Schema) bool {
		return inner == nil || inner.Implied || (&Field{f.Path.Below(step), inner, f.Type.At(manifest.Path{step}), f}).walk(yield)
	}
	for _, name := range f.Schema.Names {
		isServers := f.Schema.IsRoot() && (name == "apiVersion" || name == "kind" || name == "metadata")
		if !isServers && !below(manifest.Step{Name: name}, f.Schema.Fields[name]) {
			return false
		}
	}
	return below(manifest.Step{Each: true}, f.Schema.Item) && below(manifest.Step{Each: true}, f.Schema.Value)
}

// Declaration returns the type of the nearest struct field: the field's own, or that of the list or map that holds it. At the root it is nil.
func (f *Field) Declaration() *Type {
	for ; f != nil; f = f.Parent {
		if f.Type != nil && f.Type.Field != nil {
			return f.Type
		}
	}
	return nil
}

// InDependency reports whether a dependency declares the field, so that the project cannot change it.
func (f *Field) InDependency() bool {
	if f.Type == nil {
		return f.Parent.Type.IsDependency
	}
	declaration := f.Declaration()
	return declaration != nil && !declaration.Packages.Declares(declaration.Field)
}

// InDependency is [Field.InDependency] for a path below a kind. Inside a Custom type, it is true of a dependency's.
func (t *Type) InDependency(path manifest.Path) (inDependency bool) {
	for _, step := range path {
		inner := t.At(manifest.Path{step})
		if inner == nil {
			return inDependency || t.IsDependency && t.Form != Raw
		} else if inner.Field != nil {
			inDependency = !inner.Packages.Declares(inner.Field)
		}
		t = inner
	}
	return inDependency
}

// InStatus reports whether the field lies in the object's status.
func (f *Field) InStatus() bool { return len(f.Path) > 0 && f.Path[0].Name == "status" }

// IsWatched reports whether a CEL rule or a junctor above the field may depend on its value.
func (f *Field) IsWatched() bool {
	name := crd.LastName(f.Path)
	for above := f.Parent; above != nil; above = above.Parent {
		below := f.Path[len(above.Path):]
		holdsOnlyItems := !slices.ContainsFunc(below, manifest.Step.IsName)
		if len(above.Schema.Branches()) > 0 || slices.ContainsFunc(above.Schema.Rules, func(rule *schema.Rule) bool {
			tree := rule.Parsed().Tree
			return tree == nil || holdsOnlyItems || slices.Contains(tree.Fields(), name) || rule.IsTransition() && readsOldValue(tree, below)
		}) {
			return true
		}
	}
	return false
}

// readsOldValue reports whether an expression uses, as a whole, a part of oldSelf that holds the path.
func readsOldValue(e *syntax.Expr, path manifest.Path) bool {
	var names []string
	root := e
	for root.Is(syntax.Field, syntax.Has) {
		names, root = slices.Insert(names, 0, root.Property()), root.Args[0]
	}
	if root.Is(syntax.Variable) {
		// A selected name may be a map's key.
		return root.Name == syntax.OldSelf && !e.Is(syntax.Has) && len(names) <= len(path) &&
			slices.EqualFunc(names, path[:len(names)], func(name string, step manifest.Step) bool { return step.Each || step.Name == name })
	}
	return slices.ContainsFunc(root.Args, func(arg *syntax.Expr) bool { return readsOldValue(arg, path) })
}
