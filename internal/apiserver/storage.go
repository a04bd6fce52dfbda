package apiserver

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Read returns an object as the server reads it from storage in this version: pruned and defaulted, but not validated.
// The result shares with the object, and with the schema, what it can. So it is only to be read.
func (v *Validator) Read(object map[string]any) map[string]any {
	if hasNothingToPrune(v.Schema, object) {
		read, _ := withDefaults(v.Schema, object)
		return read.(map[string]any)
	}
	read := v.prune(object)
	defaulting.Default(read, v.Schema.Structural())
	return read
}

// Converted is Read for an object that is stored in another version. A conversion prunes, and gives no defaults.
func (v *Validator) Converted(object map[string]any) map[string]any {
	if hasNothingToPrune(v.Schema, object) {
		return object
	}
	return v.prune(object)
}

func (v *Validator) prune(object map[string]any) map[string]any {
	pruned, _ := v.Schema.Pruned(object).(map[string]any)
	// It drops what is malformed in an embedded resource's metadata, and so has no error to give.
	_ = objectmeta.Coerce(nil, pruned, v.Schema.Structural(), false, true)
	return pruned
}

// hasNothingToPrune reports whether the server surely keeps all of a value. That is true of nearly each
// object that a cluster holds, and takes a tenth of the time that the library needs to copy and prune it.
func hasNothingToPrune(field *schema.Schema, value any) bool {
	keeps := func(declared *schema.Schema, part any) bool {
		return declared == nil && field.KeepsUnknown || declared != nil && hasNothingToPrune(declared, part)
	}
	switch value := value.(type) {
	case nil:
		return field.Nullable || field.Implied
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !keeps(field.Item, item) })
	case map[string]any:
		for key, entry := range value {
			if !keeps(cmp.Or(field.Fields[key], field.Value), entry) {
				return false
			}
		}
		return !field.Resource || field.IsRoot()
	}
	return true
}

// withDefaults is the library's defaulting for a value that has no null to replace. It copies only what gains a default.
func withDefaults(field *schema.Schema, value any) (_ any, isChanged bool) {
	switch value := value.(type) {
	case []any:
		for at := 0; at < len(value) && field.Item != nil; at++ {
			if item, gains := withDefaults(field.Item, value[at]); gains {
				if !isChanged {
					value, isChanged = slices.Clone(value), true
				}
				value[at] = item
			}
		}
		return value, isChanged
	case map[string]any:
		object := value
		set := func(key string, entry any) {
			if !isChanged {
				object, isChanged = maps.Clone(value), true
			}
			object[key] = entry
		}
		for key, entry := range value {
			if declared := cmp.Or(field.Fields[key], field.Value); declared != nil {
				if entry, gains := withDefaults(declared, entry); gains {
					set(key, entry)
				}
			}
		}
		for _, name := range field.Names {
			if declared := field.Fields[name]; declared.Default != nil {
				if _, isSet := value[name]; !isSet {
					entry, _ := withDefaults(declared, *declared.Default)
					set(name, entry)
				}
			}
		}
		return object, isChanged
	}
	return value, false
}

// Unchanged returns a test of whether ratcheting takes the value at a path for the stored one. A value that the
// server cannot pair with a stored one, as in a list without keys, is unchanged if the nearest one above it is.
func (v *Validator) Unchanged(before, after map[string]any) func(at manifest.Path) bool {
	root := common.NewCorrelatedObject(after, before, &model.Structural{Structural: v.Schema.Structural()})
	return func(at manifest.Path) bool {
		pair := root
		for _, step := range at {
			below := pair.Key(step.Name)
			if step.IsItem {
				below = pair.Index(step.Index)
			}
			if below == nil {
				break
			}
			pair = below
		}
		// The root holds metadata, which no schema declares, and so never counts as unchanged.
		return pair != root && pair.CachedDeepEqual()
	}
}

// HasValidReplicas reports whether an object passes the check of the scale subresource, if there is one.
func (v *Validator) HasValidReplicas(object map[string]any) bool {
	return len(v.checkReplicas(object)) == 0
}
