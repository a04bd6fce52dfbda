// Package schematest draws random structural schemas, edits of them, and objects, for property
// tests. Values come from small pools, so that random objects meet the edges of random bounds.
package schematest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Schema is a schema as a v1 CRD holds it.
type Schema = apiextensionsv1.JSONSchemaProps

// Version is the one API version of a generated CRD.
const Version = "v1"

// Generator draws from one seeded source: equal seeds and calls give equal results.
type Generator struct{ random *rand.Rand }

// New returns a generator.
func New(seed uint64) *Generator { return &Generator{rand.New(rand.NewPCG(seed, 0))} }

var (
	fieldNames = []string{"a", "b", "c", "d", "items", "default"}
	patterns   = []string{`^[a-z]+$`, `^[a-z0-9]*$`, `^a`, `b$`, `^(a|b|ab)$`, `^[a-z]{1,3}$`, `[0-9]`, `^\S+$`, `(?i)^a+b?$`}
	formats    = []string{"date", "date-time", "ipv4", "ipv6", "uuid", "byte", "duration", "hostname", "cidr", "k8s-short-name", "k8s-long-name"}
)

func pick[T any](g *Generator, from []T) T { return from[g.random.IntN(len(from))] }

func (g *Generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func (g *Generator) between(low, high int) int64 { return int64(low + g.random.IntN(high-low+1)) }

// CRD returns a namespaced v1 CRD, of the kind Widget in the group, whose spec has the schema.
func CRD(group string, spec Schema) *manifest.Object {
	text := fmt.Sprintf(`{"apiVersion": %q, "kind": "CustomResourceDefinition", "metadata": {"name": "widgets.%s"},
		"spec": {"group": %q, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
		"versions": [{"name": %q, "served": true, "storage": true,
		"schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": %s}}}}]}}`,
		manifest.CRDV1, group, group, Version, mustJSON(spec).Raw)
	return must(manifest.Parse("widgets.json", []byte(text)))[0]
}

// Spec returns the schema of an object, up to three levels deep, that the newest server installs.
func (g *Generator) Spec() Schema {
	for {
		if spec := g.object(2); Installs(spec) {
			return spec
		}
	}
}

// Scale may give a CRD a scale subresource, if its spec has an integer that can count replicas.
func (g *Generator) Scale(object *manifest.Object) {
	d := crd.Of(object)
	for _, field := range d.Schema(Version).Get("properties", "spec", "properties").Entries() {
		if field.Get("type").Text() == "integer" && !field.Get("nullable").IsTrue() && (field.Get("default") != nil || g.oneIn(3)) {
			d.Version(Version).Ensure("subresources", "scale").
				Set("specReplicasPath", manifest.NewString(".spec."+field.Key)).Set("statusReplicasPath", manifest.NewString(".status.replicas"))
		}
	}
}

func (g *Generator) field(depth int) Schema {
	var s Schema
	switch roll := g.random.IntN(10); {
	case depth > 0 && roll < 2:
		s = g.object(depth - 1)
	case depth > 0 && roll < 4:
		s = g.list(depth - 1)
	case depth > 0 && roll < 5:
		s = Schema{Type: "object", MaxProperties: new(g.between(2, 4))}
		s.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(g.field(depth - 1))}
	case g.oneIn(20):
		s = Schema{XPreserveUnknownFields: new(true)}
	default:
		s = g.scalar()
	}
	s.Nullable = g.oneIn(8)
	if g.oneIn(5) {
		g.setDefault(&s)
	}
	return s
}

func (g *Generator) scalar() Schema {
	s := Schema{Type: pick(g, []string{"string", "string", "string", "integer", "integer", "number", "boolean", ""})}
	s.XIntOrString = s.Type == ""
	for range g.random.IntN(3) {
		g.constrain(&s)
	}
	return s
}

func (g *Generator) object(depth int) Schema {
	s := Schema{Type: "object", Properties: map[string]Schema{}}
	for range g.between(2, 4) {
		s.Properties[pick(g, fieldNames)] = g.field(depth)
	}
	for range g.random.IntN(3) {
		g.constrain(&s)
	}
	if g.oneIn(8) {
		s.XPreserveUnknownFields = new(true)
	}
	if g.oneIn(10) {
		s.XMapType = new("atomic")
	}
	return s
}

func (g *Generator) list(depth int) Schema {
	s := Schema{Type: "array", MaxItems: new(g.between(2, 4))}
	item := g.field(depth)
	switch g.random.IntN(4) {
	case 0:
		s.XListType, item = new("set"), g.scalar()
	case 1:
		s.XListType, s.XListMapKeys, item = new("map"), []string{"key"}, g.object(depth)
		item.Properties["key"] = Schema{Type: "string"}
		item.Required = append(item.Required, "key")
	}
	s.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}
	if g.oneIn(3) {
		g.constrain(&s)
	}
	return s
}

func (g *Generator) setDefault(s *Schema) {
	if value := g.accepted(*s); value != nil {
		s.Default = new(mustJSON(value))
	}
}

// accepted returns a value that the schema accepts, or nil when a few draws find none.
func (g *Generator) accepted(s Schema) any {
	schema := must(apiserver.New(crd.Of(CRD("example.com", s)), Version)).Schema.Fields["spec"]
	for range 10 {
		if value := g.value(schema); value != nil && schema.Accepts(value) {
			return schema.Stored(value)
		}
	}
	return nil
}

func names(s *Schema) []string { return slices.Sorted(maps.Keys(s.Properties)) }

func mustJSON(value any) apiextensionsv1.JSON {
	return apiextensionsv1.JSON{Raw: must(json.Marshal(value))}
}

// must is for steps that fail only through a fault in this package.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Installs reports whether the newest server takes the CRD whose spec has the schema.
func Installs(spec Schema) bool {
	return len(apiserver.ValidateDefinition(crd.Of(CRD("example.com", spec)), nil)) == 0
}
