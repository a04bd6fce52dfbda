//go:build integration

package lint_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/projecttest"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// collection is where a server keeps the objects of one version of a CRD.
type collection struct {
	*testing.T
	server    *servers.Server
	path      string
	hasStatus bool
}

func collectionOf(t *testing.T, server *servers.Server, definition *manifest.Object, version string) collection {
	d, path := crd.Of(definition), ""
	if definition.Root.Get("spec", "scope").Text() == "Namespaced" {
		path = "namespaces/default/"
	}
	path = fmt.Sprintf("/apis/%s/%s/%s%s", d.Group(), version, path, definition.Root.Get("spec", "names", "plural").Text())
	return collection{t, server, path, d.HasStatus(version)}
}

// write creates the first object, sends the others as updates, and deletes it again. It returns the first refusal, or else what was stored.
func (c collection) write(steps ...json.RawMessage) (stored *manifest.Node, refusal string) {
	c.Helper()
	for _, step := range steps {
		object, err := manifest.ParseNode("a step", step)
		if err != nil {
			c.Fatal(err)
		}
		named := c.path + "/" + object.Get("metadata", "name").Text()
		paths := []string{named}
		if stored == nil {
			paths[0] = c.path
			defer servertest.Send(c, c.server, http.MethodDelete, named, "")
		}
		if c.hasStatus && (object.Get("status") != nil || stored.Get("status") != nil) {
			paths = append(paths, named+"/status")
		}
		for _, path := range paths {
			method := http.MethodPost
			if stored != nil {
				method = http.MethodPut
				object.Get("metadata").Set("resourceVersion", stored.Get("metadata", "resourceVersion").Clone())
			}
			var ok bool
			if stored, ok = servertest.Send(c, c.server, method, path, string(object.JSON())); !ok {
				return nil, stored.Get("message").Text()
			}
		}
	}
	return stored, ""
}

func proofOf(f report.Finding) []json.RawMessage {
	if f.Steps != nil {
		return f.Steps
	}
	return []json.RawMessage{f.Witness}
}

// confirm fails the test unless the server does with a finding's objects what it says.
func (c collection) confirm(f report.Finding) {
	c.Helper()
	_, refusal := c.write(proofOf(f)...)
	if f.Rule == "cel-error" {
		if _, cause, _ := strings.Cut(f.Message, "that the schema allows: "); cause == "" || !strings.Contains(refusal, cause) {
			c.Errorf("%s: %s: %s, but the server says %q", f.CRD, f.Path, f.Message, refusal)
		}
	} else if refusal != "" {
		c.Errorf("%s: %s: %s, but the server says %q", f.CRD, f.Path, f.Message, refusal)
	}
	if f.Rule == "cel-bypass" {
		if _, refusal := c.write(f.Steps[0], f.Steps[2]); !strings.Contains(refusal, "is invalid") {
			c.Errorf("%s: %s: the direct update gives %q", f.CRD, f.Path, refusal)
		}
	}
}

// mend pastes the best fix where it belongs.
func mend(t *testing.T, text string, f report.Finding) (dir string) {
	t.Helper()
	fix, config := strings.TrimSpace(f.Fixes[0].Paste), "inputs: [crd.yaml]\n"
	if strings.HasPrefix(fix, "rule: ") {
		lines := strings.Split(text, "\n")
		before, _, _ := strings.Cut(lines[f.Line-1], "rule: ")
		lines[f.Line-1] = before + fix
		text = strings.Join(lines, "\n")
	} else {
		config += "patches:\n" + fix + "\n"
	}
	return projecttest.New(t, map[string]string{"crd.yaml": text, "crdpatch.yaml": config})
}

func checkAndBuild(t *testing.T, dir string) (warnings []report.Finding, built *manifest.Object) {
	t.Helper()
	checked, err := crdpatch.Check(t.Context(), crdpatch.Options{Dir: dir})
	if err != nil || report.Failed(checked.Findings) {
		t.Fatal(err, checked)
	}
	for _, f := range checked.Findings {
		if f.Severity == report.SeverityWarning {
			warnings = append(warnings, f)
		}
	}
	result, err := crdpatch.Build(t.Context(), crdpatch.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return warnings, result.Outputs[0].Variants[0].Objects[0]
}

// Each file of testdata/warnings has one bug, and is named for its rule.
func TestEachWarningIsTrueOnARealServerAndItsPastedFixEndsIt(t *testing.T) {
	files, _ := filepath.Glob("../../testdata/warnings/*.yaml")
	if len(files) < 10 {
		t.Fatalf("found only %q", files)
	}
	newer, older := servertest.Shared(t, "1.34"), servertest.Shared(t, "1.25")
	for at, file := range files {
		rule, _, _ := strings.Cut(filepath.Base(file), ".")
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			server := map[bool]*servers.Server{false: newer, true: older}[rule == "untyped-object"]
			var f report.Finding
			for _, isMended := range []bool{false, true} {
				group := fmt.Sprintf("%t%d.example.com", isMended, at)
				text := strings.ReplaceAll(string(data), "example.com", group)
				dir := projecttest.New(t, map[string]string{"crd.yaml": text, "crdpatch.yaml": "inputs: [crd.yaml]"})
				warnings, built := checkAndBuild(t, dir)
				if len(warnings) != 1 || warnings[0].Rule != rule {
					t.Fatalf("the warnings are %+v", warnings)
				}
				f = warnings[0]
				if isMended {
					warnings, built = checkAndBuild(t, mend(t, text, f))
					if len(warnings) > 0 {
						t.Fatalf("%s\nleaves %+v", f.Hint, warnings)
					}
				}
				c := collectionOf(t, server, built, "v1")
				servertest.Install(t, server, built, c.path)
				if shows, canShow := showsBug(c, group, f); canShow && shows == isMended {
					t.Errorf("mended: %t, and the server shows the bug: %t", isMended, shows)
				}
			}
		})
	}
}

// showsBug asks the server, where a fresh install can tell.
func showsBug(c collection, group string, f report.Finding) (shows, canShow bool) {
	object := func(spec string) json.RawMessage {
		return fmt.Appendf(nil, `{"apiVersion": "%s/v1", "kind": "Kiln", "metadata": {"name": "a"}, "spec": %s}`, group, spec)
	}
	switch f.Rule {
	case "cel-error":
		_, refusal := c.write(proofOf(f)...)
		return strings.Contains(refusal, "evaluating rule"), true
	case "cel-bypass", "lax-duration":
		if _, refusal := c.write(object(`{"soak": "1h30m"}`), object(`{"soak": "2h"}`)); refusal != "" {
			c.Errorf("a good object is refused: %s", refusal)
		}
		_, refusal := c.write(proofOf(f)...)
		return refusal == "", true
	case "pruned-metadata":
		stored, _ := c.write(object(`{"template": {"metadata": {"labels": {"a": "b"}}}}`))
		return stored.Get("spec", "template", "metadata", "labels", "a") == nil, true
	case "dead-keyword", "loose-anchor":
		_, refusal := c.write(object(`{"glaze": "ash 2"}`))
		return refusal == "", true
	case "status-undeclared":
		stored, _ := c.write(object(`{}, "status": {"stage": "Firing"}`))
		return stored.Get("status", "stage") == nil, true
	case "version-prunes":
		stored, _ := c.write(f.Witness)
		return stored.Get("spec", "glaze") == nil, true
	case "dead-path":
		servertest.Send(c, c.server, http.MethodPost, c.path, string(object(`{"glaze": "tenmoku"}`)))
		return !strings.Contains(string(projecttest.Kubectl(c.T, c.server, "get", "kilns."+group)), "tenmoku"), true
	case "untyped-object":
		file := filepath.Join(projecttest.New(c.T, map[string]string{"a.json": string(object(`{"load": "text"}`))}), "a.json")
		projecttest.Kubectl(c.T, c.server, "create", "-f", file)
		_, err := projecttest.Try(c.T, c.server.Kubectl, "--kubeconfig", c.server.Kubeconfig, "apply", "--server-side", "-f", file)
		return err != nil, true
	}
	return false, false
}
