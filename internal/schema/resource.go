package schema

import (
	"maps"
	"slices"

	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/manifest"
)

// resourceFields has the type of each field that every resource has.
var resourceFields = map[string]string{"apiVersion": "string", "kind": "string", "metadata": "object"}

// makeResource adds the fields that every resource has, so that declaring them or not makes
// no difference. The library still sees the schema as it was written.
func (r *reader) makeResource(s *Schema) {
	s.Resource = true
	if s.Fields == nil {
		s.Fields = map[string]*Schema{}
	}
	// Errors in these nodes were reported when they were first read.
	again := reader{neverPrunes: true, evaluator: r.evaluator}
	for name, kind := range resourceFields {
		declared := s.Source.Get("properties", name)
		node := manifest.NewMap()
		if declared.Is(manifest.Map) {
			node = declared.Clone()
		}
		node.Set("type", manifest.NewString(kind))
		if name == "metadata" {
			completeMetadata(node, s.root)
		}
		s.Fields[name] = again.read(node, true)
		s.Fields[name].Implied = declared == nil
	}
	if s.root {
		metadata := s.Fields["metadata"]
		metadata.completed, metadata.Fields["name"].completed = "required", "allOf"
	}
	s.Names = slices.Sorted(maps.Keys(s.Fields))
}

func completeMetadata(metadata *manifest.Node, root bool) {
	metadata.Ensure("properties", "generateName").Set("type", manifest.NewString("string"))
	name := metadata.Ensure("properties", "name").Set("type", manifest.NewString("string"))
	if !root {
		return
	}
	valid := manifest.NewMap().Set("pattern", manifest.NewString(regular.DNSSubdomain.Pattern)).Set("maxLength", manifest.NewInt(regular.DNSSubdomain.MaxLength))
	name.Set("allOf", manifest.NewList(name.Get("allOf").Items()...).Append(valid))
	metadata.Set("required", manifest.NewList(metadata.Get("required").Items()...).Append(manifest.NewString("name")))
}
