package rewrite_test

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/dev/ruletest"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestARuleOverBase64GivesTheVerdictOfTheRuleOverItsBytes(t *testing.T) {
	// Each string of up to four of these bytes meets each offset and each padding. The last makes + and /.
	values := []string{""}
	for at := 0; len(values[at]) < 4; at++ {
		for _, letter := range []string{"a", "b", "~"} {
			values = append(values, values[at]+letter)
		}
	}
	values = append(values[1:], "aaaab", "ab~ab~a", "a???", "a~~b~~a~b~", "~b~~~a")
	for _, rule := range []string{
		"size(self.data) == 2", "size(self.data) > 0 && self.data.size() * 2 < 7", "self.data == b'ab'", "b'a~b' != self.data", "self.data in [b'a', b'aa~']",
		"self.?data.orValue(b'a') == b'b'", "[self.data].all(x, size(x) != 3)", "string(self.data) == 'ba'",
		"string(self.data).startsWith('a')", "string(self.data).startsWith('ab~a')", "string(self.data).endsWith('b')", "string(self.data).endsWith('~a')",
		"string(self.data).contains('b')", "!string(self.data).contains('a~')",
		"string(self.data).findAll('a').size() == size(string(self.data).findAll('b~'))",
	} {
		original := ruletest.Entry("data: {type: string, format: byte}", rule).Rule()
		text, _ := rewrite.OverBase64(original)
		rewritten, seen := ruletest.Entry("data: {type: string}", text).Rule(), map[ref.Val]bool{}
		if rewritten == nil || rewritten.Failure != "" {
			t.Fatalf("%s became %q", rule, text)
		}
		for _, value := range values {
			verdict := func(x *compile.Expression, encoding *base64.Encoding) ref.Val {
				self := x.Scope.Value(manifest.NewMap().Set("data", manifest.NewString(encoding.EncodeToString([]byte(value)))))
				return x.Evaluate(self, self)
			}
			// The linked libraries decode with the alphabet for URLs.
			want := verdict(original, base64.URLEncoding)
			seen[want] = true
			mayPass := strings.Contains(rule, "findAll") && regexp.MustCompile(`a.?a|b~.?b~`).MatchString(value)
			if got := verdict(rewritten, base64.StdEncoding); got != want && (!mayPass || got != types.True) {
				t.Errorf("%s is %v on %q, and %s is %v", rule, want, value, text, got)
				break
			}
		}
		if !seen[types.True] || !seen[types.False] {
			t.Errorf("%s was not seen to be both true and false", rule)
		}
	}
}

func TestWhatNeedsTheBytesThemselvesIsLeftOut(t *testing.T) {
	for rule, want := range map[string]string{
		"self.data < b'b'":                              "",
		"self.data == bytes(self.text)":                 "",
		"has(self.text) && size(string(self.data)) > 1": "has(self.text)",
		"has(self.data) && size(self.data + b'a') > 1":  "has(self.data)",
	} {
		if got, unchecked := rewrite.OverBase64(ruletest.Entry("data: {type: string, format: byte}, text: {type: string}", rule).Rule()); got != want || len(unchecked) != 1 {
			t.Errorf("%s became %q, without %q", rule, got, unchecked)
		}
	}
}
