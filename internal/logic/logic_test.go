package logic_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

func parse(t *testing.T, text string) *manifest.Node {
	t.Helper()
	node, err := manifest.ParseNode("schema.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func read(t *testing.T, node *manifest.Node) *schema.Schema {
	t.Helper()
	s, err := schema.Read(node)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestValuesMeetTheKeywordsThatFollowFromTheirOwn(t *testing.T) {
	for _, c := range []struct {
		field, goal string
		want        bool
	}{
		{"{type: integer, enum: [1, 2]}", "{maximum: 5}", true},
		{"{type: integer, maximum: 6, exclusiveMaximum: true}", "{maximum: 5}", true},
		{"{type: number, maximum: 6, exclusiveMaximum: true}", "{maximum: 5}", false},
		{"{type: number, minimum: 1.5}", "{minimum: 1.2}", true},
		{"{type: number, minimum: 1.5}", "{minimum: 1, exclusiveMinimum: true}", false},
		{"{type: integer, multipleOf: 4}", "{multipleOf: 2}", true},
		{"{type: string, pattern: '^[a-z]{1,3}$'}", "{minLength: 1, maxLength: 3}", true},
		{"{type: string, pattern: '^[a-z]{1,4}$'}", "{maxLength: 3}", false},
		{"{type: string, pattern: '^(a|b)$'}", "{enum: [a, b]}", true},
		{"{type: string, format: date}", "{maxLength: 10}", true},
		{"{type: array, x-kubernetes-list-type: set, items: {type: boolean}}", "{maxItems: 2}", true},
		{"{type: object, oneOf: [{required: [a]}, {required: [b]}]}", "{not: {required: [a, b]}}", true},
		{"{type: object, anyOf: [{required: [a]}, {required: [b]}]}", "{not: {required: [a, b]}}", false},
	} {
		field := read(t, parse(t, c.field))
		if got := logic.Of(field, field).Meet(read(t, parse(t, c.goal))); got != c.want {
			t.Errorf("%s meets %s: got %v", c.field, c.goal, got)
		}
	}
}

func TestImpliesReliesOnNoKeywordThatAReleaseMayIgnore(t *testing.T) {
	for field, want := range map[string]bool{
		"{type: integer, maximum: 9}":                true,
		"{type: integer, enum: [1, 2]}":              true,
		"{type: integer, maximum: 4000000000}":       false,
		"{type: integer, format: int32}":             false,
		"{type: integer, enum: [1], nullable: true}": false,
	} {
		if got := logic.Implies(parse(t, field), parse(t, "{maximum: 3000000000}")); got != want {
			t.Errorf("%s: got %v", field, got)
		}
	}
}

func TestImpliedYieldsTheTestsThatMustBeTrue(t *testing.T) {
	for _, c := range []struct {
		test  string
		truth bool
		want  []string
	}{
		{"a && (b || c) && !d", true, []string{"a", "b || c"}},
		{"!a || b || !(c && d)", false, []string{"a", "c", "d"}},
		{"!a && !b", false, nil},
	} {
		var got []string
		for test := range logic.Implied(syntax.Parse(c.test, false).Tree, c.truth, func(e *syntax.Expr) (string, []*syntax.Expr) { return e.Op, e.Args }) {
			got = append(got, test.Text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("where %s is %v: got %q, want %q", c.test, c.truth, got, c.want)
		}
	}
}

func TestAQuestionAboutALargeUnionIsGivenUp(t *testing.T) {
	var fields, tests []string
	for at := range 30 {
		fields, tests = append(fields, fmt.Sprintf("f%d: {type: string}", at)), append(tests, fmt.Sprintf("has(self.f%d)", at))
	}
	union := read(t, parse(t, fmt.Sprintf("{type: object, properties: {%s}, x-kubernetes-validations: [{rule: '[%s].filter(x, x).size() == 1'}]}",
		strings.Join(fields, ", "), strings.Join(tests, ", "))))
	prover := logic.NewProver(union, union)
	prover.Splits = 8
	if !prover.CanHold(manifest.PathOf("f7"), nil) || prover.GivenUp != 1 {
		t.Errorf("%d questions were given up", prover.GivenUp)
	}
}
