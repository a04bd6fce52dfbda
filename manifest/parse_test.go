package manifest

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf16"
)

func mustParse(t testing.TB, text string) []*Object {
	t.Helper()
	objects, err := Parse("in.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func mustNode(t testing.TB, text string) *Node {
	t.Helper()
	n, err := ParseNode("value.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

const byteOrderMark = "\ufeff"

func inUTF16(text string, bigEndian bool) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(byteOrderMark + text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestEachFormOfAFileGivesTheSameObjectAndComesBackAsItWas(t *testing.T) {
	const clean = identity + "a:\n  text: |\n    é😀\n  list:\n  - 1\nb:\n  list:\n  - 1\n"
	const asJSON = `{"apiVersion":"v1","kind":"Thing","a":{"text":"é😀\n","list":[1]},"b":{"list":[1]}}`
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean": clean, "CRLF": crlf, "CR": strings.ReplaceAll("# a\n---\n"+clean, "\n", "\r"), "stray CR": "# a\r" + clean,
		"BOM":      byteOrderMark + clean,
		"UTF-16LE": inUTF16(crlf, false), "UTF-16BE": inUTF16(clean, true), "no last newline": strings.TrimSpace(clean),
		"JSON": asJSON, "JSON with a BOM": byteOrderMark + asJSON, "escaped JSON": strings.Replace(asJSON, "é😀", `\u00e9\ud83d\ude00`, 1),
		"flow":            `{apiVersion: v1, kind: Thing, a: {text: "é😀\n", list: [1]}, b: {list: [1,],}}`,
		"indented":        "   " + strings.ReplaceAll(clean, "\n", "\n   "),
		"anchors":         identity + "a: {text: \"é😀\\n\", list: &l [1]}\nb: {list: *l}\n",
		"merge keys":      identity + "a:\n  text: \"é😀\\n\"\n  <<: &b {list: [1]}\nb: *b\n",
		"empty documents": "%YAML 1.1\n---\n# none\n---\nnull\n--- # here\n" + clean + "...\n---\n",
		"List":            "apiVersion: v1\nkind: List\nitems:\n- " + asJSON,
		"typed List":      `{"apiVersion":"v1","kind":"ThingList","items":[{` + asJSON[strings.Index(asJSON, `"a"`):] + "]}",
	} {
		objects, err := Parse(name, []byte(text))
		if err != nil || len(objects) != 1 {
			t.Errorf("%s: %d objects, %v", name, len(objects), err)
		} else if got := string(objects[0].Root.JSON()); got != asJSON {
			t.Errorf("%s reads as %s", name, got)
		} else if got := string(Write(objects)); got != text {
			t.Errorf("%s comes back as %q", name, got)
		}
	}
}

func TestAStreamOfJSONValuesGivesEach(t *testing.T) {
	objects := mustParse(t, `{"apiVersion":"v1","kind":"A"}`+"\n\n"+`{"apiVersion":"v1","kind":"B"}`)
	if _, line := objects[1].Root.Position(); len(objects) != 2 || objects[1].Kind() != "B" || line != 3 {
		t.Errorf("%d objects, the second on line %d", len(objects), line)
	}
}

func TestScalarsMeanWhatTheyMeanToKubectl(t *testing.T) {
	for text, want := range map[string]string{
		"[on, No, y, 'on', ~, Null, =]":               `[true,false,true,"on",null,null,"="]`,
		"[010, 0o17, 0x1F, 0b11, 1_000, +1, 09]":      `[8,15,31,3,1000,1,9]`,
		"[1.20, .5, 1., 1e3, -1.0, 1e999, 1.2.3]":     `[1.20,0.5,1,1000,-1,"1e999","1.2.3"]`,
		"[12:30, 2001-01-02, !!str 1, !!float '1.5']": `["12:30","2001-01-02","1",1.5]`,
		"{y: 1, 0x10: 2, 1.50: 3, 'n': 4}":            `{"true":1,"16":2,"1.5":3,"n":4}`,
		"{a: 1, <<: {a: 2, b: 2}, b: 3}":              `{"a":2,"b":3}`,
	} {
		n := mustNode(t, text)
		if theirs, agrees := kubectlAgrees([]byte(text), n); string(n.JSON()) != want || !agrees {
			t.Errorf("%s reads as %s\nwant %s\nkubectl: %s", text, n.JSON(), want, theirs)
		}
	}
}

func TestLargeIntegersKeepTheirDigits(t *testing.T) {
	const text = "[9007199254740993,-9223372036854775808,123456789012345678901234567890]"
	for _, form := range []string{text, "# YAML\n" + text} {
		if got := string(mustNode(t, form).JSON()); got != text {
			t.Errorf("read %s", got)
		}
	}
}

func TestLiteralsAreAsSpelled(t *testing.T) {
	var got []string
	for _, entry := range mustNode(t, "y: on\n1.20 : 010\n'a': \"b\"\nc: {n: 1.20}\n").Entries() {
		got = append(got, entry.KeyLiteral()+"="+entry.Literal())
	}
	if want := "y=on 1.20=010 a=b c="; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestNodesKnowTheirLines(t *testing.T) {
	for _, rare := range []string{"", "? rare\n"} {
		root := mustParse(t, identity+"---\n# c\n"+identity+"a: |\n  text\nb:\n- x\n-\n  k: [1,\n    2]\n"+rare)[1].Root.Clone()
		item := root.Get("b").Items()[1].Get("k")
		for n, want := range map[*Node]int{root: 5, root.Get("b"): 9, item: 12, item.Items()[1]: 13} {
			if file, line := n.Position(); file != "in.yaml" || line != want {
				t.Errorf("%s is at %s:%d, want line %d", n.JSON(), file, line, want)
			}
		}
	}
}

func TestBadInputNamesItsLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n  b: 1\n  c: 2\n d: 3\n":   "6: invalid YAML: this line does not fit the indentation",
		"a:\n  b: 1\n    c: 2\n":        "5: invalid YAML: a key cannot start here",
		"a:\n  b: Note: this\n":         "4: invalid YAML: a key cannot start here",
		"a:\n  b: 1\n  c\n  d: 2\n":     `5: invalid YAML: expected "key: value"`,
		"a:\n\tb: 1\n":                  "4: invalid YAML: this line is indented with a tab",
		"a: |\n \tb\n":                  "4: invalid YAML: this line is indented with a tab",
		"a:\u00a0b\nc: 1\n":             "3: invalid YAML: a no-break space",
		"a: \"open\nb: 1\nc: 2\nd: 3\n": "3: invalid YAML: this quote is never closed",
		"a: [1, 2\nb: 1\nc: 2\n":        "3: invalid YAML: expected a comma or ]",
		"a: \"\\d+\"\n":                 "3: invalid YAML: a backslash in double quotes",
		"a: 1\nb: *gone\n":              "4: invalid YAML: an alias names no anchor",
		"a: &a [*a]\n":                  "3: the alias *a is inside its own anchor",
		"a: 1\nb: \x1b\n":               "4: invalid YAML: control characters",
		"a: 1\nb: caf\xe9\n":            "4: byte 0xe9 is not text in UTF-8",
		"? a\n: 1\nb: 1\nc: 1\nd: @\n":  "7: invalid YAML: found character",
		"a: 1\nb: 2\na: 3\n":            `5: duplicate key "a", first set on line 3`,
		"y: 1\non: 2\n":                 "4: duplicate key \"true\", first set on line 3\n  Quote keys",
		"a: .inf\n":                     "3: .inf is a number that Kubernetes cannot hold",
		"~: 1\n":                        "3: a key must be text",
		"<<: 1\n":                       "3: << merges a map",
		"a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> main\n":  "4: unresolved merge conflict marker",
		"a: |\n  x\n<<<<<<< HEAD\n  y\n=======\n  z\n>>>>>>> b\n":  "5: unresolved merge conflict marker",
		"a:\n  name: {{ .Values.name }}\n":                         "4: this is an unrendered Helm template",
		"a:\n  labels:\n    {{- include \"x\" . | nindent 4 }}\n":  "5: this is an unrendered Helm template",
		"{{- if .Values.a }}\nb: 1\n{{- end }}\n":                  "3: this is an unrendered Helm template",
		"---\n{{- if .Values.a }}\n" + identity + "{{- end }}\n":   "4: this is an unrendered Helm template",
		"---\napiVersion: v1\n":                                    "4: the object has no kind",
		"---\napiVersion: v1\nkind: [a]\n":                         "5: kind must be a string, not a list",
		"---\n- a\n":                                               "4: expected a Kubernetes object, but found a list",
		"---\napiVersion: v1\nkind: List\nitems: a\n":              "6: items must be a list",
		"a: b: c\n---\n" + identity + "---\n" + identity + "kind:": "10: duplicate key",
	} {
		if _, err := Parse("in.yaml", []byte(identity+text)); err == nil || !strings.Contains(err.Error(), "in.yaml:"+want) {
			t.Errorf("%q: the error is %v\nwant %s", text, err, want)
		}
	}
}

func TestBadJSONIsCalledJSON(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2\n}":  "in.json:3: invalid JSON",
		"{\n\"a\": [1,\n":           "in.json:2: invalid JSON: unexpected end",
		"{\n\"a\": 1,\n\"a\": 2\n}": `in.json:3: duplicate key "a"`,
	} {
		if _, err := Parse("in.json", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v\nwant %s", text, err, want)
		}
	}
}

func TestAFileOfAnotherSortIsToldFromABrokenManifest(t *testing.T) {
	for text, want := range map[string]bool{"replicas: 1\n": true, "- op: add\n": true, "kind: Thing\n": false, "a: [\n": false} {
		if _, err := Parse("in.yaml", []byte(text)); err == nil || errors.Is(err, ErrNoObject) != want {
			t.Errorf("%q: the error is %v", text, err)
		}
	}
}

func TestParseNodeTakesOneDocumentAtMost(t *testing.T) {
	if n := mustNode(t, "# nothing\n"); n.Kind != Null {
		t.Errorf("an empty file is %s", n.Kind)
	}
	if _, err := ParseNode("in.yaml", []byte("a: 1\n---\nb: 2\n")); err == nil || !strings.HasPrefix(err.Error(), "in.yaml:3: a second document") {
		t.Errorf("the error is %v", err)
	}
}

func TestGoValuesSurviveTheRoundTrip(t *testing.T) {
	type value struct {
		Text  string
		Count int64
	}
	want, got := value{"<a>\x00\"\u2028", 1<<63 - 1}, value{}
	n, err := FromValue(want)
	if err == nil {
		err = n.Decode(&got)
	}
	if file, line := n.Position(); err != nil || got != want || file != "" || line != 0 {
		t.Errorf("got %+v at %s:%d, %v", got, file, line, err)
	}
}
