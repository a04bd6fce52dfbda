package sample

import (
	"maps"
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/manifest"
)

// Values share their parts, so none is changed once it is made.

// side tells the object that is sent from the one that it replaces.
type side uint8

const (
	now side = iota
	before
)

// draft is a value on its way to a solution, with the one that it updates, if any.
type draft struct {
	values [2]any
	views  map[view]any
	size   int
}

// view is one side of a draft as a schema prunes and defaults it.
type view struct {
	root *apiserver.Schema
	side side
}

func newDraft(value, stored any) *draft { return &draft{values: [2]any{value, stored}} }

func (d *draft) stored(v view) any {
	value, known := d.views[v]
	if !known && d.values[v.side] != nil {
		if d.views == nil {
			d.views = map[view]any{}
		}
		value = v.root.Stored(d.values[v.side])
		d.views[v] = value
	}
	return value
}

// weight stands for the work of looking at a draft once.
func (t *task) weight(d *draft) int {
	if d.size == 0 {
		d.size = weigh(d.stored(view{t.root, now})) + weigh(d.values[before])
	}
	return d.size
}

func weigh(value any) int {
	const lettersPerValue = 100
	weight := 1
	switch value := value.(type) {
	case string:
		weight += len(value) / lettersPerValue
	case []any:
		for _, item := range value {
			weight += weigh(item)
		}
	case map[string]any:
		for _, field := range value {
			weight += weigh(field)
		}
	}
	return weight
}

// spot is a place in a draft.
type spot struct {
	view
	at apiserver.Location
	// isKey is set where the key of a map's entry is meant, and not its value.
	isKey bool
}

func (p spot) below(step any) spot { return spot{view: p.view, at: p.at.Below(step)} }

func (p spot) above() spot { return spot{view: p.view, at: p.at[:len(p.at)-1]} }

// read returns the stored value at a spot.
func (d *draft) read(p spot) (value any, found bool) {
	if value, found = p.at.In(d.stored(p.view)); p.isKey {
		return p.at[len(p.at)-1], found
	}
	return value, found && (value != nil || len(p.at) > 0)
}

// written returns the value at a spot without the defaults below it.
func (d *draft) written(p spot) (value any, found bool) {
	if value, found = p.at.In(d.values[p.side]); found && !p.isKey {
		return value, true
	}
	return d.read(p)
}

// set returns a draft with the value at the spot, and with plain values around it where there were none.
func (t *task) set(d *draft, p spot, value any) *draft {
	if len(p.at) == 0 {
		next := &draft{values: d.values}
		next.values[p.side] = value
		return next
	}
	owner, _ := d.written(p.above())
	schema := t.schemaOf(p.above())
	if owner == nil && schema != nil {
		owner = t.plainest(schema)
	}
	object, _ := owner.(map[string]any)
	list, _ := owner.([]any)
	switch step := p.at[len(p.at)-1].(type) {
	case string:
		if key, ok := value.(string); ok && p.isKey {
			return t.set(d, p.above(), with(without(object, step), key, object[step]))
		} else if schema == nil || schema.Field(step) == nil {
			return d // it would only be pruned
		}
		return t.set(d, p.above(), with(object, step, value))
	case int:
		if schema == nil || step < 0 || step >= mostEntries {
			return d
		}
		list = t.padList(schema, list, step+1)
		list[step] = value
	}
	return t.set(d, p.above(), list)
}

// remove returns a draft without the field or item at the spot.
func (t *task) remove(d *draft, p spot) *draft {
	if _, found := p.at.In(d.values[p.side]); !found || len(p.at) == 0 {
		return d
	}
	// To take the goal's field away would mend much, and lead nowhere.
	if goal, found := t.locate(d); found && p.side == now && len(p.at) <= len(goal) && slices.Equal(p.at, goal[:len(p.at)]) {
		return d
	}
	owner, _ := d.written(p.above())
	if index, ok := p.at[len(p.at)-1].(int); ok {
		return t.set(d, p.above(), slices.Delete(slices.Clone(owner.([]any)), index, index+1))
	}
	return t.set(d, p.above(), without(owner.(map[string]any), p.at[len(p.at)-1].(string)))
}

// ensure returns a draft with a value at the spot.
func (t *task) ensure(d *draft, p spot) *draft {
	if value, _ := d.read(p); value != nil || t.schemaOf(p) == nil {
		return d
	}
	return t.set(d, p, t.plainest(t.schemaOf(p)))
}

// schemaOf returns the schema by which values for a spot are made, or nil where they would be pruned.
func (t *task) schemaOf(p spot) *apiserver.Schema {
	if p.isKey {
		return t.anything
	}
	return t.below(t.root, p.at)
}

// below gives one schema for all that is undeclared, so that it is studied once.
func (s *Search) below(schema *apiserver.Schema, at apiserver.Location) *apiserver.Schema {
	if schema = schema.At(at); schema != nil && len(schema.Source.Children) == 0 && schema.KeepsUnknown && !schema.Resource {
		return s.anything
	}
	return schema
}

// locate returns where a value first has the path, or else where it could be put.
func locate(schema *apiserver.Schema, value any, path manifest.Path) (at apiserver.Location, found bool) {
	if len(path) == 0 || schema == nil {
		return make(apiserver.Location, 0, len(path)), schema != nil
	}
	steps := []any{path[0].Name}
	if path[0].Each {
		steps = stepsInto(schema, value)
		if isList(schema) {
			steps = append(steps, 0)
		} else {
			steps = append(steps, KeyFor(schema, path[0]))
		}
	}
	for _, step := range steps {
		inner, has := apiserver.Location{step}.In(value)
		rest, found := locate(schema.At(apiserver.Location{step}), inner, path[1:])
		if rest = append(apiserver.Location{step}, rest...); found && has {
			return rest, true
		} else if at == nil {
			at = rest
		}
	}
	return at, false
}

// stepsInto returns the indexes of a list, or the keys of a map.
func stepsInto(schema *apiserver.Schema, value any) (steps []any) {
	list, _ := value.([]any)
	for index := range list {
		steps = append(steps, index)
	}
	object, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if schema == nil || schema.Fields[key] == nil {
			steps = append(steps, key)
		}
	}
	return steps
}

// KeyFor returns the key that an object gets for a step into it.
func KeyFor(schema *apiserver.Schema, step manifest.Step) string {
	if !step.Each {
		return step.Name
	}
	key := "key"
	for schema.Fields[key] != nil {
		key += "s"
	}
	return key
}

func with(object map[string]any, key string, value any) map[string]any {
	changed := make(map[string]any, len(object)+1)
	maps.Copy(changed, object)
	changed[key] = value
	return changed
}

func without(object map[string]any, key string) map[string]any {
	changed := maps.Clone(object)
	delete(changed, key)
	return changed
}
