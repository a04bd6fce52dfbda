package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/report"
)

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func load(t *testing.T, text string, files, vars map[string]string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, files)
	write(t, dir, map[string]string{FileName: text})
	return Load(filepath.Join(dir, FileName), vars)
}

func mustLoad(t *testing.T, text string, files, vars map[string]string) *Config {
	t.Helper()
	config, err := load(t, text, files, vars)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

func TestVersionsAreReadAsText(t *testing.T) {
	config := mustLoad(t, `
vars: {oldest: 1.30}
target: [1.20, &v 1.30, *v, "${oldest}.."]
patches: [{labels: {v: 1.10, flag: on}, since: 1.20, before: 1.30}]
verify: {servers: 1.20}`, nil, nil)
	equal(t, "target", config.Top.Target, []string{"1.20", "1.30", "1.30", "1.30.."})
	equal(t, "servers", config.Top.Verify.Servers, []string{"1.20"})
	equal(t, "gates", edit.Gates(config.Top.Patches), []compat.Version{20, 30})
	labels := config.Top.Patches[0].Labels
	equal(t, "labels", []string{*labels[0].Value, *labels[1].Value}, []string{"1.10", "on"})
}

func TestKeysAreReadAsText(t *testing.T) {
	config := mustLoad(t, "vars: {n: a}\noutputs: {1.20: {path: '${n}', patches: [{descriptions: {on: 0}}]}, no: {extends: 1.20}}", nil, nil)
	equal(t, "names", []string{config.Outputs[0].Name, config.Outputs[1].Name, config.Outputs[0].Path}, []string{"1.20", "no", "a"})
	equal(t, "path", config.Outputs[0].Patches[0].Descriptions[0].Key.String(), "on")
}

func TestVarsComeFromTextFilesAndFlags(t *testing.T) {
	config := mustLoad(t, `
vars: {a: one, b: {file: B}, c: {file: missing}, d: "${a}-${c}"}
inputs: ["${a}", "${b}", "${c}", "${d}", "${e}", "$${a}", "$a"]`,
		map[string]string{"B": "\ufeff two ${a}\r\n"}, map[string]string{"c": "three", "e": "five"})
	equal(t, "inputs", config.Top.Inputs, []string{"one", "two ${a}", "three", "one-three", "five", "${a}", "$a"})
}

func TestListsGrowAndOtherKeysReplace(t *testing.T) {
	config := mustLoad(t, `
inputs: top
target: 1.25..
size: {max: 200Ki, shrink: true}
header: H
patches: [{addVersion: v0}]
outputs:
  child: {extends: parent, inputs: c, size: {}, header: null, patches: [{addVersion: v2}], allowLoss: [{rule: b}]}
  parent: {path: p, inputs: p, target: 1.16, helm: {keep: no}, patches: [{addVersion: v1}], allowLoss: [{rule: a}]}
  strict: {allowLoss: []}
  plain:`, map[string]string{"H": "Licence"}, nil)
	child, parent, strict, plain := config.Outputs[0], config.Outputs[1], config.Outputs[2], config.Outputs[3]
	equal(t, "inputs", child.Inputs, []string{"top", "p", "c"})
	equal(t, "target", child.Target, []string{"1.16"})
	equal(t, "path", child.Path, "")
	equal(t, "size", *child.Size, Size{Max: Bytes{Apply: true}})
	equal(t, "inherited size", *parent.Size, Size{Max: Bytes{Count: 200 << 10}, Shrink: true})
	equal(t, "headers", []string{child.HeaderText, plain.HeaderText}, []string{"", "Licence"})
	equal(t, "keep", child.Helm.Keep, "false")
	equal(t, "entries", len(child.AllowLoss), 2)
	equal(t, "allowLoss is there", []bool{strict.AllowLoss != nil, plain.AllowLoss != nil}, []bool{true, false})
	var versions []string
	var literal []bool
	for _, patch := range child.Patches {
		versions, literal = append(versions, patch.AddVersion), append(literal, patch.Literal)
	}
	equal(t, "patches", versions, []string{"v0", "v1", "v2"})
	equal(t, "literal", literal, []bool{true, false, false})
	equal(t, "line of the inherited target", child.Errorf("target", "").Line, 9)
}

func TestOddlySavedFilesReadTheSame(t *testing.T) {
	const plain = "target: 1.20\npatches:\n- labels: {a: b}\n  crd: Widget\n"
	for name, text := range map[string]string{
		"CRLF":      strings.ReplaceAll(plain, "\n", "\r\n"),
		"BOM":       "\ufeff" + plain,
		"markers":   "# note\n---\n" + plain + "...\n",
		"JSON":      `{"target": 1.20, "patches": [{"labels": {"a": "b"}, "crd": "Widget"}]}`,
		"merge key": "target: 1.20\npatches:\n- <<: &widget {crd: Widget}\n  labels: {a: b}\n",
	} {
		top := mustLoad(t, text, nil, nil).Top
		equal(t, name, []string{top.Target[0], string(top.Patches[0].CRD[0]), *top.Patches[0].Labels[0].Value}, []string{"1.20", "Widget", "b"})
	}
	equal(t, "an empty file's outputs", len(mustLoad(t, "# nothing yet\n", nil, nil).Outputs), 0)
}

func TestEachFaultNamesItsLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"- a":                                         `:1: the file takes a map, not a list`,
		"version: 2\nnewKey: 1":                       `:1: this crdpatch reads version 1`,
		"inputs: a\ninputs: b":                        `:2: `,
		"inputs: [a, '']":                             `inputs has an empty entry`,
		"\ntargets: 1.25":                             `:2: unknown key "targets"` + "\n" + `  Did you mean "target"?`,
		"patches: [{remove: a[*].b}]":                 `Put quotes around`,
		"patches:\n- opaque: **.a":                    `Put quotes around`,
		"path: out":                                   `It belongs to an output`,
		"target:\n- 1.25\n- 1.2":                      `:3: target "1.2" starts before 1.11`,
		"header: nowhere":                             `cannot read nowhere`,
		"vars: {a: {file: nowhere}}":                  `cannot read nowhere`,
		"vars: {a: {fiel: x}}":                        `Did you mean "file"?`,
		"vars: {a: null}":                             `the var a has no value`,
		"inputs: '${a'":                               `has no closing }`,
		"size: {max: 0}":                              `is not a size`,
		"size: {shrink: maybe}":                       `shrink takes true or false, not "maybe"`,
		"helm: true":                                  `helm takes a map`,
		"verify: {servers: [embeded]}":                `"embeded" is not a Kubernetes version`,
		"allowLoss: [{reason: why}]":                  `the entry needs a rule, crd, version or path`,
		"diff: {allow: [{crd: []}]}":                  `crd is empty`,
		"outputs: {a: {extends: a}}":                  `extends makes a loop: a -> a`,
		"outputs: {slim: {}, a: {extends: slm}}":      `Did you mean "slim"?`,
		"patches: [{crd: A}]":                         `the patch has no operation`,
		"patches: [{remove: []}]":                     `remove is empty`,
		"patches: [{remove: a, crd: null}]":           `crd is empty`,
		"patches: [{remove: a, crd: '['}]":            `is not a name or a glob`,
		"patches: [{remove: 'a[0]'}]":                 `"a[0]" is not a field path`,
		"patches: [{remove: 'a[*]'}]":                 `is not a named field`,
		"patches: [{remove: a, keepOld: true}]":       `"keepOld" goes with renameGroup, not with remove`,
		"patches: [{remove: a, before: 1.2}]":         `1.2 is before 1.11`,
		"patches: [{remove: a, reason: b, or c}]":     `a comma ends a value`,
		"patches: [{drop: false, crd: A}]":            `drop can only be true`,
		"patches: [{descriptions: {a: null}}]":        `takes a whole number`,
		"patches: [{schema: {a: null}}]":              `use remove`,
		"patches: [{schema: {a: {minimum: low}}}]":    `minimum takes a number`,
		"patches: [{schema: {a: {items: {typ: 1}}}}]": `Did you mean "type"?`,
		"patches: [{versions: {v1: {serve: true}}}]":  `Did you mean "served"?`,
		"patches: [{addRule: {a: {message: b}}}]":     `needs a rule`,
		"patches: [{conversion: {service: a}}]":       `is not NAMESPACE/NAME`,
		"patches: [{conversion: {}}]":                 `either service or url`,
		"patches: [{renameGroup: {a: a}}]":            `needs a new name`,
		"patches: [{path: nowhere}]":                  `cannot read the patch nowhere`,
		"patches: [{patch: words}]":                   `neither a JSON 6902 patch nor a strategic merge`,

		"patches: [{remove: a, before: 1.20, since: 1.20}]":                   `no version is both before 1.20 and since 1.20`,
		"patches: [{conversion: {url: u, port: 1}}]":                          `path and port go with service`,
		"patches: [{annotations: {a: b}, in: selectors}]":                     `selectors hold labels`,
		"patches: [{patch: '[{op: remove, path: /a}]'}]":                      `needs a target`,
		"patches: [{patch: '[{op: remove, path: /a}]', target: {name: '('}}]": `target: error parsing regexp`,
	} {
		if _, err := load(t, text, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v\nwant  %s", text, err, want)
		}
	}
}

func TestOneRunShowsEveryFaultOnceInOrder(t *testing.T) {
	_, err := load(t, `outputs:
  a: {extends: b, pth: x}
  b: {extends: a}
  c: {extends: a}
patches:
- &twice {opaqe: a}
- *twice
inputs: "${HOME}"`, nil, nil)
	var got []string
	for _, each := range report.Split(err) {
		_, text, _ := strings.Cut(each.Error(), FileName)
		got = append(got, strings.Split(text, "\n")[0])
	}
	equal(t, "errors", got, []string{`:2: unknown key "pth"`, `:2: extends makes a loop: a -> b -> a`, `:6: unknown operation "opaqe"`, `:8: unknown var ${HOME}`})
}

func TestFindStopsAtTheRepositoryRoot(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{FileName: "", "bare/.git": "", "bare/a/x": "", "repo/.git/x": "", "repo/" + FileName: "", "repo/a/b/x": ""})
	var found []string
	for _, start := range []string{"bare/a", "repo/a/b"} {
		path, err := Find(filepath.Join(dir, start))
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, path)
	}
	if want := []string{"", filepath.Join(dir, "repo", FileName)}; !slices.Equal(found, want) {
		t.Errorf("found %q, want %q", found, want)
	}
}
