package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/dev/ruletest"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
)

const fields = "host: {type: string}, port: {type: integer}, ports: {type: array, items: {type: integer}}"

func Example() {
	rule := ruletest.Entry(fields, "isIP(self.host) && self.port > 0.5").Rule()
	for _, use := range rule.Uses {
		fmt.Println(use.What, "needs", use.Feature.Since())
	}
	// Output:
	// isIP() needs 1.31
	// int > double needs 1.29
}

func TestAFailureNamesItsColumn(t *testing.T) {
	if rule := ruletest.Entry(fields, "self.port > 0 && self.hots == ''").Rule(); !strings.Contains(rule.Failure, "hots") || rule.Column != 22 || rule.Compiles() != 0 {
		t.Errorf("%q at column %d", rule.Failure, rule.Column)
	}
}

func TestAnEditKeepsTheRestOfTheTextAndAddsOnlyNeededParentheses(t *testing.T) {
	for rule, want := range map[string]string{
		"self.port  >  0":               "1 + 2  >  0",
		"3*self.port==9":                "3*(1 + 2)==9",
		"self.ports.all(p,p<self.port)": "self.ports.all(p,p<1 + 2)",
	} {
		root := ruletest.Entry(fields, rule).Rule().Root()
		for term := range root.All() {
			if term.Kind != compile.FieldTerm || term.Name != "port" {
				continue
			}
			if got := root.Edited(term.Becomes(code.Chain("+", code.Arithmetic, code.Word("1"), code.Word("2")))); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func TestAFailureCountsAsFalseOnlyUnderAnEvenNumberOfNots(t *testing.T) {
	for rule, want := range map[string]int{
		"isIP(self.host) || self.port > 0":       1,
		"!(isIP(self.host) && self.port > 0)":    -1,
		"isIP(self.host) ? self.port > 0 : true": 0,
		"self.ports.all(p, isIP(self.host))":     1,
	} {
		for term := range ruletest.Entry(fields, rule).Rule().Root().All() {
			if term.Calls("isIP") && term.Polarity() != want {
				t.Errorf("%s: %d, want %d", rule, term.Polarity(), want)
			}
		}
	}
}

func TestEqualSchemasShareWhatWasCompiled(t *testing.T) {
	const rule = "self.port > 0"
	if ruletest.Entry(fields, rule).Rule() != ruletest.Entry(fields+", other: {type: string, description: a}", rule).Rule() {
		t.Error("a field that the rule does not name made it compile again")
	}
	if ruletest.Entry(fields, rule).Rule() == ruletest.Entry("host: {type: string}, port: {type: number}", rule).Rule() {
		t.Error("a field of another type did not")
	}
}
