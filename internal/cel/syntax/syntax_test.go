package syntax_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/cel-go/cel"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
)

func TestATreeIsSpeltAsCELThatMeansTheSame(t *testing.T) {
	var evaluator syntax.Evaluator
	for _, rule := range []string{
		"self.a - (self.b - 1) > 0",
		"!(self.a == 1 && self.b == 1) || self.a < self.b",
		"(self.a > 1 ? self.a : self.b) * 2 == 4",
		"self.?c.orValue(1) == self.a",
		"[1, 2].all(x, [self.a, self.b].exists(y, y == x))",
		"-(self.a - 3) * (self.b + 1) / 2 == 2",
		"(self.a == 1) == (self.b < 2)",
		"1 / (self.a - self.b) == 1",
	} {
		tree := syntax.Parse(rule, false).Tree
		seen := syntax.Outcome(0)
		for _, pair := range [][2]int{{1, 1}, {1, 2}, {2, 1}, {0, 3}} {
			variables, err := cel.NewActivation(map[string]any{"self": map[string]int{"a": pair[0], "b": pair[1]}})
			if err != nil {
				t.Fatal(err)
			}
			want := syntax.OutcomeOf(evaluator.Value(rule, variables))
			seen |= want
			if syntax.OutcomeOf(evaluator.Value(tree.Text, variables)) != want {
				t.Errorf("%s and %s differ for %v", rule, tree.Text, pair)
			}
		}
		if seen&syntax.True == 0 || seen&syntax.False == 0 {
			t.Errorf("%s was not seen to be both true and false", rule)
		}
	}
}

func TestFieldsAreNamedAsInTheSchema(t *testing.T) {
	if got := syntax.Parse("has(self.max__dash__age) && self.b.all(x, x.c > self.max__dash__age)", false).Tree.Fields(); !slices.Equal(got, []string{"b", "c", "max-age"}) {
		t.Errorf("got %v", got)
	}
}

func TestATestOfAStringIsAPattern(t *testing.T) {
	for rule, want := range map[string]string{"self.startsWith('a.')": `^a\.`, "self == 'a'": "^a$", "self.endsWith(oldSelf)": ""} {
		if got, ok := syntax.Parse(rule, false).Tree.Pattern(); ok != (want != "") || ok && got != want {
			t.Errorf("%s: got %q, %t", rule, got, ok)
		}
	}
}

func ExampleParse() {
	for _, rule := range []string{"self.a.size() <= 3", "self.?a.orValue(0) > 1", "self.a in ['x', 'y']"} {
		fmt.Println(syntax.Parse(rule, false).Tree.Text)
	}
	// Output:
	// !(3 < size(self.a))
	// 1 < (has(self.a) ? self.a : 0)
	// self.a == "x" || self.a == "y"
}
