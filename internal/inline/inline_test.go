package inline_test

import (
	"testing"

	"github.com/crdpatch/crdpatch/internal/inline"
	"github.com/crdpatch/crdpatch/manifest"
)

func TestEachTextReadsBackAsItWasAndIsQuotedOnlyIfItMustBe(t *testing.T) {
	for text, want := range map[string]string{
		"spec.a": "spec.a", "./api/...": "./api/...", "1.28..": "1.28..", "1.28": `"1.28"`, "on": `"on"`, "null": `"null"`, "": `""`, "a[*]": `"a[*]"`, ".": `"."`,
		`^\d+$`: `'^\d+$'`, `a == "b"`: `'a == "b"'`, `a == 'b\d'`: `"a == 'b\\d'"`, "a\nb": `"a\nb"`, "a, b: c #d": `"a, b: c #d"`,
	} {
		value := manifest.NewMap().Set(text, manifest.NewList(manifest.NewString(text)))
		read, err := manifest.ParseNode("", []byte(inline.YAML(value)))
		if got := inline.Text(text); got != want || err != nil || !read.Equal(value) {
			t.Errorf("%q is spelt %s, want %s; read back: %v", text, got, want, err)
		}
	}
}
