package subset

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
)

// Meet reports whether each of the values is proved to pass the goal.
func (v Values) Meet(goal *apiserver.Schema) bool {
	v.steps = new(maxSteps)
	return v.proves(goal)
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

func (v Values) proves(goal *apiserver.Schema) bool {
	if *v.steps--; *v.steps < 0 || v.null && !takesNull(goal) {
		return false
	}
	// The server applies no keyword but type and enum to a null.
	v.null = false
	if values, ok := v.List(); ok {
		return all(values, passes(goal))
	}
	if v.some(func(s *apiserver.Schema) bool { return s.Source.Equal(goal.Source) }) || v.provesKeywords(goal) && v.provesBranches(goal) {
		return true
	}
	for at := range v.choices {
		// Each case is work, even one that the proof does not come to.
		if *v.steps -= len(v.choices[at].branches); *v.steps < 0 || len(v.met) > mostMet {
			return false
		}
		if all(v.cases(at), func(c Values) bool { return c.proves(goal) }) {
			return true
		}
	}
	return false
}

func (v Values) provesKeywords(goal *apiserver.Schema) bool {
	return v.kinds&^goal.Kinds() == 0 && v.provesFormat(goal) && (len(goal.Enum) == 0 || v.kinds == apiserver.String) &&
		(v.kinds&apiserver.Number == 0 || v.provesNumbers(goal)) &&
		(v.kinds&apiserver.String == 0 || v.provesStrings(goal)) &&
		(v.kinds&apiserver.List == 0 || v.provesLists(goal)) &&
		(v.kinds&apiserver.Object == 0 || v.provesObjects(goal))
}

func (v Values) provesBranches(goal *apiserver.Schema) bool {
	if !all(goal.All, v.proves) || goal.Negated != nil && !v.refutes(goal.Negated) {
		return false
	}
	if len(goal.Any) > 0 && !slices.ContainsFunc(goal.Any, v.proves) {
		return false
	}
	if len(goal.One) == 0 {
		return true
	}
	open := slices.DeleteFunc(slices.Clone(goal.One), v.refutes)
	return len(open) == 1 && v.proves(open[0])
}

func (v Values) provesLists(goal *apiserver.Schema) bool {
	size := v.size(func(s *apiserver.Schema) (low, high *int64) { return s.MinItems, s.MaxItems })
	unique := size.high <= 1 || v.some(func(s *apiserver.Schema) bool { return s.UniqueItems || s.ListType() != "atomic" })
	if items := v.below((*apiserver.Schema).Each); unique && !items.null && items.kinds&(apiserver.String|apiserver.Boolean) == items.kinds {
		if values, few := items.List(); few {
			size.high = min(size.high, int64(len(values)))
		}
	}
	return size.within(goal.MinItems, goal.MaxItems) && (unique || !goal.UniqueItems) &&
		(goal.Item == nil || v.below((*apiserver.Schema).Each).proves(goal.Item))
}

func (v Values) provesObjects(goal *apiserver.Schema) bool {
	return goal.Value == nil && v.fieldCount().within(goal.MinProperties, goal.MaxProperties) && all(goal.Required, v.always) &&
		all(goal.Names, func(name string) bool { return v.field(name).proves(goal.Fields[name]) })
}

func (v Values) fieldCount() size {
	count := v.size(func(s *apiserver.Schema) (low, high *int64) { return s.MinProperties, s.MaxProperties })
	if v.declared.Rest() == nil {
		count.high = min(count.high, int64(len(v.declared.Names)))
	}
	var always int64
	for _, name := range v.next.Names {
		if v.always(name) {
			always++
		}
		if v.declared.Fields[name] == nil && v.next.Fields[name].Default != nil && count.high < unbounded {
			count.high++
		}
	}
	count.low = max(count.low, always)
	return count
}

// refutes reports whether none of the values can pass the goal.
func (v Values) refutes(goal *apiserver.Schema) bool {
	if *v.steps--; *v.steps < 0 || v.null && takesNull(goal) {
		return false
	}
	v.null = false
	if values, ok := v.List(); ok {
		return !slices.ContainsFunc(values, passes(goal))
	}
	both := v.meeting(goal)
	if values, ok := both.List(); ok && len(values) == 0 || both.isEmpty() || slices.ContainsFunc(v.missed, both.proves) {
		return true
	}
	return v.kinds == apiserver.Object && v.refutesFields(goal) ||
		slices.ContainsFunc(goal.All, v.refutes) ||
		len(goal.Any) > 0 && all(goal.Any, v.refutes) ||
		len(goal.One) > 0 && all(goal.One, v.refutes) ||
		goal.Negated != nil && v.proves(goal.Negated)
}

func (v Values) refutesFields(goal *apiserver.Schema) bool {
	return slices.ContainsFunc(goal.Required, v.never) || slices.ContainsFunc(goal.Names, func(name string) bool {
		return (v.always(name) || goal.Requires(name)) && v.field(name).refutes(goal.Fields[name])
	})
}
