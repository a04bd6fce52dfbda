package schema

import (
	"maps"
	"slices"
)

// StoredView returns what Stored does, but shares with the value each part that stays as it is, so it is only to be read.
// A search looks at thousands of drafts of one object, and upstream's pruning and defaulting must copy each whole.
func (s *Schema) StoredView(value any) any {
	stored, _ := s.storedView(value)
	return stored
}

func (s *Schema) storedView(value any) (stored any, isChanged bool) {
	switch value := value.(type) {
	case []any:
		if s.Item != nil {
			return s.storedItems(value)
		}
	case map[string]any:
		if s.Value == nil || s.Value.parent != nil {
			return s.storedFields(value)
		}
	default:
		return value, false
	}
	return s.Stored(value), true
}

func (s *Schema) storedItems(list []any) (stored []any, isChanged bool) {
	stored = list
	for at, item := range list {
		if item, differs := s.Item.storedPart(item); differs {
			if !isChanged {
				stored, isChanged = slices.Clone(list), true
			}
			stored[at] = item
		}
	}
	return stored, isChanged
}

func (s *Schema) storedFields(object map[string]any) (stored map[string]any, isChanged bool) {
	stored = object
	own := func() map[string]any {
		if !isChanged {
			stored, isChanged = make(map[string]any, len(object)+len(s.defaulted)), true
			maps.Copy(stored, object)
		}
		return stored
	}
	for name, value := range object {
		field := s.Fields[name]
		if field == nil {
			field = s.Value
		}
		switch {
		case field == nil && s.KeepsUnknown, field != nil && field.Implied:
		case field == nil, value == nil && !field.Nullable && field.Default == nil && !s.neverPrunes:
			delete(own(), name)
		default:
			if value, differs := field.storedPart(value); differs {
				own()[name] = value
			}
		}
	}
	for _, name := range s.defaulted {
		if _, has := object[name]; !has {
			own()[name] = s.Fields[name].StoredView(*s.Fields[name].Default)
		}
	}
	return stored, isChanged
}

// storedPart is storedView for a field or an item, where a null that is not allowed gets the default.
func (s *Schema) storedPart(value any) (stored any, isChanged bool) {
	if value == nil && !s.Nullable && s.Default != nil {
		return s.StoredView(*s.Default), true
	}
	return s.storedView(value)
}
