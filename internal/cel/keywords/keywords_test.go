package keywords_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/dev/ruletest"

	"github.com/google/cel-go/common/types"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/keywords"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

const fields = "a: {type: integer}, b: {type: integer, nullable: true}, s: {type: string}"

func Example() {
	for _, rule := range []string{"self.a > 0", "self.a <= self.b"} {
		at := ruletest.Entry(fields, rule)
		placed := keywords.Implied(at, at.Rule(), at.Rule())
		placed.Apply()
		fmt.Printf("%s %q\n", at.Field.Schema.Get("properties", "a").JSON(), placed.Unchecked)
	}
	// Output:
	// {"minimum":1,"type":"integer"} []
	// {"type":"integer"} ["self.a <= self.b"]
}

func TestKeywordsRefuseWhatTheRuleDoesAndNoMore(t *testing.T) {
	var values []*manifest.Node
	for _, a := range []string{"", "a: 0, ", "a: 3, "} {
		for _, b := range []string{"", "b: null, ", "b: 3, "} {
			for _, s := range []string{"", "s: a/b", "s: '::1'", "s: 1.2.3.4"} {
				value, err := manifest.ParseNode("value.yaml", []byte("{"+a+b+s+"}"))
				if err != nil {
					t.Fatal(err)
				}
				values = append(values, value)
			}
		}
	}
	for rule, isWhole := range map[string]bool{
		"has(self.a) != has(self.b)":                 true,
		"!has(self.b) || self.b > 5":                 true,
		"self.a == 3 ? has(self.b) : !has(self.s)":   true,
		"(has(self.a)?1:0) + (has(self.b)?1:0) <= 1": true,
		"isIP(self.s) && ip(self.s).family() == 6":   true,
		"self.s.split('/')[1] == 'b' || self.a > 0":  true,
		"self.a > 0 && self.a < self.b":              false,
	} {
		at := ruletest.Entry(fields, rule)
		x := at.Rule()
		placed := keywords.Implied(at, x, x)
		placed.Apply()
		at.Delete()
		written, err := schema.Read(at.Field.Schema)
		if err != nil || isWhole != (len(placed.Unchecked) == 0) {
			t.Fatalf("%s: %v, unchecked %q", rule, err, placed.Unchecked)
		}
		for _, value := range values {
			self := at.Scope.Value(value)
			want := x.Evaluate(self, self) == types.True
			if got := written.Matches(schema.ValueOf(value)); got != want && (want || isWhole) {
				t.Errorf("%s is %t on %s, and %s differs", rule, want, value.JSON(), at.Field.Schema.JSON())
			}
		}
	}
}

func TestKeywordsStayInProportionToTheRule(t *testing.T) {
	const count = 24
	var declared []string
	parity, nested := "has(self.f0)", "has(self.f0)"
	for n := range count {
		declared = append(declared, fmt.Sprintf("f%d: {type: integer}", n))
		if n > 0 {
			parity += fmt.Sprintf(" != has(self.f%d)", n)
			nested = fmt.Sprintf("(%s ? has(self.f%d) : !has(self.f%[2]d))", nested, n)
		}
	}
	for rule, isWhole := range map[string]bool{parity: true, nested: false} {
		at := ruletest.Entry(strings.Join(declared, ", "), rule)
		placed := keywords.Implied(at, at.Rule(), at.Rule())
		placed.Apply()
		at.Delete()
		written, err := schema.Read(at.Field.Schema)
		if size := len(at.Field.Schema.JSON()); err != nil || size > 10*len(rule) || isWhole != (len(placed.Unchecked) == 0) {
			t.Fatalf("%.40s: %d bytes, unchecked %q, %v", rule, size, placed.Unchecked, err)
		}
		value := map[string]any{}
		for n := 0; isWhole && n < count; n++ {
			value[fmt.Sprint("f", n*7%count)] = int64(1)
			if written.Matches(value) != (len(value)%2 == 1) {
				t.Errorf("wrong for %d fields", len(value))
			}
		}
	}
}

func TestKeywordsDeclareTheKindAndAPIVersionThatTheyName(t *testing.T) {
	for _, rule := range []string{"self.kind == 'Kiln'", "self.kind == 'Kiln' || self.a > 0", "self.apiVersion.endsWith('/v1') ? has(self.a) : self.kind != 'A'"} {
		at := ruletest.Entry(fields, rule)
		placed := keywords.Implied(at, at.Rule(), at.Rule())
		placed.Apply()
		at.Delete()
		if problems := structuralschema.ValidateStructural(nil, compile.Structural(at.Field.Schema)); len(problems)+len(placed.Unchecked) > 0 || at.Field.Schema.Get("properties", "kind") == nil {
			t.Errorf("%s: %v, unchecked %q, in %s", rule, problems, placed.Unchecked, at.Field.Schema.JSON())
		}
	}
}

func TestThePatternOfBase64TakesWhatTheFormatDoes(t *testing.T) {
	for _, text := range []string{"", "YQ==", "YR==", "YWI=", "+/+/", "-_-_", "YQ", "YQ=", "Y===", "YQ==YQ==", "YWJj\n", "YWJjYQ==", "===="} {
		if got, want := regexp.MustCompile(keywords.Base64).MatchString(text), strfmt.Default.Validates("byte", text); got != want {
			t.Errorf("%q: %t, and the format says %t", text, got, want)
		}
	}
}
