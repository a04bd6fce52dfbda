package dump

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/crdpatch/crdpatch/manifest"
)

// manyItems make a List that is too large for one object, with text that looks like the places to cut.
const manyItems = 300

func yamlItems(indent string) string {
	var text strings.Builder
	for n := range manyItems {
		item := fmt.Sprintf("- apiVersion: example.com/v1\n  kind: Widget\n  metadata: {name: w%d}\n# a comment\n\n  text: |\n    ---\n    - a && b\n    items:\n    %s\n", n, strings.Repeat("x", 15_000))
		for line := range strings.Lines(item) {
			text.WriteString(indent + line)
		}
	}
	return text.String()
}

func jsonItems(identity, separator string) string {
	items := make([]string, manyItems)
	for n := range items {
		items[n] = fmt.Sprintf(`{%s"metadata": {"name": "w%d"}, "text": "\"]}\\", "more": ["%s"]}`, identity, n, strings.Repeat("x", 15_000))
	}
	return strings.Join(items, separator)
}

func cutAll(text string) (objects []*manifest.Object, parts int, err error) {
	for part, cutErr := range Cut("dump", strings.NewReader(text), 0) {
		found, parseErr := part.Objects(func(_, kind string) bool { return kind == "Widget" })
		objects, parts, err = append(objects, found...), parts+1, errors.Join(err, cutErr, parseErr)
	}
	return objects, parts, err
}

func TestADumpThatIsCutGivesTheObjectsAndLinesOfTheWholeFile(t *testing.T) {
	const identity = `"apiVersion": "example.com/v1", "kind": "Widget", `
	list := "apiVersion: v1\nitems:\n" + yamlItems("") + "kind: List\nmetadata: {}\n"
	fromPowerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(list, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"kubectl's YAML":  list,
		"UTF-16 and CRLF": fromPowerShell,
		"indented, with documents around": "# head\n---\n{apiVersion: v1, kind: Pod}\n---\napiVersion: v1\nkind: List\nitems: # all\n\n" + yamlItems("  ") +
			"---\n{apiVersion: v1, kind: Pod}\n",
		"documents":      strings.ReplaceAll(yamlItems(""), "- apiVersion", "---\n  apiVersion"),
		"kubectl's JSON": "{\n\"apiVersion\": \"v1\", \"metadata\": {\"items\": []},\n\"items\": [\n" + jsonItems(identity, ",\n") + "\n],\n\"kind\": \"List\"}\n",
		"a typed list":   `{"kind": "WidgetList", "apiVersion": "example.com/v1", "items": [` + jsonItems("", ",") + "]}",
		"JSON values":    jsonItems(identity, "\n"),
	} {
		want, wantErr := manifest.Parse("dump", []byte(text))
		got, parts, err := cutAll(text)
		if err != nil || wantErr != nil || len(got) != len(want) || parts < 10 {
			t.Fatalf("%s: got %d objects in %d parts and %v, want %d and %v", name, len(got), parts, err, len(want), wantErr)
		}
		for at := range want {
			_, gotLine := got[at].Root.Get("text").Position()
			_, wantLine := want[at].Root.Get("text").Position()
			if !got[at].Root.Equal(want[at].Root) || gotLine != wantLine {
				t.Fatalf("%s: object %d is %s on line %d, want %s on line %d", name, at, got[at].Name(), gotLine, want[at].Name(), wantLine)
			}
		}
	}
}

func TestAnAliasFindsItsAnchorInAnEarlierItem(t *testing.T) {
	text := "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Pod, spec: &id001 {a: b}}\n" + yamlItems("") + "- {apiVersion: v1, kind: Pod, spec: *id001}\n"
	objects, _, err := cutAll(text)
	if err != nil || len(objects) != manyItems+2 || objects[manyItems+1].Root.Get("spec", "a").Text() != "b" {
		t.Errorf("got %d objects and %v", len(objects), err)
	}
}

func TestAFaultInADumpHasItsLineAndSparesTheOtherObjects(t *testing.T) {
	items := yamlItems("")
	for want, text := range map[string]string{
		"dump:2506: duplicate key":          "apiVersion: v1\nitems:\n" + strings.Replace(items, "{name: w250}", "{name: w250}\n  kind: Widget", 1) + "kind: List\n",
		"dump:3001: the object has no kind": "apiVersion: v1\nitems:\n" + items,
		"dump:300: invalid":                 `{"apiVersion": "v1", "items": [` + jsonItems(`"apiVersion": "v1", "kind": "Pod", `, ",\n") + `, {"apiV`,
	} {
		objects, _, err := cutAll(text)
		if err == nil || !strings.Contains(err.Error(), want) || len(objects) < manyItems*9/10 {
			t.Errorf("got %d objects and %v, want %s", len(objects), err, want)
		}
	}
}

func TestWhatIsNoObjectIsPassedOverUnlessItsKindIsWanted(t *testing.T) {
	objects, _, err := cutAll("apiVersion: v2\nname: chart\n---\nkind: Deployment\n---\n- {op: remove, path: /a}\n---\n{apiVersion: v1, kind: Pod}\n---\nkind: Widget\n")
	if len(objects) != 1 || err == nil || err.Error() != "dump:10: the object has no apiVersion" {
		t.Errorf("got %d objects and %v", len(objects), err)
	}
}

func TestADumpOverTheLimitIsRefusedUnread(t *testing.T) {
	in := strings.NewReader("{}")
	var errs []error
	for _, err := range Cut("dump", in, MaxSize+1) {
		errs = append(errs, err)
	}
	if len(errs) != 1 || !strings.Contains(errs[0].Error(), "limit of 4 GiB") || in.Len() != 2 {
		t.Errorf("got %v, with %d bytes left", errs, in.Len())
	}
}
