package manifest

import (
	"strings"
	"testing"
)

func TestRewriteKeepsAllThatTheEditLeavesAlone(t *testing.T) {
	utf16 := func(text string) string { return string(encodedLike([]byte("\xff\xfe"), []byte(text))) }
	for _, text := range []string{
		"# head\nkind: List # of one\nitems:\n  # first\n  - {size: 1}   # flow\n# tail\n---\nother: 'x'\n",
		"\ufeffitems:\r\n- size: 1 # one\r\n",
		"{\n    \"items\": [{\"size\": 1}]\n}\n",
		utf16("items:\n- size: 1 # é\n"),
	} {
		got, err := Rewrite("file", []byte(text), func(documents []*Node) error {
			documents[0].Get("items").Items()[0].Get("size").Adopt(NewInt(2))
			return nil
		})
		if want := strings.Replace(text, "1", "2", 1); err != nil || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestRewriteStopsWhereRareYAMLWouldLoseItsComments(t *testing.T) {
	grow := func(documents []*Node) error {
		documents[0].Set("z", NewInt(1))
		return nil
	}
	if _, err := Rewrite("file", []byte("a: 1 # why\n? b\n: 2\n"), grow); err == nil || !strings.HasPrefix(err.Error(), "file:2: ") {
		t.Errorf("got %v", err)
	}
	for _, text := range []string{"a: '#'\n? b\n: 2\n", "a: 1\n---\n? b\n: 2 # why\n"} {
		if got, err := Rewrite("file", []byte(text), grow); err != nil || !strings.Contains(string(got), "#") {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}
