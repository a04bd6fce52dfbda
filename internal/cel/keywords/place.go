package keywords

import (
	"cmp"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Patch returns the keywords of each field as a schema patch would give them, if they say all that the rule does.
func (p Placement) Patch() map[string]*manifest.Node {
	if len(p.Unchecked) > 0 || len(p.Demands) == 0 {
		return nil
	}
	after, patch := map[string]*manifest.Node{}, map[string]*manifest.Node{}
	for _, d := range p.Demands {
		path := d.field.Path().String()
		if d.field.Schema == nil {
			return nil
		}
		after[path] = cmp.Or(after[path], d.field.Schema.Clone())
		(&Placement{Demands: []demand{{&manifest.Field{Schema: after[path]}, d.Condition}}}).Apply()
		changed := after[path].Clone()
		changed.DeleteFunc(func(keyword *manifest.Node) bool { return keyword.Equal(d.field.Schema.Get(keyword.Key)) })
		patch[path] = changed
	}
	return patch
}

// schema writes the condition as a branch: with no type, and nothing that declares a field.
func (c Condition) schema() *manifest.Node {
	node := manifest.NewMap()
	each := func(parts []Condition) *manifest.Node {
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
		node.Set(c.name, c.value.Clone())
		if c.exclusive {
			node.Set(crd.ExclusiveOf(c.name), manifest.NewBool(true))
		}
	case hasKind:
		if c.nullable {
			return node.Set("not", Negate(c).schema())
		}
		crd.SetRequired(node, c.name, true)
	case fieldKind:
		node.Ensure("properties").Set(c.name, sparingNull(c.parts[0].schema(), c.nullable))
	case eachKind:
		node.Set("items", c.parts[0].schema())
	case someKind:
		node.Ensure("not").Set("items", Negate(c.parts[0]).schema())
	case unknownKind:
	}
	return node
}

// choice writes an anyOf. Its negated parts share one not: "not a, or not b" reads as "not both".
func (c Condition) choice(each func([]Condition) *manifest.Node) *manifest.Node {
	var negated, others []Condition
	for _, part := range c.parts {
		if part.kind == notKind {
			negated = append(negated, part.parts[0])
		} else {
			others = append(others, part)
		}
	}
	if len(negated) > 0 {
		others = slices.Insert(others, 0, Negate(allOf(negated...)))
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
func (c Condition) accepts(value any) bool {
	s, err := schema.Read(c.schema())
	return err == nil && s.Matches(value)
}

// Placement is a condition, taken apart into what each field of a schema is to say.
type Placement struct {
	Demands []demand
	// Unchecked are the parts of the rule that the demands leave out.
	Unchecked []string
}

type demand struct {
	field *manifest.Field
	Condition
}

// place puts each part of a condition as deep as it can go: there it reads best, and a server's error
// names the field. A root beside a status subresource, and metadata, take no branches.
func (p *Placement) place(field *manifest.Field, c Condition, rootTakesBranches bool) (whole bool) {
	whole = true
	for _, part := range c.operands(allKind) {
		if below := fieldBelow(field, part); below != nil && defaultsMeet(below, part.parts[0]) {
			whole = p.place(below, part.parts[0], rootTakesBranches) && whole
			continue
		}
		isRequired := part.kind == hasKind && !part.nullable
		namesMetadata := part.contains(func(c Condition) bool { return c.name == "metadata" && (c.kind == fieldKind || c.nullable) })
		if namesMetadata || crd.IsRootMetadata(field) || field.Via == manifest.ViaRoot && !rootTakesBranches && !isRequired {
			whole = false
		} else if !isRequired || crd.DefaultOf(field.Schema.Get("properties", part.name)) == nil {
			p.Demands = append(p.Demands, demand{field, part})
		}
	}
	return whole
}

// fieldBelow returns the field that a condition speaks of, or nil. The resource's own fields may yet have to be declared.
func fieldBelow(field *manifest.Field, c Condition) *manifest.Field {
	switch {
	case c.kind == eachKind:
		return field.Child(field.Schema.Get("items"), manifest.ViaItems, "")
	case c.kind != fieldKind:
		return nil
	}
	below := field.Child(field.Schema.Get("properties", c.name), manifest.ViaProperty, c.name)
	if below.Schema == nil && !crd.IsRootMetadata(below) && !crd.IsRootMetadata(field) && !isTypeName(below) {
		return nil
	}
	return below
}

// defaultsMeet is false where a server would refuse the CRD for a default that breaks the condition.
func defaultsMeet(field *manifest.Field, c Condition) bool {
	return !slices.ContainsFunc(compile.DefaultsOf(field), func(d compile.DefaultValue) bool { return !c.accepts(schema.ValueOf(d.Value)) })
}

// Apply writes the demands into their schemas.
func (p *Placement) Apply() {
	for _, d := range p.Demands {
		s := declare(d.field)
		declareNamed(d.field, d.Condition)
		if d.kind == hasKind && !d.nullable {
			crd.SetRequired(s, d.name, true)
			continue
		}
		keywords := sparingNull(d.schema(), s.Get("nullable").IsTrue())
		switch {
		case logic.Implies(s, d.schema()):
		case keywords.Get("properties") != nil || keywords.Get("items") != nil:
			crd.AppendTo(s, "allOf", keywords)
		case d.isPlainBound() && !s.Get(crd.ExclusiveOf(d.name)).IsTrue():
			s.Set(d.name, d.value.Clone()) // one that was there is looser, or this would be implied
		default:
			crd.Constrain(s, keywords)
		}
	}
}

func (c Condition) isPlainBound() bool {
	return c.kind == keywordKind && c.value.Is(manifest.Number) && !c.exclusive
}

// isTypeName reports whether a field without a schema is a resource's kind or apiVersion, which a rule may read all the same.
func isTypeName(field *manifest.Field) bool {
	return field.Schema == nil && (field.Name == "kind" || field.Name == "apiVersion")
}

// declareNamed declares each kind and apiVersion that a condition speaks of. A branch may name only declared fields.
func declareNamed(field *manifest.Field, c Condition) {
	switch {
	case c.kind == fieldKind, c.kind == hasKind && c.nullable:
		field = field.Child(field.Schema.Get("properties", c.name), manifest.ViaProperty, c.name)
	case c.kind == eachKind, c.kind == someKind:
		field = field.Child(field.Schema.Get("items"), manifest.ViaItems, "")
	}
	if isTypeName(field) {
		declare(field)
	}
	for _, part := range c.parts {
		declareNamed(field, part)
	}
}

// declare returns a field's schema. A resource's own fields get one if they have none.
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

// Implied returns the keywords that a rule implies on the entry's field. plain is the rule in the oldest syntax.
func Implied(e compile.Entry, x, plain *compile.Expression) Placement {
	type translation struct{}
	var p Placement
	c, unknown := compile.Derive(x, translation{}, func() Condition { return translate(x, plain) }).known()
	p.Unchecked = unknown
	if !p.place(e.Field, c, !e.HasStatus) || len(unknown) > 0 && len(p.Demands) == 0 {
		p.Unchecked = []string{x.Excerpt()}
	}
	return p
}
