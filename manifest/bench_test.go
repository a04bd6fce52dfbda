package manifest

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// largeCRD returns a schema of so many fields, written as controller-gen writes them.
func largeCRD(fields int) string {
	var text strings.Builder
	text.WriteString(identity + "properties:\n")
	for at := range fields {
		if at%10 == 0 {
			fmt.Fprintf(&text, "  group%d:\n    properties:\n", at)
		}
		fmt.Fprintf(&text, `      field%d:
        description: |-
          The first line of what this field is for.
          And the second line.
        maxLength: 253
        type: string
`, at)
	}
	return text.String()
}

// BenchmarkRoundTrip sets each step beside the YAML library's.
func BenchmarkRoundTrip(b *testing.B) {
	data := []byte(largeCRD(10_000))
	objects := mustParse(b, string(data))
	objects[0].Root.Set("kind", NewString("Other"))
	var theirs yaml.Node
	if err := yaml.Unmarshal(data, &theirs); err != nil {
		b.Fatal(err)
	}
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"Parse", func() error { _, err := Parse("in.yaml", data); return err }},
		{"LibraryParse", func() error { return yaml.Unmarshal(data, &yaml.Node{}) }},
		{"Write", func() error { Write(objects); return nil }},
		{"LibraryWrite", func() error { _, err := yaml.Marshal(&theirs); return err }},
		{"Clone", func() error { objects[0].Clone(); return nil }},
		{"JSON", func() error { objects[0].Root.JSON(); return nil }},
	} {
		b.Run(step.name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if err := step.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
