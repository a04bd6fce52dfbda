package sample

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/regular"
)

// mostEntries bounds the lists and maps that are made to pass a limit.
const mostEntries = 5000

// plainest returns a small value for the schema: one that it accepts, if a short search finds one.
func (s *Search) plainest(schema *apiserver.Schema) any {
	known := s.about(schema)
	if known.plainest == nil {
		known.plainest = s.skeleton(schema)
		for _, start := range append([]any{known.plainest}, known.examples...) {
			if mended, ok := s.mended(schema, start); ok {
				known.plainest = mended
				break
			}
		}
	}
	return known.plainest
}

// mended returns a value near the given one that the schema accepts.
func (s *Search) mended(schema *apiserver.Schema, value any) (_ any, ok bool) {
	for d := range s.newTask(schema, Goal{}).solutions(newDraft(value, nil)) {
		return d.values[now], d.values[now] != nil
	}
	return nil, false
}

// skeleton returns a value with what the schema requires, and nothing else.
func (s *Search) skeleton(schema *apiserver.Schema) any {
	least, _ := schema.Sizes()
	switch values := s.scalars(schema); {
	case len(values) > 0 && (len(schema.Enum) > 0 || !isList(schema) && !isObject(schema)):
		return values[0]
	case isList(schema):
		return s.padList(schema, []any{}, int(min(least, mostEntries)))
	case isObject(schema):
		object := s.requiredFields(schema)
		return s.resizeObject(schema, object, max(len(object), int(min(least, mostEntries))), 0)
	case schema.Kinds()&apiserver.String == 0:
		return int64(1)
	}
	if text, ok := s.stringLike(schema, regular.Query{MinLength: 1, MaxLength: math.MaxInt64}); ok && schema.Pattern != "" {
		return text
	}
	return append(samplesOfRules(schema), "example")[0]
}

func (s *Search) requiredFields(schema *apiserver.Schema) map[string]any {
	object := map[string]any{}
	for _, name := range slices.Concat(schema.Names, schema.Required) {
		// A default fills in a declared field, but never a map's entry.
		if field := s.below(schema, apiserver.Location{name}); field != nil && schema.Requires(name) && (field.Default == nil || field == schema.Value) {
			object[name] = s.plainest(field)
		}
	}
	if schema.IsRoot() {
		object["apiVersion"], object["kind"] = s.validator.APIVersion, s.validator.Kind
	} else if schema.Resource {
		for name, usual := range map[string]any{"apiVersion": "v1", "kind": "Example"} {
			if schema.Fields[name].IsMetBy(usual) {
				object[name] = usual
			}
		}
	}
	return object
}

func isList(schema *apiserver.Schema) bool {
	return schema.Kinds() == apiserver.List || schema.Kinds() == apiserver.AnyKind && schema.Item != nil
}

func isObject(schema *apiserver.Schema) bool {
	return schema.Kinds() == apiserver.Object || schema.Kinds() == apiserver.AnyKind && (len(schema.Fields) > 0 || schema.Value != nil)
}

// scalars returns values that the schema accepts, the plainest first. For an enum they may be lists and objects too.
func (s *Search) scalars(schema *apiserver.Schema) []any {
	known := s.about(schema)
	if known.scalars != nil {
		return known.scalars
	}
	known.scalars = []any{}
	seen := map[string]bool{}
	add := func(values ...any) {
		for _, value := range values {
			isScalar := apiserver.KindOf(value)&(apiserver.List|apiserver.Object) == 0 || len(schema.Enum) > 0
			if value == nil || !isScalar || apiserver.KindOf(value)&schema.Kinds() == 0 {
				continue
			}
			if key := apiserver.Spell(value); !seen[key] && schema.IsMetBy(value) {
				seen[key], known.scalars = true, append(known.scalars, value)
			}
		}
	}
	for _, option := range schema.Enum {
		add(option)
	}
	if len(schema.Enum) > 0 || schema.Kinds()&^(apiserver.List|apiserver.Object) == 0 {
		return known.scalars
	}
	add(slices.Concat(known.examples, formatSamples(schema.Format), []any{"example", int64(1), true, false, int64(0)}, samplesOfRules(schema))...)
	if len(known.scalars) == 0 && schema.Kinds()&apiserver.String != 0 {
		if text, ok := s.stringLike(schema, regular.Query{MinLength: 1, MaxLength: math.MaxInt64}); ok {
			add(text)
		}
	}
	add("other", int64(2), int64(-1), 0.5, "", "A", "1", "a b", "a.b/c", int64(3), int64(5), int64(7), 1e39)
	add(numbersNear(schema, hintsOf(schema).numbers)...)
	return known.scalars
}

// samplesOfRules returns strings of the kinds that a field's rules parse.
func samplesOfRules(schema *apiserver.Schema) (samples []any) {
	for _, rule := range schema.Rules {
		if tree := rule.Parsed().Tree; tree != nil {
			samples = append(samples, samplesFor(tree)...)
		}
	}
	return samples
}

// padList adds items up to the size, all different for as long as it can think of them.
func (s *Search) padList(schema *apiserver.Schema, list []any, size int) []any {
	list = slices.Clone(list)
	for len(list) < size {
		list = append(list, s.nth(s.below(schema, apiserver.Location{0}), len(list), schema.XListMapKeys))
	}
	return list
}

// resizeObject adds fields or a map's entries, or takes optional ones away. It passes over the first few that it could take.
func (s *Search) resizeObject(schema *apiserver.Schema, object map[string]any, size, skip int) map[string]any {
	object = maps.Clone(object)
	names := slices.DeleteFunc(slices.Clone(schema.Names), func(name string) bool {
		_, has := object[name]
		return has || schema.Fields[name].Default != nil
	})
	if len(object) > size {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(object)), schema.Requires)
	}
	for at := range names {
		if name := names[(at+skip)%len(names)]; len(object) > size {
			delete(object, name)
		} else if len(object) < size {
			object[name] = s.plainest(schema.Fields[name])
		}
	}
	for n := 1; len(object) < size && schema.Rest() != nil; n++ {
		key := "key" + strconv.Itoa(n)
		object[key] = s.plainest(s.below(schema, apiserver.Location{key}))
	}
	return object
}

// series are different values of one field.
type series struct {
	values []any
	seen   map[string]bool
	tried  int
}

// nth returns a different value for each n. Of an object it varies the keys, and each other field that it has.
func (s *Search) nth(schema *apiserver.Schema, n int, keys []string) any {
	plain := s.plainest(schema)
	if n == 0 {
		return plain
	}
	switch plain := plain.(type) {
	case []any:
		return append(slices.Clone(plain), s.nth(s.below(schema, apiserver.Location{0}), n, nil))
	case map[string]any:
		names := slices.Concat(keys, slices.Sorted(maps.Keys(plain)))
		if len(names) == 0 && len(schema.Names) == 0 && schema.Rest() != nil {
			return with(plain, "key"+strconv.Itoa(n), s.plainest(s.below(schema, apiserver.Location{"key"})))
		} else if len(names) == 0 && len(schema.Names) > 0 {
			names = schema.Names[:1]
		}
		for _, name := range names {
			if field := s.below(schema, apiserver.Location{name}); field != nil && (!schema.Resource || field.Kinds() != apiserver.String) {
				if varied := with(plain, name, s.nth(field, n, nil)); s.isSound(schema, varied) {
					plain = varied
				}
			}
		}
		return plain
	}
	return s.nthScalar(schema, n)
}

// isSound reports whether an object meets its own constraints, whatever those of its fields say.
func (s *Search) isSound(schema *apiserver.Schema, object map[string]any) bool {
	s.work += len(schema.Constraints())
	stored := schema.Stored(object)
	return !slices.ContainsFunc(schema.Constraints(), func(c *apiserver.Constraint) bool { return c.Judge(stored, nil)&^syntax.True != 0 })
}

func (s *Search) nthScalar(schema *apiserver.Schema, n int) any {
	known, plain := &s.about(schema).series, s.plainest(schema)
	if known.values == nil {
		known.values, known.seen = []any{plain}, map[string]bool{apiserver.Spell(plain): true}
	}
	others := append([]any{plain}, s.scalars(schema)...)
	if len(known.values) <= n && schema.Pattern != "" {
		// The shortest string of a pattern may leave nothing to vary.
		if longer, ok := s.stringLike(schema, regular.Query{MinLength: several, MaxLength: math.MaxInt64}); ok {
			others = append(others, longer)
		}
	}
	for ; len(known.values) <= n && known.tried < 2*len(known.values)+len(others)+few*several; known.tried++ {
		for _, value := range slices.Concat(variants(schema, plain, known.tried), others[known.tried%len(others):][:1], variants(schema, others[len(others)-1], known.tried)) {
			if key := apiserver.Spell(value); !known.seen[key] && schema.IsMetBy(value) {
				known.values, known.seen[key] = append(known.values, value), true
				break
			}
		}
	}
	return known.values[n%len(known.values)]
}

func variants(schema *apiserver.Schema, plain any, n int) (values []any) {
	switch plain := plain.(type) {
	case int64:
		step := int64(1)
		if schema.MultipleOf != nil {
			step = int64(*schema.MultipleOf)
		}
		values = []any{plain + int64(n+1)*step, plain - int64(n+1)*step}
	case string:
		letters := ""
		for rest := n + 1; rest > 0; rest /= 26 {
			letters += string(rune('a' + rest%26))
		}
		for _, mark := range []string{strconv.Itoa(n + 2), letters} {
			values = append(values, plain+mark, mark+plain, plain[:max(len(plain)-len(mark), 0)]+mark)
		}
		for _, at := range slices.Backward(digitRun.FindAllStringIndex(plain, several)) {
			values = append(values, plain[:at[0]]+strconv.Itoa(n+2)+plain[at[1]:])
		}
	}
	return values
}
