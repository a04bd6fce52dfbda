package helm

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/semver/v3"

	"github.com/crdpatch/crdpatch/compat"
)

// renderOn stands in for Helm, with its template engine and its semver.
func renderOn(t *testing.T, text string, v compat.Version) string {
	t.Helper()
	compare := func(constraint, version string) (bool, error) {
		c, err := semver.NewConstraint(constraint)
		return err == nil && c.Check(semver.MustParse(version)), err
	}
	var values struct {
		Capabilities struct{ KubeVersion struct{ Version string } }
	}
	values.Capabilities.KubeVersion.Version = "v" + v.String() + ".0-eks-1"
	parsed, err := template.New("").Funcs(template.FuncMap{"semverCompare": compare}).Parse(text)
	var out strings.Builder
	if err == nil {
		err = parsed.Execute(&out, values)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return out.String()
}

func TestBranchesRenderEachBodyByteForByte(t *testing.T) {
	lines := []string{
		"---", "a:", "b: |+", "  name: x", "  name: z", "  - c", "    d: 1", "    d: 2", "", "  ", "  e: 1 ", "\tf", `g: {{ "{{" }}`,
		"h:\n  {{- if true }}\n  i: 1\n  {{- else }}\n  i: 2\n  {{- end }}", "h:\n  {{- with false }}\n  i: 1\n  {{- end }}",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var bodies, body []string
		var since []compat.Version
		for at := range 2 + random.IntN(4) {
			for range 1 + random.IntN(12) {
				if place := random.IntN(len(body) + 1); place < len(body) && random.IntN(3) == 0 {
					body = slices.Delete(body, place, place+1)
				} else {
					body = slices.Insert(body, place, lines[random.IntN(len(lines))]+"\n")
				}
			}
			if at > 0 && random.IntN(8) == 0 {
				body = nil
			}
			bodies, since = append(bodies, strings.Join(body, "")), append(since, compat.Version(20+2*at))
		}
		const header = "# header\n"
		text := header + branched(bodies, since)
		for at, body := range bodies {
			for _, v := range []compat.Version{since[at], since[at] + 1} {
				if got, want := renderOn(t, text, v), renderOn(t, header+body, v); got != want {
					t.Fatalf("on %s got\n%q\nwant\n%q\nfrom\n%s", v, got, want, text)
				}
			}
		}
	}
}

func TestOnlyTheLinesThatDifferAreInBranches(t *testing.T) {
	got := branched([]string{
		"a:\n  type: x\n  old: 1\nb:\n  type: x\n",
		"a:\n  type: x\n  new: 1\nb:\n  type: x\n  mid: 1\n",
		"a:\n  type: x\n  new: 1\nb:\n  type: x\n",
	}, []compat.Version{11, 25, 30})
	const want = `a:
  type: x
{{- if semverCompare ">=1.25.0-0" .Capabilities.KubeVersion.Version }}
  new: 1
{{- else }}
  old: 1
{{- end }}
b:
  type: x
{{- if semverCompare ">=1.25.0-0 <1.30.0-0" .Capabilities.KubeVersion.Version }}
  mid: 1
{{- end }}
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
