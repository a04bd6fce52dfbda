package manifest_test

import (
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/manifest"
)

func TestPatternsMatchAndCoverPaths(t *testing.T) {
	for _, test := range []struct {
		pattern, path string
		match, covers bool
	}{
		{".", ".", true, true},
		{".", "spec", false, true},
		{"**", ".", true, true},
		{"spec.**", "spec", true, true},
		{".spec.a", "spec.a", true, true},
		{"spec.a", "spec", false, false},
		{"spec.a", "spec.ab", false, false},
		{"spec.a", "spec.a[*].b", false, true},
		{"spec.*", "spec[*]", false, false},
		{"spec[*]", "spec.a", false, false},
		{"spec.*", `spec["a.b"]`, true, true},
		{`spec["*"]`, "spec.a", false, false},
		{`spec.["a.b"].c`, `spec["a.b"].c`, true, true},
		{"a*a", "a", false, false},
		{"*Temp*s", "podTemplates", true, true},
		{"**.ports[*].protocol", "spec.a[*].ports[*].protocol", true, true},
		{"**.a.**.a", "a", false, false},
		{"**.a.**.a", "a.a", true, true},
	} {
		pattern, err := manifest.ParsePattern(test.pattern)
		if err != nil {
			t.Fatal(err)
		}
		path, err := manifest.ParsePath(test.path)
		if err != nil {
			t.Fatal(err)
		}
		if match, covers := pattern.Match(path), pattern.Covers(path); match != test.match || covers != test.covers {
			t.Errorf("%s on %s: match %t, covers %t", test.pattern, test.path, match, covers)
		}
	}
}

func TestMalformedPatternsAreRefused(t *testing.T) {
	for _, text := range []string{"", "..", "a..b", "a.", "a[0]", "a[]", "a[*", `a["b]`, "a['b']", "a[*]b", "a**", "a b", "a]", "a.[*]"} {
		if _, err := manifest.ParsePattern(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestPatternsFindFieldsAndNeverKeywords(t *testing.T) {
	root, err := manifest.ParseNode("schema", []byte(`{description: d, properties: {
  description: {type: string},
  list: {items: {description: d, properties: {description: {}}}},
  map: {additionalProperties: {properties: {description: {}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	pattern, _ := manifest.ParsePattern("**.description")
	var got []string
	for _, field := range pattern.Fields(root) {
		got = append(got, field.Path().String())
	}
	if want := []string{"description", "list[*].description", "map[*].description"}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

// FuzzPattern checks that any text parses or fails cleanly, and that any name survives a report.
func FuzzPattern(f *testing.F) {
	for _, seed := range []string{".", "spec.listeners[*].protocol", `["a.b"]["\""]`, "**.a*[*]", "[", `["`, "a.[", "\xff", "é\u00a0b", "*", "", "a[0][12].b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		paths := []manifest.Path{{{Name: text}, {Each: true}, {Name: text}}}
		if path, err := manifest.ParsePath(text); err == nil {
			paths = append(paths, path)
		}
		for _, path := range paths {
			if again, err := manifest.ParsePath(path.String()); err != nil || !slices.Equal(again, path) {
				t.Errorf("%s reads back as %s: %v", path, again, err)
			}
			if slices.ContainsFunc(path, func(step manifest.Step) bool { return step.IsItem }) {
				continue // a pattern has no indexes
			}
			if pattern, err := manifest.ParsePattern(path.String()); err != nil || !pattern.Match(path) || !pattern.Covers(path) {
				t.Errorf("%s does not match itself: %v", path, err)
			}
		}
	})
}
