package manifest

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

// wantEdit edits the object that identity and before make, and compares what is written.
func wantEdit(t *testing.T, before string, edit func(root *Node), after string) {
	t.Helper()
	for _, newline := range []string{"\n", "\r\n"} {
		objects := mustParse(t, strings.ReplaceAll(identity+before, "\n", newline))
		edit(objects[0].Root)
		wantWritten(t, Write(objects), strings.ReplaceAll(identity+after, "\n", newline))
	}
}

func wantWritten(t *testing.T, got []byte, want string) {
	t.Helper()
	if string(got) != want {
		t.Errorf("wrote\n%s\nwant\n%s", got, want)
	}
}

func TestAnEditAtTheTopLeavesEveryOtherLine(t *testing.T) {
	for _, text := range styles(t) {
		objects := mustParse(t, text)
		if doc := objects[0].document; doc.root == objects[0].read && doc.root.place != nowhere && strings.HasSuffix(text, "\n") {
			objects[0].Root.Set("kind", NewString("Other"))
			wantWritten(t, Write(objects), strings.Replace(text, "Thing", "Other", 1))
		}
	}
}

func TestRemovingKeysGivesTheInputLessTheirLines(t *testing.T) {
	wantEdit(t, `a:
  # above
  default: 1 # beside

  kept: wraps
    here
  rules:
  # within
  - rule: |
      text
list:
- default: 1
  name:   a
- default: 2
`, func(root *Node) {
		root.Get("a").Delete("default")
		root.Get("a").Delete("rules")
		for _, item := range root.Get("list").Items() {
			item.Delete("default")
		}
	}, `a:
  # above

  kept: wraps
    here
list:
- name:   a
- {}
`)
}

func TestAMovedNodeKeepsItsTextApartFromIndentation(t *testing.T) {
	wantEdit(t, `spec:
  versions:
  - name: v1
    # the schema
    schema:
      description: wraps
        here
      # a rule
      rule: |
        text

          indented
      enum: [a,
        b]
`, func(root *Node) {
		root.Get("spec").Set("validation", root.Get("spec", "versions").Items()[0].Delete("schema"))
	}, `spec:
  # the schema
  validation:
    description: wraps
      here
    # a rule
    rule: |
      text

        indented
    enum: [a,
      b]
  versions:
  - name: v1
`)
}

func TestAnEntryThatBecomesAnItemLosesItsTab(t *testing.T) {
	wantEdit(t, "a:\t\nb:\t# c\n  d: 1\n", func(root *Node) { root.Set("z", NewList(root.Delete("a"), root.Delete("b"))) }, "z:\n- \n- # c\n  d: 1\n")
}

func TestARenamedOrReplacedEntryKeepsItsPlaceAndComments(t *testing.T) {
	wantEdit(t, "# one\njsonPath:  '.a' # beside\n# two\nserved: yes # same\ntext: \"old\" # new\n", func(root *Node) {
		root.Get("jsonPath").Key = "JSONPath"
		root.Set("served", NewBool(true)).Set("text", NewString("new"))
	}, "# one\nJSONPath:  '.a' # beside\n# two\nserved: yes # same\ntext: \"new\" # new\n")
}

func TestValuesFromAConfigTakeTheStyleOfTheFile(t *testing.T) {
	value := mustNode(t, "{enum: [a, {b: \"c\\nd\"}], # config\n max: 0x10}")
	wantEdit(t, "a:\n    list:\n      - x\n", func(root *Node) { root.Get("a").Set("new", value.Clone()) },
		"a:\n    list:\n      - x\n    new:\n        enum:\n          - a\n          - b: |-\n                c\n                d\n        max: 16\n")
}

func TestNewStringsAreQuotedAsYAML11Needs(t *testing.T) {
	for text, want := range map[string]string{
		"on": `"on"`, "n": `"n"`, "": `""`, "1.20": `"1.20"`, "=": `'='`, "12:30": `'12:30'`, "2001-01-02": `'2001-01-02'`,
		"a: b": `'a: b'`, "*": `'*'`, "a\tb": `"a\tb"`, "v1.2.3": "v1.2.3", ".spec.a[0]": ".spec.a[0]", "it's": "it's",
	} {
		wantEdit(t, "", func(root *Node) { root.Set("z", NewString(text)) }, "z: "+want+"\n")
	}
}

func TestFlowCollectionsAreEditedInPlace(t *testing.T) {
	wantEdit(t, "a: {b: 1, c: 'x', d: 3} # beside\nm: {\n  p: 1, # about p\n  q: 2\n}\n", func(root *Node) {
		root.Get("a").Set("e", NewList(NewString("x,y"))).Delete("b")
		root.Get("m").Set("r", NewMap().Set("s", NewInt(3))).Delete("q")
	}, "a: {c: 'x', d: 3, e: ['x,y']} # beside\nm: {\n  p: 1, # about p\n  r: {\n    s: 3\n  }\n}\n")
}

func TestAnEditToOneUseOfAnAnchorChangesNoOther(t *testing.T) {
	const before = "a: &x\n  k: 1\n  l: 2\nb: *x\nc:\n  <<: *x\n  m: 3\n"
	wantEdit(t, before, func(root *Node) { root.Get("b").Set("k", NewInt(9)) },
		"a: &x\n  k: 1\n  l: 2\nb:\n  k: 9\n  l: 2\nc:\n  <<: *x\n  m: 3\n")
	wantEdit(t, before, func(root *Node) { root.Get("a").Set("k", NewInt(9)) },
		"a: &x\n  k: 9\n  l: 2\nb:\n  k: 1\n  l: 2\nc:\n  k: 1\n  l: 2\n  m: 3\n")
	wantEdit(t, before, func(root *Node) { root.Get("c").Set("k", NewInt(9)) },
		"a: &x\n  k: 1\n  l: 2\nb: *x\nc:\n  <<: *x\n  k: 9\n  m: 3\n")
	wantEdit(t, before, func(root *Node) { root.Get("c").Delete("k") },
		"a: &x\n  k: 1\n  l: 2\nb: *x\nc:\n  l: 2\n  m: 3\n")
	wantEdit(t, before, func(root *Node) { root.Set("d", root.Get("a").Clone()) }, before+"d:\n  k: 1\n  l: 2\n")
}

func TestObjectsOfSeveralFilesShareAStream(t *testing.T) {
	first := mustParse(t, "# Licence.\n---\n"+identity+"n1: 1\n---\n# two\n"+identity+"n2: 2")
	second := mustParse(t, byteOrderMark+"# three\n"+identity)
	third := mustParse(t, `{"apiVersion": "v1", "kind": "Thing", "on": ["y"]}`)
	wantWritten(t, Write(slices.Concat(first[1:], second, third, []*Object{{Root: second[0].Root.Clone()}})),
		"# Licence.\n---\n# two\n"+identity+"n2: 2\n---\n# three\n"+identity+"---\n"+identity+"\"on\":\n- \"y\"\n---\n"+identity)
}

func TestAnEditedListBecomesDocuments(t *testing.T) {
	objects := mustParse(t, "apiVersion: v1\nkind: List\nitems:\n  # one\n  - apiVersion: v1\n    kind: Thing\n    a: b\n      c\n  - apiVersion: v1\n    kind: Thing\n")
	objects[1].Root.Set("z", NewInt(1))
	wantWritten(t, Write(objects), "# one\n"+identity+"a: b\n  c\n---\n"+identity+"z: 1\n")
}

func TestEditedJSONKeepsItsLayout(t *testing.T) {
	const object = "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"Thing\",\n\t\"a\": [1,  2.50],\n\t\"b\": \"\\u00e9\"\n}\n"
	objects := mustParse(t, object)
	objects[0].Root.Set("c", NewMap().Set("d", NewString("<e>"))).Delete("b")
	wantWritten(t, Write(objects), strings.Replace(object, `"b": "\u00e9"`, "\"c\": {\n\t\t\"d\": \"<e>\"\n\t}", 1))

	const list = `{"apiVersion":"v1","items":[{"apiVersion":"v1","kind":"Thing"}],"kind":"List"}` + "\n"
	objects = mustParse(t, list)
	objects[0].Root.Set("kind", NewString("Other"))
	wantWritten(t, Write(objects), strings.Replace(list, "Thing", "Other", 1))
}

func TestSeveralObjectsAreAJSONList(t *testing.T) {
	const item = "    {\n      \"apiVersion\": \"v1\",\n      \"kind\": \"Thing\"\n    }"
	wantWritten(t, WriteJSON(mustParse(t, identity+"---\n"+identity)),
		"{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\",\n  \"items\": [\n"+item+",\n"+item+"\n  ]\n}\n")
}

func TestAdoptKeepsTheTextOfWhatDidNotChange(t *testing.T) {
	changed := mustNode(t, `{"a": 1, "apiVersion": "v1", "kind": "Thing", "list": [{"name": "new"}, {"k": 2, "name": "two"}, "x"], "z": "wraps here"}`)
	wantEdit(t, "z: wraps\n  here\nlist:\n- name: one\n# two\n- name: two # beside\n  k: 1\n- 'x'\ngone: 1\n", func(root *Node) { root.Adopt(changed) },
		"z: wraps\n  here\nlist:\n- name: new\n# two\n- name: two # beside\n  k: 2\n- 'x'\na: 1\n")
}

func TestEncodedSizeIsThatOfEncodingJSON(t *testing.T) {
	const text = `{"a<b": ["x && y > z", "two\nlines", "tab\t é \"", 1.0, null, true, {}, []], "": {"c": {"d": -2.5}}}`
	var value any
	node, err := ParseNode("in", []byte(text))
	if err := errors.Join(err, json.Unmarshal([]byte(text), &value)); err != nil {
		t.Fatal(err)
	}
	if want, _ := json.Marshal(value); node.EncodedSize() != len(want) {
		t.Errorf("got %d, want the %d bytes of %s", node.EncodedSize(), len(want), want)
	}
}
