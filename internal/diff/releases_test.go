package diff_test

import (
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/diff"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/patches"
	"github.com/crdpatch/crdpatch/report"
)

func TestAChangeHasItsWorstEffectOnTheTargetsReleases(t *testing.T) {
	engine := patches.NewEngine()
	for _, c := range []struct{ old, next, target, want, releases string }{
		{"INT, format: int32", "INT, format: int32, maximum: 2147483647", "", "maximum breaking+", "1.25..1.35"},
		{"INT, format: int32", "INT, format: int32, maximum: 2147483647", "1.34", "maximum breaking+", ""},
		{"INT, format: int32", "INT, format: int32, maximum: 2147483647", "1.36..", "maximum compatible", ""},
		{"INT", "INT, format: int32", "", "format breaking+", ""},
		{"INT", "INT, format: int32", "1.28..1.35", "format compatible", ""},
		{"INT, $rules: [{rule: self < 5}]", "INT, maximum: 4", "", "maximum compatible, cel compatible", ""},
		{"INT, $rules: [{rule: self < 5}]", "INT, maximum: 4", "1.21..", "maximum breaking+, cel compatible", "1.21..1.24"},
		{"INT, $rules: [{rule: self < 5}]", "$int-or-string: true, $rules: [{rule: self < 5}]", "1.21", "type compatible", ""},
		{"STR, format: date, $rules: [{rule: self == self}]", "STR, $rules: [{rule: self == self}]", "1.21", "type compatible, format compatible", ""},
		{"INT", "INT, $rules: [{rule: self < 5}, {rule: self < 5}]", "1.34", "cel breaking+, cel breaking+", ""},
		{"INT, maximum: 5", "INT, maximum: 9", "1.16..", "maximum compatible", ""},
		{"STR", "STR, $rules: [{rule: 'true || isIP(self)'}]", "", "cel compatible, min-version breaking", ""},
		{"STR", "STR, $rules: [{rule: 'true || isIP(self)'}]", "1.31..", "cel compatible, min-version compatible", ""},
	} {
		var target compat.Target
		if c.target != "" {
			target, _, _ = compat.ParseTarget(c.target)
		}
		got, err := diff.Compare(t.Context(), engine, parse(t, widgetsWith(c.old)), parse(t, widgetsWith(c.next)), target)
		if err != nil || brief(got) != c.want || got[0].Target != c.releases {
			t.Errorf("%s to %s on %q: want %s on %q, got %v\n%s", c.old, c.next, c.target, c.want, c.releases, err, details(got))
		}
	}
}

func TestARuleAboveSeesAChangeOfAFieldThatItDoesNotName(t *testing.T) {
	engine := patches.NewEngine()
	const time, text = "a: {STR, format: date-time}", "a: {STR}"
	for _, c := range []struct{ old, next, rule, want string }{
		{time, text, "self == oldSelf", "type unknown, format compatible"},
		{time, text, "self.?o.orValue(self.p) != self.p", "type unknown, format compatible"},
		{time, text, "!has(self.l) || self.l.all(x, self.l.exists_one(y, x == y))", "type unknown, format compatible"},
		{time, text, "!has(self.l) || size(self.l) < 3 && self.l.all(x, has(x.b))", "format compatible"},
		{time, text, "has(self.o) == has(oldSelf.o)", "format compatible"},
		{"a: {INT}", "a: {type: number}", "self == oldSelf", "type compatible"},
	} {
		with := func(field string) string {
			object := "{OBJ, properties: {b: {INT}, " + field + "}}"
			fields := "o: " + object
			if strings.Contains(c.rule, "self.l") {
				fields = "l: {LIST, maxItems: 3, items: " + object + "}"
			}
			return widgetsWith("OBJ, properties: {" + fields + "}, $rules: [{rule: '" + strings.ReplaceAll(c.rule, "self.p", "oldSelf.o") + "'}]")
		}
		if got := compare(t, engine, parse(t, with(c.old)), parse(t, with(c.next))); brief(got) != c.want {
			t.Errorf("%s: want %s, got\n%s", c.rule, c.want, details(got))
		}
	}
}

func TestAFieldOfAnOptionalOldSelfIsNotTakenForADeclaredOne(t *testing.T) {
	with := func(field, test string) string {
		return widgetsWith("OBJ, properties: {" + field + "}, $rules: [{optionalOldSelf: true, rule: '!oldSelf.hasValue() || " + test + "'}]")
	}
	for _, c := range []struct {
		field, old, next string
		isCompatible     bool
	}{
		{"namespace: {STR}", "!has(self.__namespace__) || oldSelf.?namespace.hasValue()", "!has(self.__namespace__) || oldSelf.?__namespace__.hasValue()", false},
		{"a: {STR, nullable: true}", "!has(self.a) || oldSelf.?a.hasValue()", "!has(self.a) || has(oldSelf.value().a)", false},
		{"a: {STR}", "!has(self.a) || oldSelf.?a.hasValue()", "!has(self.a) || has(oldSelf.value().a)", true},
	} {
		if got := compare(t, patches.NewEngine(), parse(t, with(c.field, c.old)), parse(t, with(c.field, c.next))); report.Failed(got) == c.isCompatible {
			t.Errorf("%s gives\n%s", c.next, details(got))
		}
	}
}

func TestASchemaForValuesThatWereKeptUncheckedPrunesTheirNulls(t *testing.T) {
	old := parse(t, widgetsWith("OBJ, $keep"))
	for next, isCompatible := range map[string]bool{
		"OBJ, additionalProperties: {$keep}":                 false,
		"OBJ, $keep, properties: {a: {$keep}}":               false,
		"OBJ, additionalProperties: {$keep, nullable: true}": true,
	} {
		if got := compare(t, patches.NewEngine(), old, parse(t, widgetsWith(next))); report.Failed(got) == isCompatible {
			t.Errorf("%s gives\n%s", next, details(got))
		}
	}
}

func TestOneNoteNamesTheChangesThatHaveNeitherProofNorWitness(t *testing.T) {
	const rule = "{INT, minimum: 1, maximum: 900, $rules: [{rule: self * self > 0}]}"
	old, next := widgetsWith("OBJ, properties: {a: {INT, minimum: 1, maximum: 900}, b: {INT, minimum: 1, maximum: 900}}"), widgetsWith("OBJ, properties: {a: "+rule+", b: "+rule+"}")
	got, err := diff.Compare(t.Context(), patches.NewEngine(), parse(t, old), parse(t, next))
	if err != nil || len(got) != 3 || got[2].Rule != finding.NotTried || got[2].Severity != report.SeverityInfo || !strings.HasSuffix(got[2].Message, "spec.f.a, spec.f.b") {
		t.Errorf("%v\n%s", err, details(got))
	}
}

func TestANewFieldComesWithItsTypeAndFirstSentence(t *testing.T) {
	for field, want := range map[string]report.NewField{
		`LIST, items: {STR}, description: "Tags are names, e.g. v1.2\n or x. They are sorted."`: {Type: "list of string", Summary: "Tags are names, e.g. v1.2 or x."},
		`OBJ, additionalProperties: {INT}, description: "Limits by name\n\nMore."`:              {Type: "map of integer", Summary: "Limits by name"},
		"$int-or-string: true": {Type: "int-or-string"},
	} {
		got := compare(t, patches.NewEngine(), parse(t, widgetsWith("OBJ")), parse(t, widgetsWith("OBJ, properties: {a: {"+field+"}}")))
		if len(got) != 1 || got[0].NewField == nil || *got[0].NewField != want {
			t.Errorf("%s gives %+v", field, got)
		}
	}
}
