package compile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Scope is one type of `self`, with the expressions that were compiled for it.
type Scope struct {
	compiler *Compiler
	SchemaType
	// objects has each object type by its name.
	objects     func() map[string]SchemaType
	envs        memo[envKey, *cel.Env]
	expressions memo[Source, *Expression]
}

type envKey struct{ optionalOldSelf, loose bool }

// scopeOf returns the scope of the field at a path below another, for some expressions. Declaring all the types
// of a large schema costs far more than compiling a rule, so it has only the fields that can matter to them.
func (c *Compiler) scopeOf(field *manifest.Field, texts []string, path ...string) *Scope {
	node := schema.SliceForRules(field.Schema, texts...)
	isRoot := field.Via == manifest.ViaRoot
	key := append(fmt.Append(nil, isRoot, path), node.JSON()...)
	return c.scopes.get(string(key), func() *Scope {
		s := &Scope{compiler: c, SchemaType: newSchemaType(node, isResource(field))}
		s.IsRoot = isRoot
		if s.Decl != nil {
			s.SchemaType, _ = s.At(path...)
		}
		s.objects = sync.OnceValue(s.findObjects)
		return s
	})
}

func (s *Scope) env(key envKey) *cel.Env {
	return s.envs.get(key, func() *cel.Env {
		base := s.compiler.strict()
		if key.loose {
			base = s.compiler.loose()
		}
		provider := apiservercel.NewDeclTypeProvider(s.Decl)
		provider.SetRecognizeKeywordAsFieldName(true)
		options, err := provider.EnvOptions(base.CELTypeProvider())
		if err != nil {
			return must(nil, err)
		}
		self, oldSelf := s.Decl.CelType(), s.Decl.CelType()
		if key.optionalOldSelf {
			oldSelf = cel.OptionalType(self)
		}
		return must(base.Extend(append(options, cel.Variable(syntax.Self, self), cel.Variable(syntax.OldSelf, oldSelf))...))
	})
}

// scopeFor knows that, under a rule, a resource's own fields have the types that the server gives them.
func (c *Compiler) scopeFor(field *manifest.Field) *Scope {
	// Whether a resource declares all four of these decides whose types they have.
	texts := []string{"apiVersion kind metadata name generateName"}
	for _, rule := range field.Schema.Get(crd.XValidations).Items() {
		texts = append(texts, rule.Get(RuleKey).Text(), rule.Get(MessageExpressionKey).Text())
	}
	texts = append(texts, namesToCompare(field.Schema, texts)...)
	var path []string
	for at := field; at.Via == manifest.ViaProperty && len(path) < 2; at = at.Parent {
		path = slices.Insert(path, 0, at.Name)
		if !isResource(at.Parent) || !underRules(at.Parent) {
			continue
		}
		switch strings.Join(path, ".") {
		case "kind", "apiVersion", "metadata", "metadata.name", "metadata.generateName":
			if supplied := c.scopeOf(at.Parent, texts, path...); supplied.Decl != nil {
				return supplied
			}
		}
	}
	return c.scopeOf(field, texts)
}

func (s *Scope) findObjects() map[string]SchemaType {
	objects := map[string]SchemaType{}
	s.Holds(func(inner SchemaType) bool {
		if inner.Decl.IsObject() {
			objects[inner.Decl.TypeName()] = inner
		}
		return false
	})
	return objects
}

// startsAtOptional matches the rules that may select from an optional which is not the result of a selection.
var startsAtOptional = regexp.MustCompile(`oldSelf\s*(\.|\[)\s*\?|optional|first|last|\.\s*or\s*\(|opt(Flat)?Map`)

// namesToCompare returns the fields that matter to some rules though they do not name them: all those of an object
// which may have to be compared field by field, or which may be read as JSON.
func namesToCompare(root *manifest.Node, texts []string) (names []string) {
	mayReadJSON := slices.ContainsFunc(texts, startsAtOptional.MatchString) ||
		slices.ContainsFunc(root.Get(crd.XValidations).Items(), func(rule *manifest.Node) bool { return rule.Get(OptionalOldSelfKey).IsTrue() })
	var search func(node *manifest.Node) bool
	search = func(node *manifest.Node) bool {
		if !node.Is(manifest.Map) {
			return false
		}
		items, properties := node.Get("items"), node.Get("properties").Entries()
		isOddSet := node.Get(crd.XListType).Text() == "set" && (items.Get("format") != nil || items.Get("type").Text() == "number")
		matters := search(items) || search(node.Get("additionalProperties"))
		for _, property := range properties {
			matters = search(property) || matters
		}
		if matters || mayReadJSON {
			for _, property := range properties {
				names = append(names, property.Key)
			}
		}
		return matters || isOddSet || node.Get("nullable").IsTrue() || node.Get("format").Text() == "byte"
	}
	search(root)
	return names
}
