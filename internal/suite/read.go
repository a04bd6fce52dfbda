package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Read returns the suites of a file, or of a folder to any depth, and warnings of what in them will not be tried.
func Read(path, dir string) ([]*Suite, []report.Finding, error) {
	texts, isFolder, err := source.ReadTexts(path, dir)
	r := &reader{errs: []error{err}}
	var suites []*Suite
	for _, text := range texts {
		// CRDs and samples often lie beside the suites. A suite may have a kind too.
		objects, err := manifest.Parse(text.Path, text.Data)
		if isFolder && err == nil && !slices.ContainsFunc(objects, hasCases) {
			continue
		}
		root := r.parse(text.Path, text.Data)
		switch {
		case root == nil:
		case !isFolder || slices.ContainsFunc(root.Entries(), isOfSuite):
			suites = append(suites, r.suite(root))
		default:
			r.warn(finding.SuiteSkipped, root, "the file was passed over: it is neither a suite nor a Kubernetes object", whatASuiteIs)
		}
	}
	err = errors.Join(r.errs...)
	if err == nil && !slices.ContainsFunc(suites, func(s *Suite) bool { return len(s.Cases) > 0 }) {
		err = &report.InputError{File: path, Message: "no test here", Hint: whatASuiteIs}
	}
	return suites, r.warnings, err
}

const whatASuiteIs = "A suite is a YAML map with tests.onCreate or tests.onUpdate."

func hasCases(object *manifest.Object) bool {
	return slices.ContainsFunc(object.Root.Get("tests").Entries(), isOfSuite)
}

func isOfSuite(entry *manifest.Node) bool {
	return typo.Nearest(entry.Key, []string{"tests", "crdName", "onCreate", "onUpdate"}) != ""
}

type reader struct {
	errs     []error
	warnings []report.Finding
}

func (r *reader) fail(at *manifest.Node, format string, args ...any) {
	r.errs = append(r.errs, manifest.ErrorAt(at, format, args...))
}

func (r *reader) warn(rule string, at *manifest.Node, message, hint string) {
	warning := report.Finding{Rule: rule, Severity: report.SeverityWarning, Message: message, Hint: hint}
	warning.File, warning.Line = at.Position()
	r.warnings = append(r.warnings, warning)
}

// parse reads YAML as OpenShift's runner does. It returns nil for a fault.
func (r *reader) parse(file string, data []byte) *manifest.Node {
	root, repeats, err := manifest.ParseNodeWithRepeats(file, data)
	for _, repeat := range repeats {
		r.warnings = append(r.warnings, report.Finding{
			Rule: finding.SuiteKey, Severity: report.SeverityWarning, File: repeat.File, Line: repeat.Line, Message: repeat.Message + "; only the last counts",
		})
	}
	r.errs = append(r.errs, err)
	return root
}

// keys warns of each key of a map but the known ones.
func (r *reader) keys(node *manifest.Node, what string, known ...string) bool {
	if !node.Is(manifest.Map) {
		r.fail(node, "%s must be a map, with the keys %s", what, strings.Join(known, ", "))
		return false
	}
	for _, entry := range node.Entries() {
		if !slices.Contains(known, entry.Key) {
			r.warn(finding.SuiteKey, entry, fmt.Sprintf("unknown key %q in %s; it is ignored", entry.Key, what), edit.Suggest(entry.Key, known))
		}
	}
	return true
}

func (r *reader) text(node *manifest.Node) string {
	switch {
	case node == nil || node.Is(manifest.Null):
		return ""
	case node.Is(manifest.Map) || node.Is(manifest.List):
		err := manifest.ErrorAt(node, "%s must be text", node.Key)
		err.Hint = `Put quotes around text that has ": " in it, or starts with a bracket.`
		r.errs = append(r.errs, err)
		return ""
	case node.Is(manifest.String):
		return node.Value
	}
	return node.Literal()
}

func (r *reader) list(node *manifest.Node) []*manifest.Node {
	if node != nil && !node.Is(manifest.List) && !node.Is(manifest.Null) {
		r.fail(node, "%s must be a list", node.Key)
	}
	return node.Items()
}

func (r *reader) suite(root *manifest.Node) *Suite {
	s := &Suite{Source: root}
	if !r.keys(root, "a suite", "apiVersion", "name", "crdName", "version", "featureGates", "tests") {
		return s
	}
	s.Name, s.CRDName, s.Version = r.text(root.Get("name")), r.text(root.Get("crdName")), r.text(root.Get("version"))
	for _, gate := range r.list(root.Get("featureGates")) {
		s.FeatureGates = append(s.FeatureGates, r.text(gate))
	}
	tests := root.Get("tests")
	if tests == nil {
		r.fail(root, "a suite needs the key tests")
	} else if !tests.Is(manifest.Null) && r.keys(tests, "tests", "onCreate", "onUpdate") {
		for _, key := range []string{"onCreate", "onUpdate"} {
			for _, node := range r.list(tests.Get(key)) {
				s.Cases = append(s.Cases, r.testCase(s, node, key))
			}
		}
	}
	return s
}

func (r *reader) testCase(s *Suite, node *manifest.Node, list string) *Case {
	c := &Case{Suite: s, Source: node}
	known := []string{"name", "initial", "expected", "expectedFields", "expectedError"}
	if list == "onUpdate" {
		known = append(known, "updated", "expectedStatusError", "initialCRDPatches")
	}
	if !r.keys(node, "a case of "+list, known...) {
		return c
	}
	c.Name, c.ExpectedError = r.text(node.Get("name")), r.text(node.Get("expectedError"))
	if _, line := node.Position(); c.Name == "" {
		c.Name = fmt.Sprintf("the case at line %d", line)
	}
	c.Initial, c.Expected, c.ExpectedFields = r.object(node, "initial", true), r.object(node, "expected", false), r.object(node, "expectedFields", false)
	defer r.warnOfUnreached(c)
	if list == "onCreate" {
		return c
	}
	c.Updated, c.ExpectedStatusError = r.object(node, "updated", true), r.text(node.Get("expectedStatusError"))
	if patches := node.Get("initialCRDPatches"); len(r.list(patches)) > 0 {
		c.CRDPatches = patches
	}
	if c.ExpectedStatusError != "" && c.ExpectedError == "" && c.Updated != nil && c.Updated.Get("status") == nil {
		r.fail(node.Get("expectedStatusError"), "expectedStatusError needs a status in updated")
	}
	return c
}

// warnOfUnreached warns of an expectation that comes after the refusal at which the case ends.
func (r *reader) warnOfUnreached(c *Case) {
	var unreached []string
	if c.ExpectedError != "" && c.ExpectedStatusError != "" {
		unreached = append(unreached, "expectedStatusError")
	}
	if c.Expectation() != "" && c.Expected != nil {
		unreached = append(unreached, "expected")
	}
	if c.Expectation() != "" && c.ExpectedFields != nil {
		unreached = append(unreached, "expectedFields")
	}
	for _, key := range unreached {
		r.warn(finding.TestIneffective, c.Source.Get(key), fmt.Sprintf("%s of %q is never tried: the case ends at the error that it expects", key, c.Name), "Remove it, or give it a case of its own.")
	}
}

// object reads an object that is plain YAML, or YAML in a string.
func (r *reader) object(owner *manifest.Node, key string, isRequired bool) *manifest.Node {
	node := owner.Get(key)
	if node == nil || node.Is(manifest.Null) || node.Is(manifest.String) && strings.TrimSpace(node.Value) == "" {
		if isRequired {
			r.fail(owner, "the case needs the key %s", key)
		}
		return nil
	}
	object := node
	if node.Is(manifest.String) {
		// Empty lines in front give each node its line in the suite's file.
		file, line := node.Position()
		if !strings.Contains(node.Value, "\n") {
			line--
		}
		object = r.parse(file, []byte(strings.Repeat("\n", max(line, 0))+node.Value))
		if object == nil {
			return nil
		}
	}
	if !object.Is(manifest.Map) || isRequired && (object.Get("apiVersion").Text() == "" || object.Get("kind").Text() == "") {
		r.fail(node, "%s must be an object with an apiVersion and a kind", key)
		return nil
	}
	return object
}
