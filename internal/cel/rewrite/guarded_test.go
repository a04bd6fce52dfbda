package rewrite

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/manifest"
)

const guardedSchema = `{type: object, required: [r], properties: {
  r: {type: integer}, i: {type: integer}, s: {type: string}, u: {x-kubernetes-int-or-string: true},
  o: {type: object, properties: {i: {type: integer}}}, m: {type: object, additionalProperties: {type: integer}},
  l: {type: array, items: {type: object, properties: {i: {type: integer}}}}},
  x-kubernetes-validations: [{rule: '[self.r, self.i, self.s, self.u, self.o.i, self.m, self.l] != []'}]}`

func nodeOf(t *testing.T, text string) *manifest.Node {
	t.Helper()
	node, err := manifest.ParseNode("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

// guardedCompiler returns a function that compiles a rule on guardedSchema.
func guardedCompiler(t *testing.T) func(rule string) *compile.Expression {
	first := compile.New().Entries(nodeOf(t, guardedSchema), false)[0]
	return func(rule string) *compile.Expression {
		t.Helper()
		x := first.Scope.Compile(compile.Source{Text: rule})
		if x.Failure != "" {
			t.Fatalf("%s: %s", rule, x.Failure)
		}
		return x
	}
}

func TestGuardedTestsFirstAndKeepsTheRulesSpelling(t *testing.T) {
	compiled := guardedCompiler(t)
	for _, c := range []struct {
		rule    string
		onError OnError
		want    string
	}{
		{"self.r > 3", Refuse, "self.r > 3"},
		{"self.i > 3 || !has(self.i)", Refuse, "self.i > 3 || !has(self.i)"},
		{"self.i>0", Refuse, "has(self.i) && self.i>0"},
		{"self.i>0", Accept, "!has(self.i) || self.i>0"},
		{"self.i > 0 &&\n  self.i < 9", Refuse, "has(self.i) && self.i > 0 &&\n  self.i < 9"},
		{"!(self.o.i == 1)", Refuse, "!(!has(self.o) || !has(self.o.i) || self.o.i == 1)"},
		{"self.l.all(x, x.i > 0)", Accept, "!has(self.l) || self.l.all(x, !has(x.i) || x.i > 0)"},
		{"(self.r > 0 ? self.i : self.o.i) > 0", Refuse, "(self.r > 0 ? has(self.i) : has(self.o) && has(self.o.i)) && (self.r > 0 ? self.i : self.o.i) > 0"},
		{"!has(self.u) || self.u > 0", Refuse, "!has(self.u) || type(self.u) == int && self.u > 0"},
		{"self.s == oldSelf.s", KeepAbsent, "has(self.s) == has(oldSelf.s) && (!has(self.s) || self.s == oldSelf.s)"},
	} {
		if got := Guarded(compiled(c.rule), c.onError); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.rule, got, c.want)
		}
	}
}

func pickOne(random *rand.Rand, from ...string) string { return from[random.IntN(len(from))] }

// randomRule fills in T with a test and N with a number, until none is left.
func randomRule(random *rand.Rand) string {
	rule := "T"
	for step := 0; strings.ContainsAny(rule, "TN"); step++ {
		at := strings.IndexAny(rule, "TN")
		part := pickOne(random, "1", "self.r", "self.i", "self.o.i", "self.m.k", "self.m['k']", "int(self.s)", "self.l[0].i", "size(self.l)", "self.l.filter(x, x.i > 0).size()")
		switch isSmall := step < 5; {
		case rule[at] == 'T' && isSmall:
			part = pickOne(random, "(T && T)", "(T || T)", "!(T)", "(T ? T : T)", "((T) == (T))", "N > N", "self.l.all(x, x.i > N)", "self.l.exists(x, x.i == 1 || T)", "self.l.exists_one(x, x.i > 0)")
		case rule[at] == 'T':
			part = pickOne(random, "has(self.i)", "has(self.o.i)", "N > 0", "self.u > 0", "self.u.endsWith('%')", "self.s.split('.')[1] == '5'")
		case isSmall:
			part = pickOne(random, part, "(T ? N : N)", "(4 / self.i)")
		}
		rule = rule[:at] + part + rule[at+1:]
	}
	return rule
}

func TestAGuardedRuleDiffersOnlyWhereTheRuleEndedInAnError(t *testing.T) {
	compiled, random, errors := guardedCompiler(t), rand.New(rand.NewPCG(1, 1)), 0
	for range 80 {
		written := compiled(randomRule(random))
		refusing, accepting := compiled(Guarded(written, Refuse)), compiled(Guarded(written, Accept))
		for range 30 {
			text := fmt.Sprintf("{r: %d, %s}", random.IntN(2), pickOne(random, "", "i: 0,", "i: 2,")+pickOne(random, "", "s: '7',", "s: '1.5',", "s: x,")+
				pickOne(random, "", "u: 1,", "u: 5%,")+pickOne(random, "", "o: {},", "o: {i: 1},")+pickOne(random, "", "m: {},", "m: {k: 1},")+
				pickOne(random, "", "l: [],", "l: [{}],", "l: [{i: 1}],", "l: [{i: 0}, {}],"))
			self := written.Scope.Value(nodeOf(t, text))
			before := syntax.OutcomeOf(written.Evaluate(self, nil))
			want := [2]syntax.Outcome{before, before}
			if before == syntax.Fails {
				errors, want = errors+1, [2]syntax.Outcome{syntax.False, syntax.True}
			}
			if got := [2]syntax.Outcome{syntax.OutcomeOf(refusing.Evaluate(self, nil)), syntax.OutcomeOf(accepting.Evaluate(self, nil))}; got != want {
				t.Fatalf("on %s: got %v, want %v\n%s\n%s\n%s", text, got, want, written.Text, refusing.Text, accepting.Text)
			}
		}
	}
	if errors < 300 {
		t.Errorf("only %d objects ended in an error", errors)
	}
}

func TestAGuardRefusesNoStringThatConverts(t *testing.T) {
	compiled, random := guardedCompiler(t), rand.New(rand.NewPCG(1, 1))
	texts := strings.Fields(`0 -0 +5 007 1234567890123456789 -9223372036854775808 18446744073709551615 .5 5. 1e-3 1_0 0x1p-2 Inf -infinity NaN T false
		300000ms 500µs 500μs 1.h .5s 1h30m0.5s 2024-01-31T10:00:00Z 2024-01-31T1:00:00,5+01:00`)
	for range 300 {
		var text strings.Builder
		for range 1 + random.IntN(4) {
			text.WriteString(pickOne(random, "0", "1", "19", ".", "-", "+", "_", "e", "0x", "p", "h", "ms", "s"))
		}
		texts = append(texts, text.String())
	}
	for function := range convertible {
		written := compiled(fmt.Sprintf("type(%s(self.s)) != list", function))
		guarded, converted := compiled(Guarded(written, Refuse)), 0
		for _, text := range texts {
			self := written.Scope.Value(nodeOf(t, fmt.Sprintf("{r: 1, s: %q}", text)))
			converts := written.Evaluate(self, nil) == types.True
			if converts {
				converted++
			}
			if got := guarded.Evaluate(self, nil); converts && got != types.True {
				t.Errorf("%s(%q) has a value, and %s gives %v", function, text, guarded.Text, got)
			}
		}
		if converted == 0 || guarded.Evaluate(written.Scope.Value(nodeOf(t, "{r: 1, s: example}")), nil) != types.False {
			t.Errorf("%s converts %d strings, and its guard is %s", function, converted, guarded.Text)
		}
	}
}
