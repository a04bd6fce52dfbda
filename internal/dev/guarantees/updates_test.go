package guarantees

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

var updateSeeds = flag.Uint64("update-seeds", 60, "how many random rules on updates to lower")

// history is a random field with a rule that compares values or reads through optionals, and some of its updates.
// Releases differ in how they give CEL a null, a date, a set or an escaped name, so the field has many of those.
type history struct {
	field   schematest.Schema
	updates [][2]any
}

// historyDraw draws one history.
type historyDraw struct{ *rand.Rand }

func anyOf[T any](d historyDraw, from ...T) T { return from[d.IntN(len(from))] }

func newHistory(seed uint64) history {
	d := historyDraw{rand.New(rand.NewPCG(seed, 2))}
	for {
		h := history{field: d.object(2)}
		h.field.XValidations = []apiextensionsv1.ValidationRule{d.rule(h.field)}
		if !schematest.Installs(h.field) {
			continue
		}
		for range 12 {
			before := d.value(h.field)
			h.updates = append(h.updates, [2]any{before, d.changed(h.field, runtime.DeepCopyJSONValue(before))})
		}
		return h
	}
}

func (d historyDraw) scalar() schematest.Schema {
	return anyOf(d, schematest.Schema{Type: "string", MaxLength: new(int64(4))}, schematest.Schema{Type: "integer"}, schematest.Schema{Type: "number"},
		schematest.Schema{Type: "string", Format: "date-time"}, schematest.Schema{Type: "string", Format: "duration"})
}

func (d historyDraw) object(depth int) schematest.Schema {
	s := schematest.Schema{Type: "object", Properties: map[string]schematest.Schema{}}
	for range 1 + d.IntN(3) {
		name := anyOf(d, "a", "b", "namespace", "a-b", "x.y", "if")
		s.Properties[name] = d.field(depth)
		if d.IntN(6) == 0 && !slices.Contains(s.Required, name) {
			s.Required = append(s.Required, name)
		}
	}
	return s
}

func (d historyDraw) field(depth int) (s schematest.Schema) {
	list := func(listType string, item schematest.Schema) schematest.Schema {
		return schematest.Schema{Type: "array", XListType: &listType, MaxItems: new(anyOf[int64](d, 3, 3, 40)), Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}}
	}
	switch d.IntN(2 + 5*min(depth, 1)) {
	case 0:
		s = d.scalar()
	case 1:
		s = anyOf(d, d.scalar(), list("set", d.scalar()))
	case 2:
		s = d.object(depth - 1)
	case 3, 4:
		item := d.object(depth - 1)
		item.Nullable = d.IntN(3) == 0
		s = list("atomic", item)
	case 5:
		item := d.object(depth - 1)
		item.Properties["key"], item.Required = schematest.Schema{Type: "integer"}, append(item.Required, "key")
		s = list("map", item)
		s.XListMapKeys = []string{"key"}
	default:
		s = schematest.Schema{Type: "object", MaxProperties: new(int64(3)), AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(d.field(depth - 1))}}
	}
	s.Nullable = d.IntN(4) == 0
	return s
}

// selection returns a field of an object as a rule may spell it.
func (d historyDraw) selection(s schematest.Schema) (string, schematest.Schema) {
	name := anyOf(d, slices.Sorted(maps.Keys(s.Properties))...)
	escaped, _ := apiservercel.Escape(name)
	if name == "namespace" {
		escaped = anyOf(d, name, escaped)
	}
	return escaped, s.Properties[name]
}

func (d historyDraw) rule(s schematest.Schema) apiextensionsv1.ValidationRule {
	path, field := d.selection(s)
	if field.Items != nil && d.IntN(4) > 0 {
		forms := []string{"$L.distinct().size() == $L.size()", "!has(oldSelf.$P) || oldSelf.$P.all(x, x in $L)", "!has(oldSelf.$P) || sets.contains($L, oldSelf.$P)", "!has(oldSelf.$P) || $L == oldSelf.$P"}
		if item := field.Items.Schema; item.Properties != nil {
			inner, _ := d.selection(*item)
			forms = append(forms, "$L.first().?"+inner+".hasValue()", "!$L.last().?"+inner+".hasValue()", "$L.all(x, !has(x."+inner+"))", "$L.first().?"+inner+" == $L.last().?"+inner)
		}
		return apiextensionsv1.ValidationRule{Rule: strings.NewReplacer("$L", "self."+path, "$P", path).Replace("!has($L) || " + anyOf(d, forms...))}
	}
	for field.Properties != nil && d.IntN(2) == 0 {
		var inner string
		inner, field = d.selection(field)
		path += anyOf(d, ".", ".?") + inner
	}
	if d.IntN(3) == 0 {
		return apiextensionsv1.ValidationRule{Rule: strings.ReplaceAll(anyOf(d, "self == oldSelf", "self.?$P == oldSelf.?$P", "self != oldSelf"), "$P", path)}
	}
	return apiextensionsv1.ValidationRule{OptionalOldSelf: new(true), Rule: strings.ReplaceAll(anyOf(d,
		"!oldSelf.?$P.hasValue() || self.?$P.hasValue()", "!self.?$P.hasValue() || !oldSelf.hasValue() || oldSelf.?$P.hasValue()",
		"!oldSelf.?$P.hasValue() || oldSelf.?$P == self.?$P", "!oldSelf.hasValue() || oldSelf.value() == self",
		"oldSelf.?$P == self.?$P || !self.?$P.hasValue()"), "$P", path)}
}

func (d historyDraw) value(s schematest.Schema) any {
	switch {
	case s.Nullable && d.IntN(2) == 0:
		return nil
	case s.Items != nil:
		items := []any{}
		for range d.IntN(3) {
			items = append(items, d.value(*s.Items.Schema))
		}
		return items
	case s.AdditionalProperties != nil:
		return map[string]any{anyOf(d, "a", "b-c"): d.value(*s.AdditionalProperties.Schema)}
	case s.Type == "object":
		fields := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			if slices.Contains(s.Required, name) || d.IntN(4) > 0 {
				fields[name] = d.value(s.Properties[name])
			}
		}
		return fields
	}
	return anyOf(d, map[string][]any{
		"string": {"a", "b"}, "integer": {int64(1), int64(2)}, "number": {int64(1), 1.5},
		"stringdate-time": {"2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"}, "stringduration": {"60s", "1m", "2h"},
	}[s.Type+s.Format]...)
}

// changed returns the value as it is, in another order, or with one part drawn again.
func (d historyDraw) changed(s schematest.Schema, value any) any {
	fields, isObject := value.(map[string]any)
	items, isList := value.([]any)
	switch roll := d.IntN(6); {
	case roll == 0:
		return d.value(s)
	case roll == 1:
		slices.Reverse(items)
	case isList && len(items) > 0:
		items[0] = d.changed(*s.Items.Schema, items[0])
	case isObject && len(fields) > 0 && s.Properties != nil:
		name := anyOf(d, slices.Sorted(maps.Keys(fields))...)
		fields[name] = d.changed(s.Properties[name], fields[name])
	}
	return value
}

// loweredHistory is a history in a CRD of its own, lowered for a target that starts at a release.
type loweredHistory struct {
	loweredCRD
	group string
	// steps are the updates whose first object the original stores, with its verdict on the second.
	steps []step
}

type step struct {
	before, after map[string]any
	isAccepted    bool
}

func lowerHistory(t *testing.T, engine *patches.Engine, seed uint64, from compat.Version) loweredHistory {
	t.Helper()
	h, group := newHistory(seed), fmt.Sprintf("history%d.example.com", seed)
	l := loweredHistory{group: group, loweredCRD: loweredCRD{engine: engine, target: compat.Target{From: from, To: compat.Newest}, original: schematest.CRD(group, h.field)}}
	l.lowered = l.original.Clone()
	l.findings = engine.Lower(l.lowered, l.target, nil)
	if report.Failed(l.findings) {
		t.Fatalf("%s\nstopped: %+v", l, l.findings)
	}
	original := validator(t, l.original)
	for at, update := range h.updates {
		s := step{before: widget(group, update[0]), after: widget(group, update[1])}
		s.before["metadata"], s.after["metadata"] = map[string]any{"name": fmt.Sprint("w", at)}, map[string]any{"name": fmt.Sprint("w", at)}
		if stored, refusals := original.Create(s.before); len(refusals) == 0 {
			_, refusals = original.Update(stored, s.after, false)
			s.isAccepted = len(refusals) == 0
			l.steps = append(l.steps, s)
		}
	}
	return l
}

// checksAll reports whether lowering claimed to have kept all validation.
func (l loweredHistory) checksAll() bool {
	return !slices.ContainsFunc(l.findings, func(f report.Finding) bool { return f.Impact == report.Validation })
}

func TestRandomRulesOnUpdatesKeepEachGuarantee(t *testing.T) {
	engine, verdicts, rewritten := patches.NewEngine(), map[bool]int{}, 0
	for seed := range schematest.Rounds(*updateSeeds) {
		l := lowerHistory(t, engine, seed, compat.CEL.Since()+compat.Version(seed%10))
		rewritten += min(len(l.findings), 1)
		if how := l.doesNotInstall(t) + l.makesNoise(t); how != "" {
			t.Fatalf("seed %d %s\n%s", seed, l, how)
		}
		lowered := validator(t, l.lowered)
		for _, s := range l.steps {
			verdicts[s.isAccepted]++
			stored, refusals := lowered.Create(s.before)
			if len(refusals) > 0 {
				t.Fatalf("seed %d %s\nrefuses %v: %v", seed, l, s.before["spec"], refusals)
			}
			_, refusals = lowered.Update(stored, s.after, false)
			if isAccepted := len(refusals) == 0; isAccepted != s.isAccepted && (s.isAccepted || l.checksAll()) {
				t.Fatalf("seed %d %s\nfrom %v to %v: %v", seed, l, s.before["spec"], s.after["spec"], refusals)
			}
		}
	}
	if count := int(schematest.Rounds(*updateSeeds)); verdicts[true] < count || verdicts[false] < count/2 || rewritten < count/2 {
		t.Errorf("%v updates and %d rewritten rules prove little", verdicts, rewritten)
	}
}
