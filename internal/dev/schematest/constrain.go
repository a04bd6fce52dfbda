package schematest

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// constrain sets one random constraint that suits the schema's type. It may replace a stricter one.
func (g *Generator) constrain(s *Schema) {
	switch roll := g.random.IntN(10); {
	case roll < 2, roll < 3 && s.Type == "string":
		if rule := g.rule(s); rule != "" {
			s.XValidations = append(s.XValidations, apiextensionsv1.ValidationRule{Rule: rule})
		}
	case roll < 4:
		g.junctor(s)
	default:
		g.keyword(s, s)
	}
}

// keyword sets a plain constraint on s, for a value that declared describes.
func (g *Generator) keyword(s, declared *Schema) {
	switch {
	case declared.Type == "string", declared.XIntOrString && g.oneIn(2):
		g.stringKeyword(s, declared)
	case declared.Type == "integer", declared.Type == "number", declared.XIntOrString:
		g.numberKeyword(s, declared)
	case declared.Type == "array" && g.oneIn(2):
		s.MinItems = new(g.between(0, 2))
	case declared.Type == "array":
		s.MaxItems = new(g.between(1, 4))
	case declared.Type != "object":
	case g.oneIn(8):
		s.MinProperties = new(g.between(0, 2))
	case g.oneIn(6) || len(declared.Properties) == 0:
		s.MaxProperties = new(g.between(1, 4))
	default:
		if name := pick(g, names(declared)); !slices.Contains(s.Required, name) {
			s.Required = append(s.Required, name)
		}
	}
}

func (g *Generator) stringKeyword(s, declared *Schema) {
	switch roll := g.random.IntN(9); {
	case roll < 1 && s != declared && !declared.XIntOrString:
		s.Format = pick(g, formats)
	case roll < 2:
		s.Enum = enum(g, words[:6])
	case roll < 3:
		s.MinLength = new(g.between(0, 3))
	case roll < 5:
		s.MaxLength = new(g.between(1, 6))
	case roll < 8 && (s == declared || roll < 6) || declared.XIntOrString:
		s.Pattern = pick(g, patterns)
	default:
		s.Format = pick(g, formats)
	}
}

func (g *Generator) numberKeyword(s, declared *Schema) {
	switch roll := g.random.IntN(9); {
	case roll < 1:
		s.Enum = enum(g, []int{0, 1, 2, 4, 6, 9})
	case roll < 4:
		s.Minimum, s.ExclusiveMinimum = new(float64(g.between(-1, 4))), g.oneIn(4)
	case roll < 7:
		s.Maximum, s.ExclusiveMaximum = new(float64(g.between(4, 10))), g.oneIn(4)
	case roll < 8 || declared.Type != "integer" || s != declared:
		s.MultipleOf = new(float64(g.between(1, 4)))
	default:
		s.Format = pick(g, []string{"int32", "int64"})
	}
}

func enum[T any](g *Generator, pool []T) []apiextensionsv1.JSON {
	var values []apiextensionsv1.JSON
	for _, at := range g.random.Perm(len(pool))[:g.between(1, 4)] {
		values = append(values, mustJSON(pool[at]))
	}
	return values
}

func (g *Generator) junctor(s *Schema) {
	if s.Type == "boolean" || s.Type == "" && !s.XIntOrString {
		return
	}
	grow := func(branches []Schema) []Schema {
		if len(branches) == 0 {
			branches = append(branches, g.branch(s))
		}
		return append(branches, g.branch(s))
	}
	switch g.random.IntN(4) {
	case 0:
		s.AllOf = append(s.AllOf, g.branch(s))
	case 1:
		s.AnyOf = grow(s.AnyOf)
	case 2:
		s.OneOf = grow(s.OneOf)
	default:
		s.Not = new(g.branch(s))
	}
}

func (g *Generator) branch(declared *Schema) Schema {
	var branch Schema
	if len(declared.Properties) > 0 && g.oneIn(3) {
		name := pick(g, names(declared))
		branch.Properties = map[string]Schema{name: g.branch(new(declared.Properties[name]))}
	} else {
		g.keyword(&branch, declared)
	}
	return branch
}

// rule returns a CEL rule for the schema, or "".
func (g *Generator) rule(s *Schema) string {
	if len(s.Properties) == 0 {
		return g.test("self", s)
	}
	first, second := pick(g, names(s)), pick(g, names(s))
	test := g.test("self."+first, new(s.Properties[first]))
	switch roll := g.random.IntN(8); {
	case roll == 6:
		return fmt.Sprintf(pick(g, []string{"(has(self.%s)?1:0)+(has(self.%s)?1:0) %s 1", "[has(self.%s),has(self.%s)].filter(x,x==true).size() %s 1"}),
			first, second, pick(g, []string{"==", "<="}))
	case roll == 7 && test != "":
		return fmt.Sprintf("has(self.%s) && %s ? has(self.%s) : !has(self.%[3]s)", first, test, second)
	case roll == 5 && s.Properties[first].Type == "integer":
		return fmt.Sprintf("self.?%s.orValue(%d) < %d", first, g.between(0, 8), g.between(2, 8))
	case roll == 0:
		return fmt.Sprintf("has(self.%s) || has(self.%s)", first, second)
	case roll == 1 && first != second:
		return fmt.Sprintf("!(has(self.%s) && has(self.%s))", first, second)
	case test == "":
		return ""
	case roll == 2:
		return fmt.Sprintf("has(self.%s) && %s ? has(self.%s) : true", first, test, second)
	case roll == 3:
		return test
	}
	return fmt.Sprintf("!has(self.%s) || %s", first, test)
}

func (g *Generator) test(value string, s *Schema) string {
	switch {
	case s.Type == "integer":
		return fmt.Sprintf("%s %s %d", value, pick(g, []string{"<", "<=", ">", ">=", "!="}), g.between(0, 8))
	case s.Type == "string" && s.Format == "" && g.oneIn(2):
		return fmt.Sprintf(pick(g, []string{
			"isIP(%s)", "isIP(%s) || isCIDR(%[1]s)", "isIP(%s) && ip(%[1]s).family() == 6", "isURL(%s) || %[1]s.matches('^[a-z]*$')",
			"!isIP(%s)", "isCIDR(%s) || size(%[1]s) < 3", "!isIP(%s) || ip(%[1]s).family() == 4", "!format.dns1123Label().validate(%s).hasValue()",
			"isQuantity(%s) || %[1]s.contains('a')", "!isSemver(%s, true)", "!isQuantity(%s) || quantity(%[1]s).isLessThan(quantity('5'))",
		}), value)
	case s.Type == "string" && s.Format == "":
		return fmt.Sprintf(pick(g, []string{"%s != '%s'", "%s.startsWith('%s')", "%s in ['a', 'b', '%s']", "size(%s) > size('%s')"}), value, pick(g, words[:4]))
	case s.Type == "boolean":
		return pick(g, []string{"", "!"}) + value
	case s.Type == "array" && g.oneIn(2):
		if test := g.test("x", s.Items.Schema); test != "" {
			return fmt.Sprintf("%s.%s(x, %s)", value, pick(g, []string{"all", "exists"}), test)
		}
	case s.Type == "array", s.AdditionalProperties != nil:
		return fmt.Sprintf("%s.size() %s %d", value, pick(g, []string{"<=", "!="}), g.between(1, 4))
	}
	return ""
}
