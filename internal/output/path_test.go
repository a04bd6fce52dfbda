package output

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/manifest"
)

func crd(group, plural, kind string) *manifest.Object {
	root := manifest.NewMap().Set("apiVersion", manifest.NewString(manifest.CRDV1)).Set("kind", manifest.NewString("CustomResourceDefinition"))
	root.Ensure("metadata").Set("name", manifest.NewString(plural+"."+group))
	root.Ensure("spec").Set("group", manifest.NewString(group))
	root.Ensure("spec", "names").Set("plural", manifest.NewString(plural)).Set("kind", manifest.NewString(kind))
	return &manifest.Object{Root: root}
}

func TestPlaceNamesFiles(t *testing.T) {
	objects := []*manifest.Object{crd("a.io", "cats", "Cat"), crd("b.io", "dogs", "Dog")}
	for _, test := range []struct {
		path       string
		perVariant bool
		want       []string
	}{
		{"out", false, []string{"out/a.io_cats.yaml", "out/b.io_dogs.yaml"}},
		{"out", true, []string{"out/1.16+/a.io_cats.yaml", "out/1.16+/b.io_dogs.yaml"}},
		{"out.yaml/", false, []string{"out.yaml/a.io_cats.yaml", "out.yaml/b.io_dogs.yaml"}},
		{"out/ALL.YML", false, []string{"out/ALL.YML"}},
		{"out/all.json", true, []string{"out/1.16+/all.json"}},
		{"out/all-{range}.yaml", true, []string{"out/all-1.16+.yaml"}},
		{"out/{group}/{kind}.yaml", true, []string{"out/1.16+/a.io/Cat.yaml", "out/1.16+/b.io/Dog.yaml"}},
		{"{plural}/{name}.yaml", false, []string{"cats/cats.a.io.yaml", "dogs/dogs.b.io.yaml"}},
		{"out/{group}", false, []string{"out/a.io/a.io_cats.yaml", "out/b.io/b.io_dogs.yaml"}},
	} {
		// Braces in the project's own folder are no placeholders.
		const project = "{name}"
		path, err := ParsePath(project, test.path)
		if err != nil {
			t.Fatal(err)
		}
		if test.perVariant {
			path = path.PerVariant()
		}
		placements, err := path.Place(objects, "1.16+")
		var got []string
		for _, placement := range placements {
			got = append(got, strings.TrimPrefix(filepath.ToSlash(placement.Path), project+"/"))
		}
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, %v; want %q", test.path, got, err, test.want)
		}
	}
}

func TestNoNameLeadsOutOfTheFolder(t *testing.T) {
	for _, text := range []string{"out", "out/{group}", "out/{group}/{plural}/x.yaml", "out/{kind}/{name}.yaml", "out/.{group}/x.yaml"} {
		path, err := ParsePath("", text)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"..", ".", "", "../../x", "/etc/x", `..\x`, "a/b", "a\x00b"} {
			named := crd("a.io", "cats", "Cat")
			named.SetFile("in.yaml", name)
			for _, object := range []*manifest.Object{crd(name, name, name), named} {
				placements, _ := path.Place([]*manifest.Object{object}, "")
				for _, placement := range placements {
					if below, _ := filepath.Rel("out", placement.Path); !filepath.IsLocal(below) {
						t.Errorf("%s with the name %q writes %s", text, name, placement.Path)
					}
				}
			}
		}
	}
}

func TestHeaderBecomesAComment(t *testing.T) {
	for header, want := range map[string]string{
		"One\n\n  two\n\n":         "# One\n#\n#   two\n",
		"# One\r\n#\r\n":           "# One\n#\n",
		"/*\nOne\n*/\n":            "# One\n",
		"// One\n":                 "# One\n",
		"One\u2028kind: X\rtwo\f3": "# One\n# kind: X\n# two 3\n",
		" \n":                      "",
	} {
		if got := Comment(header); got != want {
			t.Errorf("%q: got %q, want %q", header, got, want)
		}
	}
}

func TestCommentTakesTheLineEndsOfItsFileAndIsAddedOnce(t *testing.T) {
	once := WithComment("# One\n", []byte("a: b\r\n"))
	if twice := WithComment("# One\n", once); string(once) != "# One\r\na: b\r\n" || string(twice) != string(once) {
		t.Errorf("got %q, then %q", once, twice)
	}
}
