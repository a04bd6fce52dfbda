package cel

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// schema writes the condition as a branch: with no type, and nothing that declares a field.
func (c condition) schema() *manifest.Node {
	node := manifest.NewMap()
	each := func(parts []condition) *manifest.Node {
		list := manifest.NewList()
		for _, part := range parts {
			list.Append(part.schema())
		}
		return list
	}
	switch c.kind {
	case allKind:
		for _, part := range c.parts {
			if part.kind == hasKind && !part.nullable {
				crd.SetRequired(node, part.name, true)
			} else if written := part.schema(); part.kind == fieldKind {
				node.Ensure("properties").Set(part.name, written.Get("properties", part.name))
			} else {
				crd.Constrain(node, written)
			}
		}
	case anyKind:
		return c.choice(each)
	case oneKind:
		node.Set("oneOf", each(c.parts))
	case notKind:
		if inner := c.parts[0]; inner.kind == hasKind && inner.nullable {
			// required is met by a null, and only a null gets past a not of nothing.
			node.Ensure("properties", inner.name).Set("not", manifest.NewMap())
		} else {
			node.Set("not", inner.schema())
		}
	case keywordKind:
		if node.Set(c.name, c.value.Clone()); c.exclusive {
			node.Set(crd.ExclusiveOf(c.name), manifest.NewBool(true))
		}
	case hasKind:
		if c.nullable {
			return node.Set("not", negate(c).schema())
		}
		crd.SetRequired(node, c.name, true)
	case fieldKind:
		node.Ensure("properties").Set(c.name, sparingNull(c.parts[0].schema(), c.nullable))
	case eachKind:
		node.Set("items", c.parts[0].schema())
	case someKind:
		node.Ensure("not").Set("items", negate(c.parts[0]).schema())
	case unknownKind:
	}
	return node
}

// choice writes an anyOf. Its negated parts share one not: "not a, or not b" reads as "not both".
func (c condition) choice(each func([]condition) *manifest.Node) *manifest.Node {
	var negated, others []condition
	for _, part := range c.parts {
		if part.kind == notKind {
			negated = append(negated, part.parts[0])
		} else {
			others = append(others, part)
		}
	}
	if len(negated) > 0 {
		others = slices.Insert(others, 0, negate(allOf(negated...)))
	}
	switch len(others) {
	case 0:
		return manifest.NewMap().Set("not", manifest.NewMap())
	case 1:
		return others[0].schema()
	}
	return manifest.NewMap().Set("anyOf", each(others))
}

// sparingNull keeps an enum from a null, which it would refuse. A server applies no allOf to a null.
func sparingNull(keywords *manifest.Node, nullable bool) *manifest.Node {
	if nullable && keywords.Get("enum") != nil {
		crd.AppendTo(keywords, "allOf", manifest.NewMap().Set("enum", keywords.Delete("enum")))
	}
	return keywords
}

// accepts asks the server's validator.
func (c condition) accepts(value any) bool {
	schema, err := apiserver.ReadSchema(c.schema())
	return err == nil && schema.Matches(value)
}

// placement is a condition, taken apart into what each field of a schema is to say.
type placement struct {
	demands []demand
	// unchecked are the parts of the rule that the demands leave out.
	unchecked []string
}

type demand struct {
	field *manifest.Field
	condition
}

// place puts each part of a condition as deep as it can go: there it reads best, and a server's error
// names the field. A root beside a status subresource, and metadata, take no branches.
func (p *placement) place(field *manifest.Field, c condition, rootTakesBranches bool) (whole bool) {
	whole = true
	for _, part := range c.operands(allKind) {
		if below := fieldBelow(field, part); below != nil && defaultsMeet(below, part.parts[0]) {
			whole = p.place(below, part.parts[0], rootTakesBranches) && whole
			continue
		}
		isRequired := part.kind == hasKind && !part.nullable
		namesMetadata := part.contains(func(c condition) bool { return c.name == "metadata" && (c.kind == fieldKind || c.nullable) })
		if namesMetadata || crd.IsRootMetadata(field) || field.Via == manifest.ViaRoot && !rootTakesBranches && !isRequired {
			whole = false
		} else if !isRequired || crd.DefaultOf(field.Schema.Get("properties", part.name)) == nil {
			p.demands = append(p.demands, demand{field, part})
		}
	}
	return whole
}

// fieldBelow returns the field that a condition speaks of, or nil. The resource's own fields may yet have to be declared.
func fieldBelow(field *manifest.Field, c condition) *manifest.Field {
	switch {
	case c.kind == eachKind:
		return field.Child(field.Schema.Get("items"), manifest.ViaItems, "")
	case c.kind != fieldKind:
		return nil
	}
	below := field.Child(field.Schema.Get("properties", c.name), manifest.ViaProperty, c.name)
	if below.Schema == nil && !crd.IsRootMetadata(below) && !crd.IsRootMetadata(field) {
		return nil
	}
	return below
}

// defaultsMeet is false where a server would refuse the CRD for a default that breaks the condition.
func defaultsMeet(field *manifest.Field, c condition) bool {
	return !slices.ContainsFunc(defaultsOf(field), func(d defaultValue) bool { return !c.accepts(apiserver.ValueOf(d.value)) })
}

func (p *placement) apply() {
	for _, d := range p.demands {
		schema := declare(d.field)
		if d.kind == hasKind && !d.nullable {
			crd.SetRequired(schema, d.name, true)
			continue
		}
		keywords := sparingNull(d.schema(), schema.Get("nullable").IsTrue())
		switch {
		case isImplied(schema, d.condition):
		case keywords.Get("properties") != nil || keywords.Get("items") != nil:
			crd.AppendTo(schema, "allOf", keywords)
		case d.isPlainBound() && !schema.Get(crd.ExclusiveOf(d.name)).IsTrue():
			schema.Set(d.name, d.value.Clone()) // one that was there is looser, or this would be implied
		default:
			crd.Constrain(schema, keywords)
		}
	}
}

func (c condition) isPlainBound() bool {
	return c.kind == keywordKind && c.value.Is(manifest.Number) && !c.exclusive
}

// isImplied reports whether a scalar's schema, or one of a schema's own bounds, says as much already.
func isImplied(schema *manifest.Node, c condition) bool {
	if own := schema.Get(c.name).Rat(); c.isPlainBound() && own != nil {
		order := own.Cmp(c.value.Rat())
		return order == 0 || order > 0 == strings.HasPrefix(c.name, "min")
	}
	if schema.Get("enum") == nil || schema.Get("nullable").IsTrue() {
		return false
	}
	return !slices.ContainsFunc(schema.Get("enum").Items(), func(member *manifest.Node) bool { return !c.accepts(apiserver.ValueOf(member)) })
}

// declare returns a field's schema. metadata and its names get one if they have none.
func declare(field *manifest.Field) *manifest.Node {
	if field.Schema != nil {
		return field.Schema
	}
	kind := "string"
	if crd.IsRootMetadata(field) {
		kind = "object"
	}
	return declare(field.Parent).Ensure("properties", field.Name).Set("type", manifest.NewString(kind))
}

// asKeywords returns the keywords that the expression implies on the entry's field. A rule that only
// updates meet implies none.
func (e entry) asKeywords(x *expression) placement {
	whole := []string{oneLine(x.text)}
	if x.failure != "" || x.usesOldSelf && !x.optionalOldSelf {
		return placement{unchecked: whole}
	}
	var p placement
	c, unknown := x.implied().known()
	if p.unchecked = unknown; !p.place(e.field, c, !e.hasStatus) || len(unknown) > 0 && len(p.demands) == 0 {
		p.unchecked = whole
	}
	return p
}
