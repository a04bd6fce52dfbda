package logic

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Meet reports whether each of the values is proved to pass the goal.
func (v Values) Meet(goal *schema.Schema) bool {
	v.steps = new(maxSteps)
	return v.proves(goal)
}

// Implies reports whether a field says as much as some keywords already. It relies only on the field's type, enum
// and bounds, which each release checks and no lowering takes away.
func Implies(field, keywords *manifest.Node) bool {
	firm := manifest.NewMap()
	for _, keyword := range field.Entries() {
		isBound := strings.HasPrefix(keyword.Key, "min") || strings.HasPrefix(keyword.Key, "max") || strings.HasPrefix(keyword.Key, "exclusive")
		if isBound || keyword.Key == "type" || keyword.Key == "nullable" || keyword.Key == "enum" && !field.Get("nullable").IsTrue() {
			firm.Set(keyword.Key, keyword.Clone())
		}
	}
	declared, declaredErr := schema.Read(firm)
	goal, goalErr := schema.Read(keywords)
	return declaredErr == nil && goalErr == nil && Of(declared, declared).Meet(goal)
}

// spend counts work, and is false once the proof has run out.
func (v Values) spend(steps int) bool {
	*v.steps -= steps
	return *v.steps >= 0
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

func (v Values) proves(goal *schema.Schema) bool {
	if !v.spend(1) || v.null && !takesNull(goal) {
		return false
	}
	// The server applies no keyword but type and enum to a null.
	v.null = false
	if values, ok := v.List(); ok {
		return all(values, passes(goal))
	}
	if v.some(func(s *schema.Schema) bool { return s.Source.Equal(goal.Source) }) || v.provesKeywords(goal) && v.provesBranches(goal) {
		return true
	}
	for at := range v.choices {
		// Each case is work, even one that the proof does not come to.
		if !v.spend(len(v.choices[at].branches)) || len(v.met) > mostMet {
			return false
		}
		if all(v.cases(at), func(c Values) bool { return c.proves(goal) }) {
			return true
		}
	}
	return false
}

func (v Values) provesKeywords(goal *schema.Schema) bool {
	return v.kinds&^goal.Kinds() == 0 && v.provesFormat(goal) && (len(goal.Enum) == 0 || v.kinds == schema.String) &&
		(v.kinds&schema.Number == 0 || v.provesNumbers(goal)) &&
		(v.kinds&schema.String == 0 || v.provesStrings(goal)) &&
		(v.kinds&schema.List == 0 || v.provesLists(goal)) &&
		(v.kinds&schema.Object == 0 || v.provesObjects(goal))
}

func (v Values) provesBranches(goal *schema.Schema) bool {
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

func (v Values) provesLists(goal *schema.Schema) bool {
	size := v.sizes(schema.List)
	unique := size.high <= 1 || v.some(func(s *schema.Schema) bool { return s.UniqueItems || s.ListType() != "atomic" })
	items := v.below((*schema.Schema).Each)
	if unique && !items.null && items.kinds&(schema.String|schema.Boolean) == items.kinds {
		if values, few := items.List(); few {
			size.high = min(size.high, float64(len(values)))
		}
	}
	return size.within(sizesOf(goal, schema.List)) && (unique || !goal.UniqueItems) && (goal.Item == nil || items.proves(goal.Item))
}

func (v Values) provesObjects(goal *schema.Schema) bool {
	return goal.Value == nil && v.fieldCount().within(sizesOf(goal, schema.Object)) && all(goal.Required, v.always) &&
		all(goal.Names, func(name string) bool { return v.field(name).proves(goal.Fields[name]) })
}

func (v Values) fieldCount() interval {
	count := v.sizes(schema.Object)
	if v.declared.Rest() == nil {
		count.high = min(count.high, float64(len(v.declared.Names)))
	}
	var always float64
	for _, name := range v.next.Names {
		if v.always(name) {
			always++
		}
		if v.declared.Fields[name] == nil && v.next.Presence(name).Defaulted {
			count.high++
		}
	}
	return count.from(always, false)
}

// refutes reports whether none of the values can pass the goal.
func (v Values) refutes(goal *schema.Schema) bool {
	if !v.spend(1) || v.null && takesNull(goal) {
		return false
	}
	v.null = false
	if values, ok := v.List(); ok {
		return !slices.ContainsFunc(values, passes(goal))
	}
	both := v.meeting(goal)
	values, few := both.List()
	if few && len(values) == 0 || both.whyEmpty() != "" || slices.ContainsFunc(v.missed, both.proves) {
		return true
	}
	return v.kinds == schema.Object && v.refutesFields(goal) ||
		slices.ContainsFunc(goal.All, v.refutes) ||
		len(goal.Any) > 0 && all(goal.Any, v.refutes) ||
		len(goal.One) > 0 && all(goal.One, v.refutes) ||
		goal.Negated != nil && v.proves(goal.Negated)
}

func (v Values) refutesFields(goal *schema.Schema) bool {
	return slices.ContainsFunc(goal.Required, v.never) || slices.ContainsFunc(goal.Names, func(name string) bool {
		return (v.always(name) || goal.Requires(name)) && v.field(name).refutes(goal.Fields[name])
	})
}
