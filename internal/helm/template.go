package helm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/manifest"
)

const (
	policyKey  = "helm.sh/resource-policy"
	policyKeep = "keep"
)

// Template renders the files of one Helm output.
type Template struct {
	// guard and keepIf are conditions, and "" where there is none.
	guard, keepIf string
	keeps         bool
	// labels names the chart's template of labels.
	labels string
	// run knows which values and entries are Helm's to fill in.
	run *edit.Run
	// patches give a fault in a value its line.
	patches []edit.Patch
}

// NewTemplate returns the template for objects that the run of these patches returns.
func NewTemplate(settings config.Helm, patches []edit.Patch, run *edit.Run) (*Template, error) {
	t := &Template{keeps: settings.Keep != "false", labels: settings.Labels, run: run, patches: patches}
	var guardErr, keepErr error
	if settings.If != "" {
		t.guard, guardErr = condition(settings.If)
	}
	if t.keeps && settings.Keep != "" && settings.Keep != "true" {
		t.keepIf, keepErr = condition(settings.Keep)
	}
	return t, errors.Join(guardErr, keepErr)
}

// Keep marks a CRD to outlive its release, since deleting one deletes all of its objects.
func (t *Template) Keep(object *manifest.Object) {
	if t.keeps && object.IsCRD() {
		object.Root.Ensure("metadata", "annotations").Set(policyKey, manifest.NewString(policyKeep))
	}
}

// Branch is what a file holds from one release up to that of the next branch.
type Branch struct {
	Since   compat.Version
	Objects []*manifest.Object
}

// Render returns one file, with no name. The branches are in order of release; the first has no lower bound.
func (t *Template) Render(comment string, branches []Branch) (File, error) {
	var bodies []string
	var since []compat.Version
	for _, branch := range branches {
		body, err := t.body(branch.Objects, comment)
		if err != nil {
			return File{}, err
		}
		if len(bodies) == 0 || body != bodies[len(bodies)-1] {
			bodies, since = append(bodies, body), append(since, branch.Since)
		}
	}
	text := branched(bodies, since)
	if t.guard != "" {
		text = fmt.Sprintf("{{- if %s }}\n%s{{- end }}\n", t.guard, text)
	}
	text = escape(comment) + text
	if slices.ContainsFunc(bodies, func(body string) bool { return strings.Contains(body, "\r\n") }) {
		text = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text)
	}
	largest := slices.MaxFunc(bodies, func(a, b string) int { return len(a) - len(b) })
	return File{Data: []byte(text), Rendered: []byte(comment + largest)}, nil
}

// body writes the objects as YAML with marks in them, escapes all of it, and then fills in the marks.
func (t *Template) body(objects []*manifest.Object, comment string) (string, error) {
	if len(objects) == 0 {
		return "", nil
	}
	for restyle := keepStyle; ; restyle++ {
		if text, inBlocks, err := t.markedBody(objects, comment, restyle); inBlocks || err != nil || restyle == blockAll {
			return text, err
		}
	}
}

// restyling says how much of the source's flow style gives way, so that actions get lines of their own.
type restyling int

const (
	keepStyle restyling = iota
	blockMarkedMaps
	blockAll
)

// markedBody reports false where a mark that needs lines of its own fell into a flow-style map.
func (t *Template) markedBody(objects []*manifest.Object, comment string, restyle restyling) (string, bool, error) {
	m := newMarks(t.run)
	marked := make([]*manifest.Object, len(objects))
	for at, object := range objects {
		marked[at] = object.Clone()
		m.markLabels(marked[at], t.labels, t.conditionals(object))
		for _, conditional := range t.conditionals(object) {
			m.markConditional(marked[at], conditional)
		}
		m.markScalars(marked[at].Root, true)
		switch restyle {
		case keepStyle:
		case blockMarkedMaps:
			m.openMaps(marked[at].Root)
		case blockAll:
			marked[at] = &manifest.Object{Root: unstyled(marked[at].Root)}
		}
	}
	// The file gets its header once, above the branches.
	yaml := output.WithoutComment(comment, manifest.WriteYAML(marked))
	if !bytes.HasSuffix(yaml, []byte("\n")) {
		yaml = append(yaml, '\n')
	}
	text, inBlocks := m.fill(escape(string(yaml)))
	var errs []error
	for _, fault := range m.errs {
		errs = append(errs, manifest.ErrorAt(t.written(fault.text), "%v", fault.err))
	}
	return text, inBlocks, errors.Join(errs...)
}

// written returns the first value of a patch that holds the text, or nil.
func (t *Template) written(text string) *manifest.Node {
	for _, patch := range t.patches {
		for node := range patch.Source.All() {
			if strings.Contains(node.Text(), text) {
				return node
			}
		}
	}
	return nil
}

func (t *Template) conditionals(object *manifest.Object) []edit.Conditional {
	conditionals := t.run.Conditionals(object)
	annotations := []string{"metadata", "annotations"}
	isPolicy := func(c edit.Conditional) bool { return c.Key == policyKey && slices.Equal(c.Map, annotations) }
	if t.keepIf == "" || !object.IsCRD() || slices.ContainsFunc(conditionals, isPolicy) {
		return conditionals
	}
	keep := edit.Conditional{Map: annotations, Key: policyKey, Branches: []edit.Branch{{If: t.keepIf, Value: new(policyKeep)}, {}}}
	return append(slices.Clip(conditionals), keep)
}

// unstyled returns a copy that has forgotten how it was written.
func unstyled(n *manifest.Node) *manifest.Node {
	fresh := &manifest.Node{Kind: n.Kind, Key: n.Key, Value: n.Value}
	for _, child := range n.Children {
		fresh.Children = append(fresh.Children, unstyled(child))
	}
	return fresh
}

func escape(text string) string { return strings.ReplaceAll(text, "{{", `{{ "{{" }}`) }

// condition returns the pipeline of an if action. The user may have put braces around it.
func condition(text string) (string, error) {
	pipeline := strings.TrimSpace(oneLine(text))
	if inner, ok := strings.CutPrefix(pipeline, "{{"); ok && strings.HasSuffix(inner, "}}") {
		pipeline = strings.Trim(strings.TrimSuffix(inner, "}}"), "- ")
	}
	if err := checkSyntax("{{ if " + pipeline + " }}{{ end }}"); err != nil {
		return "", fmt.Errorf("the Helm condition %q does not parse: %w", text, err)
	}
	return pipeline, nil
}

func oneLine(action string) string {
	return strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ").Replace(action)
}

func checkSyntax(text string) error {
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", map[string]*parse.Tree{}); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "template: :1: "))
	}
	return nil
}
