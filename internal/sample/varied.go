package sample

import (
	"maps"
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Varied returns valid objects on which a program that swaps, drops, reorders or narrows values gives itself away.
// Each field has a value of its own, and lists and maps have several entries, out of order. Between them the objects
// have each field, each value of an enum, and each number at its edges.
func (s *Search) Varied() []*Case {
	if s.varied == nil {
		s.varied = s.findVaried()
	}
	return s.varied
}

func (s *Search) findVaried() (cases []*Case) {
	v := &variety{Search: s, pending: map[*schema.Schema][]any{}}
	stored := map[*schema.Schema]map[string]bool{}
	add := func(c *Case) {
		if c == nil || len(c.Refusals) > 0 || len(cases) > 0 && isSame(c.Object, cases[len(cases)-1].Object) {
			return
		}
		cases = append(cases, c)
		for visit := range s.validator.Schema.Visits(c.Object, nil) {
			if stored[visit.Schema] == nil {
				stored[visit.Schema] = map[string]bool{}
			}
			if !isComposite(visit.Value) || visit.Schema.Kinds() == schema.AnyKind || len(visit.Schema.Enum) > 0 {
				stored[visit.Schema][schema.Spell(visit.Value)] = true
			}
		}
	}
	for _, full := range s.Full() {
		v.needsMore = true
		for v.round = 0; v.needsMore && v.round < maxRounds && !s.isStopped(); v.round++ {
			add(Try(s.validator, nil, v.object(full.Object)))
		}
	}
	// A value that did not fit in with the others, such as a union's discriminator, gets an object to itself.
	for path, field := range s.validator.Schema.Paths() {
		if _, isVaried := v.pending[field]; !isVaried {
			continue
		}
		for _, value := range s.notable(field) {
			if !stored[field][schema.Spell(value)] && !s.isStopped() {
				add(s.find(having(path, value)))
			}
		}
	}
	return cases
}

// variety varies full objects in rounds. The first round gives each field a value of its own, and the others try notable values.
type variety struct {
	*Search
	round int
	// pending has the notable values that each field has not been given yet.
	pending map[*schema.Schema][]any
	// needsMore is set when the round has left something for another.
	needsMore bool
	// count is how many values the round has made, and used has them.
	count int
	used  map[any]bool
}

// object returns one round's variant of a valid object.
func (v *variety) object(base map[string]any) map[string]any {
	v.needsMore, v.count, v.used = false, 0, map[any]bool{}
	root := v.validator.Schema
	wanted := v.vary(root, base, 0, v.round < 2)
	for _, key := range []string{"labels", "annotations"} {
		wanted = schema.With(wanted, manifest.PathOf("metadata", key), map[string]any{"example.com/" + key: "Kept", "tier": "of-" + key})
	}
	// A server demands a little more than the schema does, as of a count of replicas.
	return v.merge(root, base, wanted, func(object any) bool {
		v.work += confirmEffort * weigh(object)
		_, refusals := v.validator.Write(object.(map[string]any))
		return len(refusals) == 0
	}).(map[string]any)
}

// vary returns a valid value like base, with other scalars. position counts the earlier siblings
// that have only a few values to choose from. With grows, lists and maps get more entries.
func (v *variety) vary(field *schema.Schema, base any, position int, grows bool) any {
	if field == nil || base == nil || v.isStopped() {
		return base
	}
	v.work++
	grows = grows && v.count < maxRichValues
	if len(field.Enum) > 0 || len(v.goType(field).Samples) > 0 || !isComposite(base) {
		return v.scalar(field, base, position)
	}
	if object, isObject := base.(map[string]any); isObject {
		return v.merge(field, base, v.fields(field, object, grows), nil)
	}
	list := v.merge(field, base, v.items(field, base.([]any), grows), nil).([]any)
	if len(list) < 2 {
		return list
	}
	// The items were made in rising order. After this they are in neither that nor the reverse.
	if rotated := append(slices.Clone(list[1:]), list[0]); v.isSound(field, rotated) {
		return rotated
	}
	return list
}

func (v *variety) fields(owner *schema.Schema, base map[string]any, grows bool) map[string]any {
	object, position := maps.Clone(base), 0
	for _, name := range slices.Sorted(maps.Keys(base)) {
		field := v.field(owner, name)
		if field == nil || owner.Resource && isResourceField(name) {
			continue
		}
		object[name] = v.vary(field, base[name], position, grows)
		if hasFewValues(field) {
			position++
		}
	}
	if keys := stepsInto(owner, base); grows && owner.Value != nil && len(keys) > 0 {
		mark := strconv.Itoa(v.count)
		object["example.com/Key_"+mark] = v.vary(owner.Value, base[keys[0].Name], 1, false)
		object["a"+mark] = v.vary(owner.Value, v.plainest(owner.Value), 2, false)
		object["z"+mark] = v.vary(owner.Value, v.plainest(owner.Value), 3, false)
	} else if deeper := with(object, "nested", nested()); grows && len(keys) > 0 && !owner.IsRoot() && v.field(owner, "nested") == v.anything && v.decodes(owner, deeper) {
		return deeper
	}
	return object
}

// items grows only the first item's own lists, or nested ones would multiply. The third item
// is the smallest, which shows a field that leaks from one item into the next.
func (v *variety) items(field *schema.Schema, base []any, grows bool) (list []any) {
	item := v.item(field)
	if grows && len(base) > 0 && len(base) < 3 {
		base = append(slices.Clip(base), []any{base[0], v.plainest(item)}[len(base)-1:]...)
	}
	for at, value := range base {
		list = append(list, v.vary(item, value, at, grows && at == 0))
	}
	if grows && v.round == 1 && len(list) > 0 && !isComposite(list[0]) {
		// A list that is no set may repeat an item.
		list = append(list, list[len(list)-1])
		for len(list) < longList && v.count < maxRichValues {
			list = append(list, v.vary(item, base[0], len(list), false))
		}
	}
	return list
}

// merge returns base with as much of wanted as leaves it sound. The parts of both are valid by themselves.
// holds, if set, says whether all that lies around the value still is.
func (v *variety) merge(field *schema.Schema, base, wanted any, holds func(any) bool) any {
	if field == nil || v.isStopped() || isSame(base, wanted) {
		return base
	}
	isSound := func(value any) bool { return v.isSound(field, value) && (holds == nil || holds(value)) }
	if isSound(wanted) {
		return wanted
	}
	if schema.KindOf(base) != schema.KindOf(wanted) {
		return base
	}
	merged := base
	for _, step := range stepsInto(nil, wanted) {
		at := manifest.Path{step}
		part, _ := schema.ValueAt(wanted, at)
		inner := v.canonical(field.At(at))
		put := func(part any) any { return schema.With(merged, at, part) }
		old, has := schema.ValueAt(base, at)
		if list, isList := merged.([]any); isList && !has {
			put = func(part any) any { return append(slices.Clip(list), part) }
			// A new item that does not fit as it is may do so as a variant of a plainer one.
			starts := []any{part, v.nth(inner, len(list), field.XListMapKeys)}
			if index := slices.IndexFunc(starts, func(start any) bool { return isSound(put(start)) }); index >= 0 && inner.IsMetBy(starts[index]) {
				old, has = starts[index], true
			}
		} else if !has {
			old, has = part, isSound(put(part))
		}
		if has {
			merged = put(v.merge(inner, old, part, func(part any) bool { return isSound(put(part)) }))
		}
	}
	return merged
}
