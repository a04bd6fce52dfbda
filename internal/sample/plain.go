package sample

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/sample/texts"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// plainest returns a small value for the schema: one that it accepts, if a short search finds one.
func (s *Search) plainest(field *schema.Schema) any {
	known := s.about(field)
	if known.plainest == nil && s.isTooLarge(field) {
		// No object with this field is ever confirmed, so any value will do.
		known.plainest = map[string]any{}
	} else if known.plainest == nil {
		known.plainest = s.skeleton(field)
		for _, start := range append([]any{known.plainest}, known.examples...) {
			if mended, ok := s.mended(field, start); ok {
				known.plainest = mended
				break
			}
		}
	}
	return known.plainest
}

// mended returns a value near the given one that the schema accepts.
func (s *Search) mended(field *schema.Schema, value any) (_ any, ok bool) {
	for d := range s.newTask(field, Goal{}).solutions(newDraft(value, nil)) {
		return d.values[now], d.values[now] != nil
	}
	return nil, false
}

// skeleton returns a value with what the schema requires, and nothing else.
func (s *Search) skeleton(field *schema.Schema) any {
	least, _ := field.Sizes()
	switch values := s.scalars(field); {
	case len(values) > 0 && (len(field.Enum) > 0 || len(s.goType(field).Samples) > 0 || !isList(field) && !isObject(field)):
		return values[0]
	case isList(field):
		return s.padList(field, []any{}, int(min(least, maxEntries)))
	case isObject(field):
		object := s.requiredFields(field)
		return s.resizeObject(field, object, max(len(object), int(min(least, maxEntries))), 0)
	case field.Kinds()&schema.String == 0:
		return int64(1)
	}
	if text, ok := s.stringLike(field, regular.Query{MinLength: 1, MaxLength: math.MaxInt64}); ok && field.Pattern != "" {
		return text
	}
	return append(samplesOfRules(field), "example")[0]
}

func (s *Search) requiredFields(declared *schema.Schema) map[string]any {
	object := map[string]any{}
	for _, name := range slices.Concat(declared.Names, declared.Required) {
		// A default fills in a declared field, but never a map's entry.
		if field := s.field(declared, name); field != nil && declared.Requires(name) && (field.Default == nil || field == declared.Value) {
			object[name] = s.plainest(field)
		}
	}
	if declared.IsRoot() {
		object["apiVersion"], object["kind"] = s.validator.APIVersion, s.validator.Kind
	} else if declared.Resource {
		for name, usual := range map[string]any{"apiVersion": "v1", "kind": "Example"} {
			if declared.Fields[name].IsMetBy(usual) {
				object[name] = usual
			}
		}
	}
	return object
}

func isList(s *schema.Schema) bool {
	return s.Kinds() == schema.List || s.Kinds() == schema.AnyKind && s.Item != nil
}

func isObject(s *schema.Schema) bool {
	return s.Kinds() == schema.Object || s.Kinds() == schema.AnyKind && (len(s.Fields) > 0 || s.Value != nil)
}

// scalars returns values that the schema accepts, the plainest first. For an enum, or a Go type with samples, they may be lists and objects too.
func (s *Search) scalars(field *schema.Schema) []any {
	known := s.about(field)
	if known.scalars != nil {
		return known.scalars
	}
	known.scalars = []any{}
	seen := map[string]bool{}
	add := func(values ...any) {
		for _, value := range values {
			if schema.KindOf(value)&field.Kinds() == 0 {
				continue
			}
			if key := schema.Spell(value); !seen[key] && s.fits(field, value) {
				seen[key], known.scalars = true, append(known.scalars, value)
			}
		}
	}
	for _, option := range field.Enum {
		add(option)
	}
	add(s.goType(field).Samples...)
	if len(field.Enum) > 0 || field.Kinds()&^(schema.List|schema.Object) == 0 {
		return known.scalars
	}
	examples := slices.DeleteFunc(slices.Clone(known.examples), isComposite)
	add(slices.Concat(examples, texts.Samples(field.Format), []any{"example", int64(1), true, false, int64(0)}, samplesOfRules(field))...)
	if len(known.scalars) == 0 && field.Kinds()&schema.String != 0 {
		if text, ok := s.stringLike(field, regular.Query{MinLength: 1, MaxLength: math.MaxInt64}); ok {
			add(text)
		}
	}
	add("other", int64(2), int64(-1), 0.5, "", "A", "1", "a b", "a.b/c", int64(3), int64(5), int64(7), 1e39)
	add(numbersNear(field, hintsOf(field).numbers)...)
	return known.scalars
}

// samplesOfRules returns strings of the kinds that a field's rules parse.
func samplesOfRules(s *schema.Schema) (samples []any) {
	for _, rule := range s.Rules {
		if tree := rule.Parsed().Tree; tree != nil {
			samples = append(samples, samplesFor(tree)...)
		}
	}
	return samples
}

// padList adds items up to the size, all different for as long as it can think of them.
func (s *Search) padList(field *schema.Schema, list []any, size int) []any {
	list = slices.Clone(list)
	if room := s.roomFor(size, s.item(field)); room < size {
		size, s.wasCut = room, true
	}
	for len(list) < size && !s.isStopped() {
		s.work++
		list = append(list, s.nth(s.item(field), len(list), field.XListMapKeys))
	}
	return list
}

// resizeObject adds fields or a map's entries, or takes optional ones away. It passes over the first few that it could take.
func (s *Search) resizeObject(field *schema.Schema, object map[string]any, size, skip int) map[string]any {
	object = maps.Clone(object)
	names := slices.DeleteFunc(slices.Clone(field.Names), func(name string) bool {
		_, has := object[name]
		return has || field.Fields[name].Default != nil
	})
	if len(object) > size {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(object)), field.Requires)
	}
	for at := range names {
		name := names[(at+skip)%len(names)]
		if len(object) > size {
			delete(object, name)
		} else if len(object) < size {
			object[name] = s.plainest(field.Fields[name])
		}
	}
	for n := 1; len(object) < size && field.Rest() != nil && n <= maxEntries; n++ {
		key := "key" + strconv.Itoa(n)
		object[key] = s.plainest(s.field(field, key))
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
func (s *Search) nth(declared *schema.Schema, n int, keys []string) any {
	plain := s.plainest(declared)
	if n == 0 {
		return plain
	}
	switch plain := plain.(type) {
	case []any:
		if _, most := declared.Sizes(); len(plain) > 0 && int64(len(plain)) >= most {
			plain = plain[:len(plain)-1]
		}
		return append(slices.Clone(plain), s.nth(s.item(declared), n, nil))
	case map[string]any:
		names := slices.Concat(keys, slices.Sorted(maps.Keys(plain)))
		if len(names) == 0 && len(declared.Names) == 0 && declared.Rest() != nil {
			return with(plain, "key"+strconv.Itoa(n), s.plainest(s.field(declared, "key")))
		} else if len(names) == 0 && len(declared.Names) > 0 {
			names = declared.Names[:1]
		}
		for _, name := range names {
			if field := s.field(declared, name); field != nil && (!declared.Resource || field.Kinds() != schema.String) {
				if varied := with(plain, name, s.nth(field, n, nil)); s.isSound(declared, varied) {
					plain = varied
				}
			}
		}
		return plain
	}
	return s.nthScalar(declared, n)
}

// isSound reports whether a value meets its field's own constraints, whatever those of the fields below say.
func (s *Search) isSound(field *schema.Schema, value any) bool {
	s.work += len(field.Constraints())
	if len(field.Rules) > 0 || len(field.Branches()) > 0 {
		s.work += weigh(value)
	}
	stored := field.StoredView(value)
	return !slices.ContainsFunc(field.Constraints(), func(c *schema.Constraint) bool { return s.judge(c, stored, nil)&^syntax.True != 0 })
}

func (s *Search) nthScalar(field *schema.Schema, n int) any {
	known, plain := &s.about(field).series, s.plainest(field)
	if known.values == nil {
		known.values, known.seen = []any{plain}, map[string]bool{schema.Spell(plain): true}
	}
	others := append([]any{plain}, s.scalars(field)...)
	if len(known.values) <= n && field.Pattern != "" {
		// The shortest string of a pattern may leave nothing to vary.
		if longer, ok := s.stringLike(field, regular.Query{MinLength: variableLength, MaxLength: math.MaxInt64}); ok {
			others = append(others, longer)
		}
	}
	for ; len(known.values) <= n && known.tried < 2*len(known.values)+len(others)+spareVariants; known.tried++ {
		for _, value := range slices.Concat(variants(field, plain, known.tried), others[known.tried%len(others):][:1], variants(field, others[len(others)-1], known.tried)) {
			if key := schema.Spell(value); !known.seen[key] && s.fits(field, value) {
				known.values, known.seen[key] = append(known.values, value), true
				break
			}
		}
	}
	return known.values[n%len(known.values)]
}

func variants(s *schema.Schema, plain any, n int) (values []any) {
	switch plain := plain.(type) {
	case int64:
		step := int64(1)
		if s.MultipleOf != nil {
			step = int64(*s.MultipleOf)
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
		for _, at := range slices.Backward(texts.Numbers(plain)) {
			values = append(values, plain[:at[0]]+strconv.Itoa(n+2)+plain[at[1]:])
		}
	}
	return values
}

func isResourceField(name string) bool {
	return name == "apiVersion" || name == "kind" || name == "metadata"
}

func isComposite(value any) bool { return schema.KindOf(value)&(schema.List|schema.Object) != 0 }
