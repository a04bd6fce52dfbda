package config

import (
	"encoding"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// decoder fills tagged Go values from nodes. Unlike a YAML library's, it goes on after an error,
// knows the line of each, and reads a scalar as the text that was written.
type decoder struct {
	// expanded counts the bytes that uses of vars have given.
	expanded int
	// dir is the folder that file names are relative to.
	dir  string
	errs []error
	// faulty holds the nodes that an error is about.
	faulty map[*manifest.Node]bool
}

func (d *decoder) fail(at *manifest.Node, hint, format string, args ...any) {
	err := manifest.ErrorAt(at, format, args...)
	err.Hint = hint
	d.errs, d.faulty[at] = append(d.errs, err), true
}

func (d *decoder) hasFault(node *manifest.Node) bool {
	return node != nil && (d.faulty[node] || slices.ContainsFunc(node.Children, d.hasFault))
}

// decode fills value, which is addressable, from the node. name is its key, for errors.
// A null leaves the zero value.
func (d *decoder) decode(node *manifest.Node, name string, value reflect.Value) {
	switch target := value.Addr().Interface().(type) {
	case *edit.Keywords:
		target.Node = node
	case *edit.VersionKeys:
		target.Node = node
	case *edit.Patch:
		d.decodePatch(node, target)
	case *Var: // read before all else, by readVars
	default:
		if !node.Is(manifest.Null) {
			d.decodeValue(node, name, value)
		}
	}
}

func (d *decoder) decodeValue(node *manifest.Node, name string, value reflect.Value) {
	switch target := value.Addr().Interface().(type) {
	case **manifest.Node:
		if d.isMap(node, name) {
			*target = node
		}
		return
	case encoding.TextUnmarshaler:
		if text, ok := d.text(node, name); ok {
			if err := target.UnmarshalText([]byte(text)); err != nil {
				d.fail(node, "", "%s: %v", name, err)
			}
		}
		return
	}
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		d.decodeValue(node, name, value.Elem())
	case reflect.Struct:
		d.decodeStruct(node, name, value)
	case reflect.Slice:
		if isEntries(value.Type()) {
			d.decodeEntries(node, name, value)
		} else {
			d.decodeList(node, name, value)
		}
	default:
		d.decodeScalar(node, name, value)
	}
}

func (d *decoder) decodeScalar(node *manifest.Node, name string, value reflect.Value) {
	// A ${var} is text, so "true" and "443" count too.
	switch value.Kind() {
	case reflect.Bool:
		if node.Value != "true" && node.Value != "false" {
			d.fail(node, "", "%s takes true or false, not %s", name, describe(node))
		}
		value.SetBool(node.Value == "true")
	case reflect.Uint:
		number, err := strconv.ParseUint(node.Value, 10, 31)
		if err != nil {
			d.fail(node, "", "%s takes a whole number, 0 or more, not %s", name, describe(node))
		}
		value.SetUint(number)
	default:
		text, _ := d.text(node, name)
		value.SetString(text)
	}
}

func (d *decoder) text(node *manifest.Node, name string) (string, bool) {
	switch node.Kind {
	case manifest.String:
		return node.Value, true
	case manifest.Bool, manifest.Number:
		return node.Literal(), true
	case manifest.Map:
		d.fail(node, "Put quotes around text that starts with {.", "%s takes text, not a map", name)
	default:
		d.fail(node, "", "%s takes text, not %s", name, describe(node))
	}
	return "", false
}

func (d *decoder) isMap(node *manifest.Node, name string) bool {
	if !node.Is(manifest.Map) {
		d.fail(node, "", "%s takes a map, not %s", name, describe(node))
	}
	return node.Is(manifest.Map)
}

func describe(node *manifest.Node) string {
	switch node.Kind {
	case manifest.Null:
		return "null"
	case manifest.Map:
		return "a map"
	case manifest.List:
		return "a list"
	default:
		return strconv.Quote(node.Literal())
	}
}

// decodeList takes one value as a list of one.
func (d *decoder) decodeList(node *manifest.Node, name string, list reflect.Value) {
	items := listOf(node)
	list.Set(reflect.MakeSlice(list.Type(), len(items), len(items)))
	for at, item := range items {
		if item.Is(manifest.Null) || item.Is(manifest.String) && item.Value == "" {
			d.fail(item, "", "%s has an empty entry", name)
		} else {
			d.decode(item, name, list.Index(at))
		}
	}
}

func listOf(node *manifest.Node) []*manifest.Node {
	if node == nil || node.Is(manifest.List) || node.Is(manifest.Null) {
		return node.Items()
	}
	return []*manifest.Node{node}
}

// isEntries reports whether the type is some edit.Entries.
func isEntries(t reflect.Type) bool { return strings.HasPrefix(t.Name(), "Entries[") }

func (d *decoder) decodeEntries(node *manifest.Node, name string, entries reflect.Value) {
	if !d.isMap(node, name) {
		return
	}
	entries.Set(reflect.MakeSlice(entries.Type(), len(node.Children), len(node.Children)))
	for at, child := range node.Children {
		key := *child
		key.Kind, key.Value, key.Children = manifest.String, child.Key, nil
		entry := entries.Index(at)
		entry.FieldByName("Source").Set(reflect.ValueOf(child))
		d.decodeValue(&key, name, entry.FieldByName("Key"))
		value := entry.FieldByName("Value")
		if child.Is(manifest.Null) && value.Kind() == reflect.Uint {
			d.decodeScalar(child, child.Key, value)
		}
		d.decode(child, child.Key, value)
	}
}

func (d *decoder) decodeStruct(node *manifest.Node, name string, value reflect.Value) {
	if !d.isMap(node, name) {
		return
	}
	if source := value.FieldByName("Source"); source.IsValid() {
		source.Set(reflect.ValueOf(node))
	}
	keys, fields := keysOf(value.Type())
	for _, entry := range node.Children {
		if at := slices.Index(keys, entry.Key); at >= 0 {
			d.decode(entry, entry.Key, value.FieldByIndex(fields[at].Index))
		} else {
			d.unknownKey(entry, node, value.Type(), keys)
		}
	}
}

// keysOf returns the keys that a struct takes, and the field of each.
func keysOf(t reflect.Type) (keys []string, fields []reflect.StructField) {
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("json"); key != "" && key != "-" {
			keys, fields = append(keys, key), append(fields, field)
		}
	}
	return keys, fields
}

func (d *decoder) unknownKey(entry, parent *manifest.Node, t reflect.Type, known []string) {
	what, hint := "key", edit.Suggest(entry.Key, known)
	hasOperation := slices.ContainsFunc(edit.Operations(), func(name string) bool { return parent.Get(name) != nil })
	switch {
	case t == reflect.TypeFor[edit.Patch]() && !hasOperation:
		what = "operation"
		if typo.Nearest(entry.Key, known) == "" {
			hint = "The operations are " + strings.Join(edit.Operations(), ", ") + "."
		}
	case t == reflect.TypeFor[document]() && (entry.Key == "path" || entry.Key == "extends"):
		hint = "It belongs to an output, as in outputs: {crds: {path: config/crd/bases}}."
	case entry.Is(manifest.Null) && strings.Contains(entry.Key, " "):
		hint = "Within { }, a comma ends a value: put quotes around text that has one."
	}
	d.fail(entry, hint, "unknown %s %q", what, entry.Key)
}

func (d *decoder) decodePatch(node *manifest.Node, patch *edit.Patch) {
	before := len(d.errs)
	d.decodeStruct(node, "a patch", reflect.ValueOf(patch).Elem())
	// The faults of a half-read patch would only repeat those that stopped its reading.
	if len(d.errs) == before {
		d.errs = append(d.errs, report.Split(patch.Prepare(d.dir))...)
	}
	if len(d.errs) > before {
		d.faulty[node] = true
	}
}
