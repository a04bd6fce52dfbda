package lint_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// write is a create, or with stored an update.
type write struct{ stored, object map[string]any }

type outcome struct {
	stored   any
	refusals []apiserver.Refusal
}

// change is a write that ends in one way before a fix, and in another after it.
type change struct {
	write
	before, after outcome
	// path is the field of the finding, and schema the root's before the fix.
	path   manifest.Path
	schema *schema.Schema
}

const nowRefused, nowLetIn, storedOtherwise = "now refused", "now let in", "stored otherwise"

func (c change) effect() string {
	switch wasRefused, isRefused := len(c.before.refusals) > 0, len(c.after.refusals) > 0; {
	case !wasRefused && isRefused:
		return nowRefused
	case wasRefused && !isRefused:
		return nowLetIn
	case !wasRefused && schema.Spell(c.before.stored) != schema.Spell(c.after.stored):
		return storedOtherwise
	}
	return ""
}

// valuesAt returns those that an object has in a field.
func valuesAt(value any, path manifest.Path) (values []any) {
	if len(path) == 0 {
		return []any{value}
	}
	list, _ := value.([]any)
	object, _ := value.(map[string]any)
	for _, item := range list {
		values = append(values, valuesAt(item, path[1:])...)
	}
	for name, inner := range object {
		if path[0].Each || name == path[0].Name {
			values = append(values, valuesAt(inner, path[1:])...)
		}
	}
	return values
}

// has reports whether the write has that effect, and a value in the field that passes the test.
func (c change) has(effect string, path manifest.Path, test func(value any) bool) bool {
	return c.effect() == effect && slices.ContainsFunc(valuesAt(c.object, path), test)
}

func (c change) hasText(effect string, test func(text string) bool) bool {
	return c.has(effect, c.path, func(value any) bool { text, isText := value.(string); return isText && test(text) })
}

// isFor reports whether the write has that effect, and each refusal that comes or goes passes the test.
func (c change) isFor(effect string, test func(apiserver.Refusal) bool) bool {
	return c.effect() == effect && !slices.ContainsFunc(append(c.before.refusals, c.after.refusals...), func(r apiserver.Refusal) bool { return !test(r) })
}

// isWithin reports whether the write has that effect, and all that differs lies in the field.
func (c change) isWithin(effect string, path manifest.Path) bool {
	if effect != storedOtherwise {
		place := regexp.MustCompile(`^` + strings.ReplaceAll(regexp.QuoteMeta(path.String()), `\[\*\]`, `[.\[][^.]*`))
		return c.isFor(effect, func(r apiserver.Refusal) bool { return len(path) == 0 || place.MatchString(r.Place()) })
	}
	return c.effect() == effect && schema.Spell(less(c.before.stored, path)) == schema.Spell(less(c.after.stored, path))
}

// less returns a value without a field.
func less(value any, path manifest.Path) any {
	switch value := value.(type) {
	case []any:
		rest := []any{}
		for _, item := range value {
			rest = append(rest, less(item, path[1:]))
		}
		return rest
	case map[string]any:
		rest := map[string]any{}
		for name, inner := range value {
			if !path[0].Each && name != path[0].Name {
				rest[name] = inner
			} else if len(path) > 1 {
				rest[name] = less(inner, path[1:])
			}
		}
		return rest
	}
	return value
}

// removes reports whether an update takes a field out of an object, or an item, that stays.
func (c change) removes(path manifest.Path) bool {
	for visit := range c.schema.Visits(c.schema.Stored(c.object), c.schema.Stored(c.stored)) {
		if field := c.schema.FieldPath(visit.At); field.Covers(path) {
			was, _ := schema.ValueAt(visit.Before, path[len(field):])
			if is, _ := schema.ValueAt(visit.Value, path[len(field):]); was != nil && is == nil {
				return true
			}
		}
	}
	return false
}

// promise is a sentence of a fix's changes, and a test of the writes that it speaks of. That is nil if it speaks of none.
type promise struct {
	sentence string
	allows   func(c change, words []string) bool
}

// madePromise has the words of a sentence that its pattern picked out.
type madePromise struct {
	*promise
	words []string
}

// promisesIn reads a fix's changes, and returns what is left where it knows no sentence.
func promisesIn(changes string) (made []madePromise, unknown string) {
	unknown = changes
	for _, p := range promises {
		pattern := regexp.MustCompile(p.sentence + `\.( |$)`)
		for _, match := range pattern.FindAllStringSubmatch(unknown, -1) {
			made = append(made, madePromise{p, match[1:]})
		}
		unknown = pattern.ReplaceAllString(unknown, "")
	}
	return made, unknown
}

func pathOf(text string) manifest.Path {
	path, _ := manifest.ParsePath(text)
	return path
}

func misses(keyword, value string) func(any) bool {
	node, _ := manifest.ParseNode("", []byte("{"+keyword+": "+value+"}"))
	bound, _ := schema.Read(node)
	return func(value any) bool { return !bound.Matches(value) }
}

func always[T any](T) bool                  { return true }
func endedInError(r apiserver.Refusal) bool { return r.EvaluationError() != "" }
func isOfScale(r apiserver.Refusal) bool    { return r.Check == apiserver.ScaleCheck }
func isNoObject(value any) bool             { return schema.KindOf(value) != schema.Object }

var (
	excess       = regexp.MustCompile(`more than (\d+) \w+ in ([^, ]+)`)
	longDuration = regexp.MustCompile(`\d{6}[.\d]*h|\d{8}|([.\d]+\D+){7}`)
)

var promises = []*promise{
	{`An object with (more than .*?) is refused`, func(c change, words []string) bool {
		return slices.ContainsFunc(excess.FindAllStringSubmatch(words[0], -1), func(bound []string) bool {
			most, _ := strconv.ParseInt(bound[1], 10, 64)
			return c.has(nowRefused, pathOf(bound[2]), func(value any) bool { return schema.SizeOf(value) > most })
		})
	}},
	{`An update that removes (\S+) once it is set is now refused(?:\. A whole item can still be removed)?`, func(c change, words []string) bool {
		return c.effect() == nowRefused && c.stored != nil && c.removes(pathOf(words[0]))
	}},
	{`An object on which the rule ended in an error was refused, and now passes the rule`, func(c change, _ []string) bool { return c.isFor(nowLetIn, endedInError) }},
	{`An update in which the compared field is absent before and after was refused, and is now let in`, func(c change, _ []string) bool {
		return c.stored != nil && c.isFor(nowLetIn, endedInError)
	}},
	{`The rule refused each write that it ran on\. Those are now let in`, func(c change, _ []string) bool {
		return c.isWithin(nowLetIn, c.path) && c.isFor(nowLetIn, func(r apiserver.Refusal) bool { return r.Check == apiserver.RuleCheck })
	}},
	{`An object with the field was refused, and is now let in, as one with an unknown field is`, func(c change, _ []string) bool { return c.has(nowLetIn, c.path, always) }},
	{`Its parent no longer requires it`, func(c change, _ []string) bool { return c.isWithin(nowLetIn, c.path) }},
	{`A null there is now pruned`, func(c change, _ []string) bool {
		return c.isWithin(storedOtherwise, c.path) && c.has(storedOtherwise, c.path, func(value any) bool { return value == nil })
	}},
	{`A string of which only a part matches(?:, such as ".*?",)? is now refused`, func(c change, _ []string) bool {
		whole := regexp.MustCompile(`^(?:` + c.schema.At(c.path).Pattern + `)$`)
		return c.hasText(nowRefused, func(text string) bool { return !whole.MatchString(text) })
	}},
	{`An entry that does not meet (\w+) (\S+) is now refused`, func(c change, words []string) bool {
		return c.has(nowRefused, c.path.Each(), misses(words[0], words[1]))
	}},
	{`A value that does not meet (\w+) (\S+) is now refused`, func(c change, words []string) bool { return c.has(nowRefused, c.path, misses(words[0], words[1])) }},
	{`A string that does not match it is now refused`, func(c change, _ []string) bool {
		return c.has(nowRefused, c.path, misses("pattern", strconv.Quote(c.schema.At(c.path).Format)))
	}},
	{`A string that is not of the format (\S+) is now refused`, func(c change, words []string) bool {
		return c.hasText(nowRefused, func(text string) bool { return !strfmt.Default.Validates(words[0], text) })
	}},
	{`A string that matches the rest of the pattern was refused, and is now let in`, func(c change, _ []string) bool {
		return c.hasText(nowLetIn, regexp.MustCompile(strings.Trim(c.schema.At(c.path).Pattern, "'")).MatchString)
	}},
	{`Each string was refused by the pattern, and is now let in`, func(c change, _ []string) bool { return c.hasText(nowLetIn, always) }},
	{`What Go cannot decode as a duration is now refused, and so are over 5 digits of hours, 7 of another unit, and 6 parts`, func(c change, _ []string) bool {
		return c.hasText(nowRefused, func(text string) bool {
			_, err := time.ParseDuration(text)
			return err != nil || longDuration.MatchString(text)
		})
	}},
	{`The default \S+ becomes (\S+)`, func(c change, words []string) bool {
		return c.isWithin(storedOtherwise, c.path) && slices.Contains(valuesAt(c.after.stored, c.path), any(words[0]))
	}},
	{`A request to /scale is now refused, and an object whose replicas are negative or no integer is no longer refused for that`, func(c change, _ []string) bool {
		return c.isFor(nowLetIn, isOfScale)
	}},
	{`/scale now works on that field, and an object whose value there does not suit it is refused`, func(c change, _ []string) bool { return c.isFor(nowRefused, isOfScale) }},
	{`Those five were pruned, and are now stored`, func(c change, _ []string) bool { return c.isWithin(storedOtherwise, c.path) }},
	{`A value of the wrong type there is now refused`, func(c change, _ []string) bool { return c.isWithin(nowRefused, c.path) }},
	{`A status was pruned, and is now stored`, func(c change, _ []string) bool { return c.isWithin(storedOtherwise, pathOf("status")) }},
	{`One that is no object is now refused`, func(c change, _ []string) bool { return c.has(nowRefused, pathOf("status"), isNoObject) }},
	{`The value was pruned, and is now stored`, func(c change, _ []string) bool { return c.isWithin(storedOtherwise, c.path) }},
	{`\w+ now has it too, with its defaults, and refuses a value there that its schema does not allow`, func(c change, _ []string) bool { return c.isWithin(nowRefused, c.path) }},
	{`What they declared is now kept as it is sent: it is no longer checked, pruned or defaulted`, func(c change, _ []string) bool {
		return c.isWithin(nowLetIn, c.path) || c.isWithin(storedOtherwise, c.path)
	}},
	{`A value that is no object is now refused`, func(c change, _ []string) bool { return c.has(nowRefused, c.path, isNoObject) }},
	{`It is now refused by the enum, with another message`, nil},
	{`The same objects are refused, but without the rule's message`, nil},
	{`A request to /status is now refused`, nil},
	{`The CRD then needs Kubernetes [\d.]+`, nil},
}
