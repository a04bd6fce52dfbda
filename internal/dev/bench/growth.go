//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

// growth is one way in which an input can grow.
type growth struct {
	name string
	// size is that of the larger input.
	size int
	// crds returns the input of a size. For a diff, bound is 10 in OLD and 9 in NEW.
	crds func(size, bound int) []string
	// command is build, check, diff, or patch: a build with a patch for each CRD.
	command string
}

func growths() []growth {
	below := func(n, bound int) string { return fmt.Sprintf("self.?f%d.orValue(0) < %d", n, bound) }
	integer := func(int) string { return `{"type": "integer"}` }
	firstOnly := func(n, bound int) int { return max(bound, min(n, 1)*10) }
	return []growth{
		{"long-rule", 150, func(size, bound int) []string {
			return one(object(size, integer, strings.Join(each(size, func(n int) string { return below(n, bound) }), " && ")))
		}, "build"},
		{"cost-rules", 1500, func(size, _ int) []string {
			return one(object(size, func(int) string {
				return `{"type": "array", "maxItems": 20, "items": {"type": "string", "enum": ["a", "b"]}, ` +
					`"x-kubernetes-validations": [{"rule": "self.all(x, x.matches('^a$') || x == 'b')"}]}`
			}))
		}, "build"},
		{"enum", 3000, func(size, bound int) []string {
			values := strings.Join(each(size+bound-10, func(n int) string { return fmt.Sprintf(`"val%d"`, n) }), ", ")
			return one(object(1, func(int) string { return `{"type": "string", "enum": [` + values + `]}` }, "self.?f0.orValue('') != 'x'"))
		}, "diff"},
		{"rules", 1000, func(size, bound int) []string {
			return one(object(size, integer, each(size, func(n int) string { return below(n, firstOnly(n, bound)) })...))
		}, "diff"},
		{"edits", 1000, func(size, bound int) []string { return one(object(size, bounded(bound))) }, "diff"},
		{"rule-edits", 200, func(size, bound int) []string {
			return one(object(size, integer, each(size, func(n int) string { return below(n, bound) })...))
		}, "diff"},
		{"versions", 100, func(size, bound int) []string {
			return []string{definition(0, each(size, func(n int) string {
				return strings.Replace(object(11, bounded(firstOnly(n, bound)), below(0, 99)), `"f10"`, fmt.Sprintf(`"x%d"`, n), 1)
			})...)}
		}, "diff"},
		{"rules-on-object", 300, func(size, _ int) []string {
			return one(object(size+1, integer, each(size, func(n int) string { return fmt.Sprintf("self.f%d <= self.f%d", n, n+1) })...))
		}, "check"},
		{"union-members", 200, func(size, _ int) []string {
			members := each(size, func(n int) string { return fmt.Sprintf("has(self.f%d)", n) })
			return one(object(size, func(int) string { return object(1, integer) }, "["+strings.Join(members, ",")+"].filter(x,x==true).size() == 1"))
		}, "check"},
		{"patches", 2000, func(size, bound int) []string {
			return each(size, func(n int) string { return definition(n, object(10, bounded(bound), below(0, 99))) })
		}, "patch"},
	}
}

func each(count int, text func(n int) string) []string {
	texts := make([]string, count)
	for n := range texts {
		texts[n] = text(n)
	}
	return texts
}

func bounded(bound int) func(int) string {
	return func(int) string { return fmt.Sprintf(`{"type": "integer", "default": 1, "maximum": %d}`, bound) }
}

// object returns the schema of the fields f0, f1 and so on.
func object(fields int, schema func(n int) string, rules ...string) string {
	text := `{"type": "object", "properties": {` + strings.Join(each(fields, func(n int) string { return fmt.Sprintf(`"f%d": %s`, n, schema(n)) }), ", ") + "}"
	if len(rules) > 0 {
		text += `, "x-kubernetes-validations": [` + strings.Join(each(len(rules), func(n int) string { return fmt.Sprintf(`{"rule": %q}`, rules[n]) }), ", ") + "]"
	}
	return text + "}"
}

func one(spec string) []string { return []string{definition(0, spec)} }

// definition returns a CRD with a version for each schema of its spec.
func definition(number int, specs ...string) string {
	versions := each(len(specs), func(n int) string {
		return fmt.Sprintf(`{"name": "v%d", "served": true, "storage": %t, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": %s}}}}`,
			n+1, n == 0, specs[n])
	})
	return fmt.Sprintf(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "w%ds.example.com"}, `+
		`"spec": {"group": "example.com", "names": {"kind": "W%[1]d", "plural": "w%[1]ds"}, "scope": "Namespaced", "versions": [%s]}}`,
		number, strings.Join(versions, ", "))
}

func (g growth) folder(at places, size int) string {
	return filepath.Join(at.scratch, fmt.Sprint(g.name, "-", size))
}

// write leaves old.yaml, new.yaml and crdpatch.yaml in the size's folder.
func (g growth) write(at places, size int) error {
	folder := g.folder(at, size)
	errs := []error{os.MkdirAll(folder, 0o777)}
	for name, bound := range map[string]int{"old.yaml": 10, "new.yaml": 9} {
		var text []byte
		for _, crd := range g.crds(size, bound) {
			document, err := yaml.JSONToYAML([]byte(crd))
			text, errs = append(append(text, "---\n"...), document...), append(errs, err)
		}
		errs = append(errs, os.WriteFile(filepath.Join(folder, name), text, 0o666))
	}
	config := "inputs: [old.yaml]\n"
	if g.command == "patch" {
		config += "patches:\n" + strings.Join(each(size, func(n int) string {
			return fmt.Sprintf("  - {schema: {spec.f0: {minimum: 0}}, crd: w%ds.example.com}\n", n)
		}), "")
	}
	return errors.Join(append(errs, os.WriteFile(filepath.Join(folder, "crdpatch.yaml"), []byte(config), 0o666))...)
}

// growthRows compare each input with a tenth of it, and the diff of Istio's two releases with their build.
func growthRows(at places) []row {
	output := filepath.Join(at.scratch, outputFolder)
	crdpatch := func(dir string, exit int, args ...string) process {
		return process{dir: dir, args: append([]string{filepath.Join(at.bin, "crdpatch")}, args...), output: output, exit: exit}
	}
	build := []string{"build", "--target", "1.25..", "-o", filepath.Join(output, "all.yaml")}
	var rows []row
	for _, g := range growths() {
		run := func(size int) process {
			if g.command == "diff" {
				return crdpatch(g.folder(at, size), 1, "diff", "old.yaml", "new.yaml", "--no-config")
			}
			if g.command == "check" {
				return crdpatch(g.folder(at, size), 0, "check", "old.yaml", "--no-config")
			}
			return crdpatch(g.folder(at, size), 0, build...)
		}
		goal := 12.0
		if g.command == "check" { // each rule's witness is an object with all the fields
			goal = 15
		}
		rows = append(rows, row{
			name: "growth/" + g.name, beside: "a tenth of it", maxTime: goal, byCPU: true, own: run(g.size), peer: run(g.size / scale),
			prepare: func() error { return errors.Join(g.write(at, g.size), g.write(at, g.size/scale)) },
		})
	}
	istio := filepath.Join(at.corpus, "istio")
	return append(rows, row{
		name: "growth/istio-diff", beside: "its build", maxTime: 20, byCPU: true,
		own:  crdpatch(istio, 1, "diff", "old", "new", "--no-config"),
		peer: crdpatch(istio, 0, append(build, "new", "--no-config")...),
	})
}
