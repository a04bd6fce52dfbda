package upgrade

import (
	"maps"
	"reflect"
	"slices"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

const changeOfNull = "nullable"

// reshaping returns what the server's pruning and defaulting did between two readings of an object.
func (p installedPair) reshaping(from, to *version, before, after map[string]any) (outcomes []Outcome) {
	for _, d := range differences(nil, before, after) {
		o := Outcome{Version: to.name, At: d.at, Path: fieldOf(from.Schema, d.at)}
		switch {
		case !d.wasThere:
			o.Verdict, o.Change, o.Path = Defaulted, "default", fieldOf(to.Schema, d.at)
		case d.was == nil && isDeclared(to.Schema, d.at) && !p.prunesNulls:
			o.Verdict, o.Change = Stuck, changeOfNull
		case d.was == nil && d.isThere:
			o.Verdict, o.Change = Defaulted, changeOfNull
		case d.was == nil && isDeclared(to.Schema, d.at):
			o.Verdict, o.Change = Pruned, changeOfNull
		case from.Schema.At(d.at.Parent()) != nil && from.Schema.At(d.at.Parent()).Fields[d.at.Last().Name] != nil:
			o.Verdict, o.Change = Pruned, "field-removed"
		default:
			o.Verdict, o.Change = Pruned, "pruning"
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// prunedBefore returns the fields of a manifest that OLD never stored. A null says nothing, so it is no loss.
func prunedBefore(from *version, given, stored map[string]any) (outcomes []Outcome) {
	for _, d := range differences(nil, given, stored) {
		if d.wasThere && d.was != nil {
			outcomes = append(outcomes, Outcome{Verdict: Pruned, Version: from.name, At: d.at, Path: fieldOf(from.Schema, d.at), Change: "pruning", Existing: true})
		}
	}
	return outcomes
}

// difference is a value that was dropped, added or replaced.
type difference struct {
	at                manifest.Path
	was               any
	wasThere, isThere bool
}

// differences compares a value with what pruning and defaulting made of it. Those keep the length of a list.
func differences(at manifest.Path, before, after any) (found []difference) {
	if isEqual(before, after) {
		return nil
	}
	switch was := before.(type) {
	case map[string]any:
		now, isObject := after.(map[string]any)
		if !isObject {
			break
		}
		for key, value := range was {
			below := at.Field(key)
			if next, isThere := now[key]; !isThere {
				found = append(found, difference{at: below, was: value, wasThere: true})
			} else if len(at) > 0 || key != "metadata" {
				found = append(found, differences(below, value, next)...)
			}
		}
		for key := range now {
			if _, wasThere := was[key]; !wasThere {
				found = append(found, difference{at: at.Field(key), isThere: true})
			}
		}
		return found
	case []any:
		now, _ := after.([]any)
		if len(now) != len(was) {
			break
		}
		for index, item := range was {
			found = append(found, differences(at.Item(index), item, now[index])...)
		}
		return found
	}
	return []difference{{at: at, was: before, wasThere: true, isThere: true}}
}

// isEqual compares two values. It takes no time for what they share, and far less than reflect.DeepEqual for the rest.
func isEqual(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && (reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer() || maps.EqualFunc(a, b, isEqual))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, isEqual)
	}
	return a == b
}

// fieldOf returns the field that a value lies in. Unlike a map's key, an undeclared field keeps its name: nothing else tells which it is.
func fieldOf(root *schema.Schema, at manifest.Path) manifest.Path {
	path := slices.Clone(at)
	for depth, step := range at {
		if owner := root.At(at[:depth]); step.IsItem || owner != nil && owner.Value != nil && owner.Fields[step.Name] == nil {
			path[depth] = manifest.Step{Each: true}
		}
	}
	return path
}

func isDeclared(root *schema.Schema, at manifest.Path) bool {
	owner := root.At(at.Parent())
	return owner != nil && (owner.Fields[at.Last().Name] != nil || owner.Value != nil || owner.Item != nil)
}
