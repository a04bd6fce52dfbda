package config

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/manifest"
)

// maxExpansion bounds the text that all uses of vars give together. Vars that repeat each other grow without end.
const maxExpansion = 8 << 20

var referencePattern = regexp.MustCompile(`\$\$\{|\$\{[^{}]*\}?`)

// expandAll replaces each ${name} in the file's keys and values, and gives each key as it was spelled.
func (d *decoder) expandAll(root *manifest.Node, flags map[string]string) {
	vars := d.readVars(root.Get("vars"), flags)
	for _, section := range root.Entries() {
		if section.Key != "vars" {
			d.expandTree(section, vars)
		}
	}
}

// readVars gives each var its value. One may use those above it.
func (d *decoder) readVars(section *manifest.Node, flags map[string]string) map[string]string {
	vars := map[string]string{}
	maps.Copy(vars, flags)
	for _, entry := range section.Entries() {
		entry.Key = entry.KeyLiteral()
		var from Var
		if entry.Is(manifest.Map) {
			d.decodeStruct(entry, entry.Key, reflect.ValueOf(&from).Elem())
		}
		// A var that --var sets needs neither its file nor a value.
		if _, given := flags[entry.Key]; given {
			continue
		}
		value := ""
		switch {
		case from.File != "":
			value = strings.TrimSpace(d.readText(entry, d.expand(entry, from.File, vars)))
		case entry.Is(manifest.Null) || entry.Is(manifest.Map) && len(entry.Children) == 0:
			d.fail(entry, "Give it text or {file: NAME}, or pass --var "+entry.Key+"=VALUE.", "the var %s has no value", entry.Key)
		case !entry.Is(manifest.Map):
			value, _ = d.text(entry, entry.Key)
			value = d.expand(entry, value, vars)
		}
		vars[entry.Key] = value
	}
	return vars
}

func (d *decoder) expandTree(node *manifest.Node, vars map[string]string) {
	node.Key = d.expand(node, node.KeyLiteral(), vars)
	if node.Is(manifest.String) {
		node.Value = d.expand(node, node.Value, vars)
	}
	for _, child := range node.Children {
		d.expandTree(child, vars)
	}
}

func (d *decoder) expand(at *manifest.Node, text string, vars map[string]string) string {
	return referencePattern.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$${" {
			return "${"
		}
		name, closed := strings.CutSuffix(reference[len("${"):], "}")
		value, known := vars[name]
		switch {
		case !closed:
			d.fail(at, "Write $${ for the text ${.", "%q has no closing }", reference)
		case !known:
			hint := edit.Suggest(name, slices.Collect(maps.Keys(vars))) +
				" Set it under vars or with --var; the environment is not read. Write $${ for the text ${."
			d.fail(at, strings.TrimSpace(hint), "unknown var %s", reference)
		case d.expanded+len(value) > maxExpansion:
			if d.expanded <= maxExpansion {
				d.fail(at, "", "%s takes the vars past their limit of %d MiB, counting each use", reference, maxExpansion>>20)
			}
			d.expanded = maxExpansion + 1
			return ""
		default:
			d.expanded += len(value)
			return value
		}
		return reference
	})
}
