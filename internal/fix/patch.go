package fix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/inline"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// patchesFor returns, for each fix, the entries of crdpatch.yaml's patches that make it. Each expects those before it to have run.
func patchesFor(d crd.Definition, fixes ...report.Fix) ([][]*manifest.Node, error) {
	d = crd.Of(d.Clone())
	steps := make([][]step, len(fixes))
	for at, f := range fixes {
		var err error
		if steps[at], err = locate(d, f.Edits); err != nil {
			return nil, err
		}
	}
	patches := make([][]*manifest.Node, len(fixes))
	for at := range steps {
		for _, s := range steps[at] {
			if !s.isDone() {
				patches[at] = withPatch(patches[at], s.patch(d))
				s.apply()
			}
		}
	}
	return patches, nil
}

// withPatch appends a patch, or adds its keywords to the schema patch before it.
func withPatch(patches []*manifest.Node, next *manifest.Node) []*manifest.Node {
	if len(patches) == 0 {
		return append(patches, next)
	}
	last := patches[len(patches)-1]
	if last.Get("schema") == nil || next.Get("schema") == nil || !last.Get("version").Equal(next.Get("version")) {
		return append(patches, next)
	}
	field := next.Get("schema").Children[0]
	if last.Get("schema", field.Key, field.Children[0].Key) != nil {
		return append(patches, next)
	}
	add(last.Ensure("schema", field.Key), field.Children[0].Key, field.Children[0])
	return patches
}

func (s step) patch(d crd.Definition) *manifest.Node {
	patch := mapOf("crd", manifest.NewString(d.Name()))
	atField := func(operation string, value *manifest.Node) *manifest.Node {
		if s.Version != "" {
			add(patch, "version", manifest.NewString(s.Version))
		}
		if value == nil {
			return add(patch, operation, manifest.NewString(s.Path))
		}
		return add(patch, operation, mapOf(s.Path, value.Detached(nil)))
	}
	switch rule := s.rule(); {
	case s.Op == report.Respell:
		return add(patch, "respell", manifest.NewBool(true))
	case s.removesField():
		return atField("remove", nil)
	case s.declaresMeta():
		return atField("embeddedMeta", nil)
	case s.Op == report.Append && s.keyword() == crd.XValidations:
		return atField("addRule", s.value)
	case s.Op == report.Append && s.keyword() != "":
		return atField("schema", mapOf(s.keyword(), cmp.Or(s.node().Clone(), manifest.NewList()).Append(s.value.Clone())))
	case rule != nil && s.Op == report.Remove && len(s.Keys) == 2:
		return atField("removeRule", rule.Get("rule"))
	case rule != nil && s.Op == report.Set && len(s.Keys) == 3:
		return atField("editRule", add(mapOf("was", rule.Get("rule").Detached(nil)), s.Keys[2], s.value.Clone()))
	case s.keyword() != "" && s.Op == report.Remove:
		return atField("schema", mapOf(s.keyword(), &manifest.Node{}))
	case s.schema != nil && s.Op == report.Remove && len(s.Keys) == 2 && s.place[1].Is(manifest.List) && len(s.place[1].Children) > 1:
		return atField("schema", mapOf(s.Keys[0], s.rest()))
	case s.schema != nil && s.Op == report.Set && !s.node().Is(manifest.Map) && !slices.ContainsFunc(s.place[:len(s.place)-1], isList):
		// A schema patch merges a map into one that is there, and cannot reach into a list.
		return atField("schema", nested(s.Keys, s.value))
	}
	return add(patch, "patch", manifest.NewString(inline.YAML(s.operations(d))))
}

// declaresMeta reports whether the edit is just what the embeddedMeta patch does.
func (s step) declaresMeta() bool {
	usual := manifest.NewMap()
	edit.DeclareMeta(usual)
	return s.Op == report.Set && s.keyword() == "properties" && len(s.node().Entries()) == 0 && s.value.Equal(usual.Get("properties"))
}

// operations spells the edit as a JSON 6902 patch. It tests an item first, since another may take its index.
func (s step) operations(d crd.Definition) *manifest.Node {
	operations := manifest.NewList()
	do := func(op string, node *manifest.Node, below []string, value *manifest.Node) {
		pointer := ""
		for _, key := range append(finding.KeysTo(d.Root, node), below...) {
			pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
		}
		operation := add(mapOf("op", manifest.NewString(op)), "path", manifest.NewString(pointer))
		if value != nil {
			add(operation, "value", value.Clone())
		}
		operations.Append(operation)
	}
	for at, node := range s.place[1:] {
		if name := node.Get("name"); s.place[at].Is(manifest.List) && name != nil && name != s.node() {
			do("test", name, nil, name)
		} else if s.place[at].Is(manifest.List) && node == s.node() {
			do("test", node, nil, node)
		}
	}
	switch value := s.value; {
	case s.Op == report.Remove:
		do("remove", s.removed().End(), nil, nil)
	case s.node() != nil && s.Op == report.Set:
		do("replace", s.node(), nil, value)
	case s.node() != nil:
		do("add", s.node(), []string{"-"}, value)
	default:
		if s.Op == report.Append {
			value = manifest.NewList(value.Clone())
		}
		do("add", s.place.End(), s.missing[:1], nested(s.missing[1:], value))
	}
	return operations
}

func isList(node *manifest.Node) bool { return node.Is(manifest.List) }

// nested returns a copy of a value, inside a map for each key.
func nested(keys []string, value *manifest.Node) *manifest.Node {
	value = value.Clone()
	for _, key := range slices.Backward(keys) {
		value = mapOf(key, value)
	}
	return value
}

func mapOf(key string, value *manifest.Node) *manifest.Node {
	return add(manifest.NewMap(), key, value)
}

// add puts an entry at the end of a map, where Set would sort it in.
func add(to *manifest.Node, key string, value *manifest.Node) *manifest.Node {
	value.Key = key
	to.Children = append(to.Children, value)
	return to
}

// forConfig keeps the config from reading a patch's ${ as a var.
func forConfig(patch *manifest.Node) *manifest.Node {
	for node := range patch.All() {
		node.Key, node.Value = inline.Escape(node.Key), inline.Escape(node.Value)
	}
	return patch
}
