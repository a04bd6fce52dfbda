package gotypes

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Guard is what a field's schema needs in order to refuse the values that its Go type cannot decode, and no others.
type Guard struct {
	// Keywords take the place of the schema's own. A nil node removes one.
	Keywords []Keyword
	// Pattern has to hold beside the one that the schema has.
	Pattern string
	// Rule is a CEL rule, for what no keyword can say.
	Rule, Message string
}

// Keyword is one key of a schema, and its value.
type Keyword struct {
	Name  string
	Value *manifest.Node
}

// IsZero reports whether the guard adds nothing.
func (g Guard) IsZero() bool { return len(g.Keywords) == 0 && g.Pattern == "" && g.Rule == "" }

func (g *Guard) set(name string, value *manifest.Node) {
	g.Keywords = append(g.Keywords, Keyword{name, value})
}

// Guard returns what the field lacks. A schema of another JSON type than the Go type's cannot be mended in this way.
func (f *Field) Guard() (g Guard) {
	if f.Type == nil || len(f.Schema.Enum) > 0 && len(f.Undecodable()) == 0 {
		return g
	}
	if f.Schema.Nullable && !f.Type.Decodes(nil) {
		g.set("nullable", nil)
	}
	isString := f.Schema.Type == "string"
	switch form := f.Type.Form; {
	case form == Integer && f.Type.tag.isQuoted && isString:
		f.guardSyntax(&g)
		least, most := f.Type.Range()
		g.Rule, g.Message = fmt.Sprintf("int(self) >= %d && int(self) <= %d", least, most), "must fit the Go type "+f.Type.value().String()
		if least == 0 {
			g.Rule = fmt.Sprintf("uint(self) <= %du", most)
		}
	case f.Type.tag.isQuoted:
	case form == Integer, form == IntOrString:
		f.guardRange(&g)
	case form == Float && f.Type.value().Kind() == reflect.Float32 && f.Schema.Type == "number" && len(f.Undecodable()) > 0:
		// Servers misjudge a bound this large on a whole number. From this value on, a float32 rounds to infinity.
		limit := strconv.FormatFloat(math.MaxFloat32+0x1p103, 'e', -1, 64)
		g.Rule, g.Message = "self < "+limit+" && self > -"+limit, "must fit the Go type float32"
	case form == Duration && isString:
		f.guardDuration(&g)
	case form == Time && isString, form == MicroTime && isString:
		if f.Schema.Format == "" {
			g.set("format", manifest.NewString("date-time"))
		}
		f.guardSyntax(&g)
	case form == Quantity && f.Schema.Kinds()&schema.String != 0:
		f.guardSyntax(&g)
	}
	if slices.ContainsFunc(f.Schema.Rules, func(rule *schema.Rule) bool { return rule.Rule == g.Rule }) {
		g.Rule = ""
	}
	return g
}

func (f *Field) guardRange(g *Guard) {
	if f.Schema.Kinds()&schema.Number == 0 {
		return
	}
	least, most := f.Type.Range()
	bound := func(name string, limit int64, isExclusive bool) {
		g.set(name, manifest.NewInt(limit))
		if isExclusive {
			g.set(crd.ExclusiveOf(name), nil)
		}
	}
	if least > math.MinInt64 && (f.Schema.Minimum == nil || *f.Schema.Minimum < float64(least)) {
		bound("minimum", least, f.Schema.ExclusiveMinimum)
	}
	// No server stores an integer of more than 64 bits.
	if most < math.MaxInt64 && (f.Schema.Maximum == nil || *f.Schema.Maximum > float64(most)) {
		bound("maximum", int64(most), f.Schema.ExclusiveMaximum)
		// Under a bound that is outside its format, a server that checks the format refuses every value.
		if most > math.MaxInt32 && f.Schema.Format == "int32" {
			g.set("format", manifest.NewString("int64"))
		}
	}
}

func (f *Field) guardSyntax(g *Guard) {
	own := f.Type.syntax()
	switch {
	case f.Schema.Pattern == "", f.Schema.Pattern == generatedQuantity:
		g.set("pattern", manifest.NewString(own))
	case f.Schema.Pattern != own && !slices.ContainsFunc(f.Schema.All, func(branch *schema.Schema) bool { return branch.Pattern == own }):
		if _, isLoose := f.strayString(); isLoose {
			g.Pattern = own
		}
	}
}

// guardDuration uses CEL's duration(), which is Go's own parser: no pattern can tell whether the parts add up to an overflow.
func (f *Field) guardDuration(g *Guard) {
	f.guardSyntax(g)
	if f.Schema.Format == "duration" {
		// With the format, a rule gets the value of a laxer parser. Other rules rely on getting a duration.
		if len(f.Schema.Rules) > 0 || f.IsWatched() {
			return
		}
		g.set("format", nil)
	}
	g.Rule, g.Message = "duration(self) == duration(self)", "must be a Go duration, of at most 292 years"
}
