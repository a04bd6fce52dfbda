package gosource

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdpatch/crdpatch/report"
)

// channel is what a set of gates makes of the packages.
type channel struct {
	gates []string
	// named has the first marker that names each gate.
	named map[string]report.Source
	// off has, for each field and kind that does not exist, the gate that it waits for.
	off map[ast.Node]string
	// texts has the markers that read otherwise; "" for one that does not apply.
	texts map[*marker]string
}

var gateName = regexp.MustCompile(`^!?[A-Za-z0-9][\w.-]*$`)

func (p *Packages) newChannel(gates []string) (*channel, error) {
	c := &channel{gates: gates, named: map[string]report.Source{}, off: map[ast.Node]string{}, texts: map[*marker]string{}}
	var errs []error
	all := p.allMarkers()
	for _, m := range all {
		gate, isGate := strings.CutPrefix(m.text, gatePrefix)
		gate = strings.Trim(gate, `"`)
		names := m.conditions
		if isGate {
			names = append(slices.Clip(names), gate)
		}
		for _, name := range names {
			source := p.sourceOfMarker(m)
			if !gateName.MatchString(name) {
				errs = append(errs, &report.InputError{File: source.File, Line: source.Line, Message: fmt.Sprintf("%q is not the name of one gate", name),
					Hint: "Write +crdpatch:gate=NAME, once for each gate, or +crdpatch:if:NAME:MARKER."})
			} else if _, isKnown := c.named[strings.TrimPrefix(name, "!")]; !isKnown {
				c.named[strings.TrimPrefix(name, "!")] = source
			}
		}
		switch {
		case !c.meets(m.conditions...):
			c.texts[m] = ""
		case isGate && !c.meets(gate) && p.canBeGated(m):
			c.off[m.node], c.texts[m] = gate, "+kubebuilder:skipversion"
		case len(m.conditions) > 0:
			c.texts[m] = m.text
		}
	}
	for _, m := range all {
		if c.replacementOf(m, p.marked[m.pkg].on[m.node]) != nil {
			c.texts[m] = ""
		}
		if spec, isType := m.node.(*ast.TypeSpec); isType && len(c.off) > 0 && c.applies(m) && isUnion(m) {
			c.trimUnion(m, p.fieldsOf(goType{m.pkg, spec.Type}))
		}
	}
	return c, errors.Join(errs...)
}

func (c *channel) meets(conditions ...string) bool {
	return !slices.ContainsFunc(conditions, func(condition string) bool {
		name, isNegated := strings.CutPrefix(condition, "!")
		return slices.Contains(c.gates, name) == isNegated
	})
}

func (c *channel) applies(m *marker) bool {
	text, isChanged := c.texts[m]
	return !isChanged || text != ""
}

func (p *Packages) canBeGated(m *marker) bool {
	_, isField := m.node.(*ast.Field)
	return isField || p.isKind(m.pkg, m.node)
}

// isKind reports whether a type embeds ObjectMeta and TypeMeta, or is defined as another that does.
func (p *Packages) isKind(pkg *loader.Package, node ast.Node) bool {
	spec, _ := node.(*ast.TypeSpec)
	if spec == nil {
		return false
	}
	resolved, _ := p.resolve(goType{pkg, spec.Type})
	fields, _ := resolved.expr.(*ast.StructType)
	embeds := func(name string) bool {
		return slices.ContainsFunc(fields.Fields.List, func(field *ast.Field) bool {
			selector, _ := field.Type.(*ast.SelectorExpr)
			return len(field.Names) == 0 && selector != nil && selector.Sel.Name == name
		})
	}
	return fields != nil && embeds("ObjectMeta") && embeds("TypeMeta")
}

func isUnion(m *marker) bool { return strings.HasSuffix(m.name(), "OneOf") }

func members(union *marker) (names []string) {
	if list := reflect.ValueOf(union.value()); list.Kind() == reflect.Slice {
		for at := range list.Len() {
			names = append(names, list.Index(at).String())
		}
	}
	return names
}

// trimUnion takes the fields that are gated off out of a union marker.
func (c *channel) trimUnion(m *marker, fields []goField) {
	left := slices.DeleteFunc(members(m), func(name string) bool {
		return slices.ContainsFunc(fields, func(f goField) bool { return f.name == name && c.waitsFor(f) != "" }) &&
			!slices.ContainsFunc(fields, func(f goField) bool { return f.name == name && c.waitsFor(f) == "" })
	})
	switch {
	case len(left) == len(members(m)):
	case len(left) == 0, len(left) == 1 && strings.HasSuffix(m.name(), "AtMostOneOf"):
		c.texts[m] = ""
	default:
		c.texts[m] = "+" + m.name() + "=" + strings.Join(left, ";")
	}
}

// waitsFor returns the gate without which a field, or the struct that brings it in, does not exist; or "".
func (c *channel) waitsFor(f goField) (gate string) {
	for _, step := range f.steps {
		gate = cmp.Or(gate, c.off[step.field])
	}
	return gate
}

// apply edits the syntax trees into the channel's, and returns the undoing.
func (c *channel) apply() (restore func()) {
	var undo []func()
	for m, text := range c.texts {
		written := m.comment.Text
		// It stays a marker, so that it stays out of the description.
		m.comment.Text, undo = "// "+cmp.Or(text, ownPrefix+"off"), append(undo, func() { m.comment.Text = written })
	}
	for node := range c.off {
		if field, isField := node.(*ast.Field); isField {
			written := field.Tag
			field.Tag, undo = &ast.BasicLit{Kind: token.STRING, Value: "`json:\"-\"`"}, append(undo, func() { field.Tag = written })
		}
	}
	return func() {
		for _, step := range undo {
			step()
		}
	}
}
