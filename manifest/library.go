package manifest

import (
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readWithLibrary reads any YAML, but learns no spans.
func (d *document) readWithLibrary() error {
	d.root, d.faults = nil, nil
	var parsed, extra yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(d.text()))
	err := decoder.Decode(&parsed)
	if err == nil {
		if err = decoder.Decode(&extra); err == nil {
			err = errors.New("a document separator must follow a line feed")
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	d.hasComments = hasComments(&parsed)
	if len(parsed.Content) == 1 {
		converter := converter{document: d, anchors: map[*yaml.Node]*origin{}}
		d.root = converter.value(parsed.Content[0], 0)
	}
	return nil
}

func hasComments(n *yaml.Node) bool {
	return n.HeadComment+n.LineComment+n.FootComment != "" || slices.ContainsFunc(n.Content, hasComments)
}

// converter turns the library's nodes into origins.
type converter struct {
	*document
	anchors map[*yaml.Node]*origin
}

func (c *converter) lineOf(n *yaml.Node) int { return c.line + n.Line - 1 }

func (c *converter) value(n *yaml.Node, depth int) *origin {
	o := &origin{file: c.file, line: int32(c.lineOf(n))}
	if depth > maxDepth {
		c.fault(c.file.tooDeep(c.lineOf(n)))
		return o
	}
	switch n.Kind {
	case yaml.AliasNode:
		if target := c.anchors[n.Alias]; target != nil {
			o.repeat(n.Value, target)
			c.hasAliases = true
		} else {
			c.fault(c.file.errorf(c.lineOf(n), "the alias *%s is inside its own anchor", n.Value))
		}
	case yaml.SequenceNode:
		o.kind = List
		for _, item := range n.Content {
			o.children = append(o.children, c.value(item, depth+1))
		}
	case yaml.MappingNode:
		o.kind = Map
		for at := 0; at < len(n.Content); at += 2 {
			o.children = append(o.children, c.entry(n.Content[at], n.Content[at+1], depth+1))
		}
		c.closeMap(o)
	default:
		c.scalar(o, n)
	}
	if n.Anchor != "" {
		c.anchors[n] = o
	}
	return o
}

func (c *converter) entry(key, value *yaml.Node, depth int) *origin {
	name := c.value(key, depth)
	o := c.value(value, depth)
	o.line = name.line
	if key.Kind == yaml.MappingNode && key.Style == yaml.FlowStyle {
		c.fault(c.templateError(int(o.line)))
		return o
	}
	if key.Tag == "!!merge" && key.Value == "<<" {
		o.link().isMerge = true
	}
	c.setKey(o, name.kind, name.value)
	return o
}

func (c *converter) scalar(o *origin, n *yaml.Node) {
	o.kind, o.value = String, n.Value
	if n.Style == 0 {
		c.setPlain(o, n.Value)
	}
	if n.Style&yaml.TaggedStyle == 0 {
		return
	}
	wanted, isTyped := map[string]Kind{"!!null": Null, "!!bool": Bool, "!!int": Number, "!!float": Number}[n.Tag]
	if isTyped {
		c.setPlain(o, n.Value)
		if o.kind != wanted {
			c.fault(c.file.errorf(int(o.line), "the value is not a %s", n.Tag))
		}
	}
	if n.Tag == "!!binary" {
		decoded, err := base64.StdEncoding.DecodeString(n.Value)
		if err != nil {
			c.fault(c.file.errorf(int(o.line), "the !!binary value is not base64"))
		}
		o.value = string([]rune(string(decoded)))
	}
}
