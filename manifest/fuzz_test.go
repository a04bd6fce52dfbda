package manifest

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const identity = "apiVersion: v1\nkind: Thing\n"

// styles returns documents that between them use each YAML construct.
func styles(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/styles/*")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no sample files: %v", err)
	}
	var texts []string
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(data), strings.ReplaceAll(string(data), "\n", "\r\n"), strings.TrimSuffix(string(data), "\n"))
	}
	return texts
}

// kubectlAgrees reports whether kubectl's reader gives the text the node's value.
func kubectlAgrees(text []byte, n *Node) (theirs []byte, agrees bool) {
	theirs, err := yaml.YAMLToJSON(text)
	if err != nil {
		return []byte(err.Error()), false
	}
	var want, got any
	return theirs, json.Unmarshal(theirs, &want) == nil && n.Decode(&got) == nil && reflect.DeepEqual(want, got)
}

func FuzzScannerReadsWhatKubectlReads(f *testing.F) {
	for _, text := range styles(f) {
		f.Add(text)
		for part := range strings.SplitSeq(text, "\n\n") {
			f.Add(part)
		}
	}
	f.Fuzz(checkAgainstKubectl)
}

// checkAgainstKubectl leaves out streams, which kubectl splits before it reads them.
func checkAgainstKubectl(t *testing.T, text string) {
	n, err := ParseNode("in.yaml", []byte(text))
	if err != nil || n.origin.place == nowhere || n.origin.file.isJSON || strings.Contains(n.origin.file.text, "\n---") || strings.Contains(n.origin.file.text, "...") {
		return
	}
	if theirs, agrees := kubectlAgrees([]byte(n.origin.file.text[n.origin.start:]), n); !agrees {
		t.Fatalf("%q\nreads as %s\nkubectl: %s", text, n.JSON(), theirs)
	}
}

// jumble strings YAML's tokens together at random, which reaches odd corners sooner than mutating bytes does.
func jumble(random *rand.Rand) string {
	tokens := []string{
		"\n", "\n", "\n ", "\n  ", "\n   ", "\n    ", "\r\n", " ", " ", "\t", "- ", "\n- ", "\n  - ", "-", "a", "b c", "1", "on", "0", ".", "_", "e",
		"\nb: ", "\nc:", "\n d: ", "\n  e: ", "\n  f:", "g: ", ":", "?", " # c", "#", "|", ">", "|+\n", ">-\n", "|2\n", "|\n  t", "'", `"`, `\`, "'q'", `"q"`,
		"[", "]", "{", "}", ", ", "[a, ", "{k: ", "[a]", "{k: v}", "&x ", "*x", "<<: ", "!!str ",
	}
	text := "a: "
	for range random.IntN(12) {
		text += tokens[random.IntN(len(tokens))]
	}
	return text
}

func TestJumbledYAMLIsReadAsKubectlReadsItAndWrittenBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		first, second := jumble(random), jumble(random)
		checkAgainstKubectl(t, first)
		checkRandomEdits(t, identity+first, identity+"b:\n- "+second+"\nc: [1]", awkwardTexts[random.IntN(len(awkwardTexts)-1)], random.Uint64())
	}
}

func FuzzOutputParsesToTheEditedTree(f *testing.F) {
	texts := styles(f)
	for at, text := range texts {
		f.Add(text, texts[(at+4)%len(texts)], "on", uint64(at))
	}
	f.Fuzz(checkRandomEdits)
}

func TestOutputParsesToTheEditedTree(t *testing.T) {
	texts := styles(t)
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		checkRandomEdits(t, texts[random.IntN(len(texts))], texts[random.IntN(len(texts))],
			awkwardTexts[random.IntN(len(awkwardTexts))], random.Uint64())
	}
}

var awkwardTexts = []string{
	"", " ", "a", "on", "N", "~", "=", "<<", "-", "- a", "-a", "1.20", "010", "1e3", "0x1F", "1_000", "12:30", "2001-01-02", ".inf", ".",
	"a: b", "a:", "a #b", "#a", "{a}", "a,b", "a?", "*a", "&a", "!a", "|", "'", `"`, `\`, "it's: \"so\"", "---", "... a", "%a", "é😀",
	"a\nb", "a\nb\n", "a\n\n", "\na", " a\nb", "a \nb", "a\n  b\n# c\n", "a\n\tb", "a\r\nb", "a\tb", "\x00\x7f\u0085\u2028\ufeff", "{{ .x }}",
	strings.Repeat("long ", 300) + "key",
}

func checkRandomEdits(t *testing.T, first, second, word string, seed uint64) {
	objects, err := Parse("first.yaml", []byte(first))
	if err != nil || len(objects) == 0 {
		return
	}
	if got := Write(objects); string(got) != first {
		t.Fatalf("an untouched file changed:\n%q\n%q", first, got)
	}
	more, _ := Parse("second.yaml", []byte(second))
	editor := editor{Rand: rand.New(rand.NewPCG(seed, 0)), word: strings.ToValidUTF8(word, "?"), objects: slices.Concat(objects, more)}
	if editor.IntN(2) == 0 {
		objects = slices.Clone(editor.objects)
	}
	if editor.IntN(4) == 0 {
		objects = append(objects, objects[0].Clone())
		editor.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	}
	for range editor.IntN(8) {
		editor.edit()
	}
	for _, write := range []func([]*Object) []byte{WriteYAML, WriteJSON} {
		out := write(objects)
		again, err := Parse("out", out)
		if err != nil || len(again) != len(objects) {
			t.Fatalf("%d of %d objects, %v, in\n%q\nfrom %q and %q", len(again), len(objects), err, out, first, second)
		}
		for at, object := range again {
			if !object.Root.Equal(objects[at].Root) {
				t.Fatalf("object %d reads as\n%s\nnot\n%s\nin\n%q\nfrom %q and %q", at, object.Root.JSON(), objects[at].Root.JSON(), out, first, second)
			}
			if doc := object.document; !doc.file.isJSON && object.read == doc.root && doc.root.place != nowhere {
				if theirs, agrees := kubectlAgrees([]byte(doc.text()), object.Root); !agrees {
					t.Fatalf("kubectl reads object %d as %s in\n%q", at, theirs, out)
				}
			}
		}
		if !bytes.Equal(out, write(again)) {
			t.Fatalf("writing again changed\n%s", out)
		}
	}
}

// editor makes random edits of each sort that rules and patches make.
type editor struct {
	*rand.Rand
	word    string
	objects []*Object
}

func (e *editor) pick() (parent *Node, at int) {
	type slot struct {
		parent *Node
		at     int
	}
	var slots []slot
	var collect func(n *Node, isRoot bool)
	collect = func(n *Node, isRoot bool) {
		for at, child := range n.Children {
			if !isRoot || child.Key != "apiVersion" && child.Key != "kind" {
				slots = append(slots, slot{n, at})
				collect(child, false)
			}
		}
	}
	collect(e.objects[e.IntN(len(e.objects))].Root, true)
	if len(slots) == 0 {
		return NewList(NewMap()), 0
	}
	chosen := slots[e.IntN(len(slots))]
	return chosen.parent, chosen.at
}

func (e *editor) value() *Node {
	switch e.IntN(9) {
	case 0:
		return NewString(e.word)
	case 1:
		return NewList(NewList(NewString(e.word)), NewMap().Set(e.word, &Node{}).Set("b", NewList()))
	case 2:
		return NewMap().Set(e.word, NewList(NewInt(-1), NewBool(true), &Node{Kind: Number, Value: "1e-7"}))
	case 3:
		return e.objects[e.IntN(len(e.objects))].Root.Clone()
	default:
		parent, at := e.pick()
		return parent.Children[at].Clone()
	}
}

func (e *editor) edit() {
	parent, at := e.pick()
	child := parent.Children[at]
	key := "k" + e.word
	if e.IntN(2) == 0 && !slices.Contains([]string{"apiVersion", "kind", "items"}, e.word) {
		key = e.word
	}
	switch e.IntN(8) {
	case 0, 1:
		parent.Children = slices.Delete(parent.Children, at, at+1)
	case 2:
		value := e.value()
		value.Key, parent.Children[at] = child.Key, value
	case 3:
		value := e.value()
		child.Kind, child.Value, child.Children = value.Kind, value.Value, value.Children
	case 4:
		if parent.Kind == Map && parent.Get(key) == nil {
			child.Key = key
		}
	case 5:
		other := e.IntN(len(parent.Children))
		parent.Children[at], parent.Children[other] = parent.Children[other], child
	case 6:
		child.Adopt(e.value())
	default:
		if child.Kind == Map {
			parent = child
		}
		if parent.Kind == Map {
			parent.Set(key, e.value())
		} else {
			parent.Children = slices.Insert(parent.Children, at, NewList(e.value()).Children...)
		}
	}
}
