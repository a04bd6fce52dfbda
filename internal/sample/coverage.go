package sample

import (
	"math"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cel/syntax"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/sample/variant"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// CanBreak is false where it is proved that a server refuses no object for a constraint, as for required beside a default.
func CanBreak(root *schema.Schema, path manifest.Path, c *schema.Constraint) bool {
	field := c.Schema
	if c.Rule != nil {
		return variant.NewProver(root).Can(c.Rule, path, syntax.False|syntax.Fails, 0)
	}
	switch c.Keyword {
	case "required":
		return !field.Presence(c.Node.Value).Defaulted
	case "minProperties":
		defaulted := slices.DeleteFunc(slices.Clone(field.Names), func(name string) bool { return !field.Presence(name).Defaulted })
		return int64(len(defaulted)) < *field.MinProperties
	case "maxProperties":
		return field.Rest() != nil || int64(len(field.Names)) > *field.MaxProperties
	case "maximum":
		return field.Kinds() != schema.Integer || *field.Maximum < math.MaxInt64
	case "minimum":
		return field.Kinds() != schema.Integer || *field.Minimum > math.MinInt64
	case "enum":
		return field.Kinds() != schema.Boolean || !field.IsMetBy(true) || !field.IsMetBy(false)
	case "pattern":
		_, outcome := regular.Find(regular.Query{Miss: []string{field.Pattern}, MaxLength: math.MaxInt64})
		return outcome != regular.None
	}
	return true
}
