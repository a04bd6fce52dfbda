package sample

import (
	"maps"
	"slices"

	"github.com/crdpatch/crdpatch/internal/schema"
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
	root *schema.Schema
	side side
}

func newDraft(value, stored any) *draft { return &draft{values: [2]any{value, stored}} }

func (d *draft) stored(v view) any {
	value, known := d.views[v]
	if !known && d.values[v.side] != nil {
		if d.views == nil {
			d.views = map[view]any{}
		}
		value = v.root.StoredView(d.values[v.side])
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

// spot is a place in a draft.
type spot struct {
	view
	at manifest.Path
	// isKey is set where the key of a map's entry is meant, and not its value.
	isKey bool
}

func (p spot) below(step manifest.Step) spot { return spot{view: p.view, at: p.at.Below(step)} }

func (p spot) field(name string) spot { return spot{view: p.view, at: p.at.Field(name)} }

func (p spot) item(index int) spot { return spot{view: p.view, at: p.at.Item(index)} }

func (p spot) above() spot { return spot{view: p.view, at: p.at.Parent()} }

// read returns the stored value at a spot.
func (d *draft) read(p spot) (value any, found bool) {
	value, found = schema.ValueAt(d.stored(p.view), p.at)
	if p.isKey {
		return p.at.Last().Name, found
	}
	return value, found && (value != nil || len(p.at) > 0)
}

// written returns the value at a spot without the defaults below it.
func (d *draft) written(p spot) (value any, found bool) {
	if value, found = schema.ValueAt(d.values[p.side], p.at); found && !p.isKey {
		return value, true
	}
	return d.read(p)
}

// set returns a draft with the value at the spot, and with plain values around it where there were none.
func (t *task) set(d *draft, p spot, value any) *draft {
	if len(p.at) == 0 {
		if weigh(value) > maxWeight {
			t.wasCut = true
			return d
		}
		next := &draft{values: d.values}
		next.values[p.side] = value
		return next
	}
	owner, _ := d.written(p.above())
	holder := t.schemaOf(p.above())
	if owner == nil && holder != nil {
		owner = t.plainest(holder)
	}
	object, _ := owner.(map[string]any)
	list, _ := owner.([]any)
	key, isText := value.(string)
	switch step := p.at.Last(); {
	case p.isKey && isText:
		return t.set(d, p.above(), with(without(object, step.Name), key, object[step.Name]))
	case holder == nil, step.IsName() && holder.Field(step.Name) == nil:
		return d // it would only be pruned
	case step.IsName():
		return t.set(d, p.above(), with(object, step.Name, value))
	case step.Index < 0 || step.Index >= maxEntries:
		return d
	default:
		list = t.padList(holder, list, step.Index+1)
		if len(list) <= step.Index {
			return d
		}
		list[step.Index] = value
		return t.set(d, p.above(), list)
	}
}

// remove returns a draft without the field or item at the spot.
func (t *task) remove(d *draft, p spot) *draft {
	if _, found := schema.ValueAt(d.values[p.side], p.at); !found || len(p.at) == 0 {
		return d
	}
	// To take the goal's field away would mend much, and lead nowhere.
	if goal, found := t.locate(d); found && p.side == now && p.at.Covers(goal) {
		return d
	}
	return t.set(d, spot{view: p.view}, schema.Without(d.values[p.side], p.at))
}

// ensure returns a draft with a value at the spot.
func (t *task) ensure(d *draft, p spot) *draft {
	if value, _ := d.read(p); value != nil || t.schemaOf(p) == nil {
		return d
	}
	return t.set(d, p, t.plainest(t.schemaOf(p)))
}

// schemaOf returns the schema by which values for a spot are made, or nil where they would be pruned.
func (t *task) schemaOf(p spot) *schema.Schema {
	if p.isKey {
		return t.anything
	}
	return t.canonical(t.root.At(p.at))
}

// canonical gives one schema for all that is undeclared, so that it is studied once.
func (s *Search) canonical(field *schema.Schema) *schema.Schema {
	if field != nil && len(field.Source.Children) == 0 && field.KeepsUnknown && !field.Resource {
		return s.anything
	}
	return field
}

func (s *Search) field(owner *schema.Schema, name string) *schema.Schema {
	return s.canonical(owner.Field(name))
}

func (s *Search) item(list *schema.Schema) *schema.Schema { return s.canonical(list.Each()) }

// locate returns where a value first has the path, or else where it could be put.
func locate(s *schema.Schema, value any, path manifest.Path) (at manifest.Path, found bool) {
	if len(path) == 0 || s == nil {
		return manifest.Path{}, s != nil
	}
	steps := path[:1]
	if path[0].Each && isList(s) {
		steps = append(stepsInto(s, value), manifest.Step{IsItem: true})
	} else if path[0].Each {
		steps = append(stepsInto(s, value), manifest.Step{Name: KeyFor(s, path[0])})
	}
	for index := range steps {
		step := steps[index : index+1]
		inner, has := schema.ValueAt(value, step)
		rest, found := locate(s.At(step), inner, path[1:])
		if found && has {
			return step.Below(rest...), true
		} else if at == nil {
			at = step.Below(rest...)
		}
	}
	return at, false
}

// stepsInto returns the steps to each item of a list, or to each entry of a map.
func stepsInto(s *schema.Schema, value any) (steps []manifest.Step) {
	list, _ := value.([]any)
	for index := range list {
		steps = append(steps, manifest.Step{IsItem: true, Index: index})
	}
	object, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if s == nil || s.Fields[key] == nil {
			steps = append(steps, manifest.Step{Name: key})
		}
	}
	return steps
}

// KeyFor returns the key that an object gets for a step into it.
func KeyFor(s *schema.Schema, step manifest.Step) string {
	if !step.Each {
		return step.Name
	}
	key := "key"
	for s.Fields[key] != nil {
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
