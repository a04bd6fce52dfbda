package gotypes

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
)

// These patterns take what Go's parsers do, but for a duration's overflow, a day that no calendar has, and an exponent of over 18 digits.
const (
	durationSyntax  = `^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$`
	timeSyntax      = `^[0-9-]{10}T[0-9:]{8}([.,][0-9]+)?(Z|[-+]([01][0-9]|2[0-4]):([0-5][0-9]|60))$`
	microTimeSyntax = `^[0-9-]{10}T[0-9:]{8}[.,][0-9]{6}(Z|[-+]([01][0-9]|2[0-4]):([0-5][0-9]|60))$`
	quantitySyntax  = `^[-+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?0*[0-9]{1,18})?$`
	integerSyntax   = `^-?[0-9]+$`
	unsignedSyntax  = `^[0-9]+$`
)

// syntax returns the pattern of the strings that the type reads, or "".
func (t *Type) syntax() string {
	if t.tag.isQuoted && t.Form == Integer {
		if least, _ := t.Range(); least == 0 {
			return unsignedSyntax
		}
		return integerSyntax
	}
	return map[Form]string{Duration: durationSyntax, Time: timeSyntax, MicroTime: microTimeSyntax, Quantity: quantitySyntax}[t.Form]
}

// Kinds returns the JSON types of which the Go type reads some value.
func (t *Type) Kinds() schema.Kinds {
	switch {
	case t.tag.isQuoted:
		return schema.String
	case t.Form == Custom, t.Form == Raw:
		return schema.AnyKind
	}
	kinds, isOther := map[Form]schema.Kinds{
		Boolean: schema.Boolean, Integer: schema.Integer, Float: schema.Number, Struct: schema.Object, Map: schema.Object, List: schema.List,
		Quantity: schema.Number | schema.String, IntOrString: schema.Integer | schema.String,
	}[t.Form]
	if !isOther {
		return schema.String
	}
	return kinds
}

// Undecodable returns values that the field's own schema accepts and that its Go type cannot read, the likeliest first.
// It is not for values of declared fields below it. What lies around the field may still rule one out.
func (f *Field) Undecodable() []any {
	if f.Type == nil || f.Type.Form == Custom {
		return nil
	}
	values := slices.Concat(f.outOfRange(), f.unparsable(), f.ofOtherKinds())
	for _, option := range f.Schema.Enum {
		values = append(values, option)
	}
	values = slices.DeleteFunc(values, func(value any) bool {
		return schema.KindOf(value)&f.Schema.Kinds() == 0 || !f.Schema.Matches(value) || f.Type.Decodes(value) || !f.Schema.Accepts(value)
	})
	if f.Schema.Nullable && !f.Type.Decodes(nil) && f.Schema.Matches(nil) {
		values = append(values, nil)
	}
	if text, ok := f.strayString(); ok && len(values) == 0 && !f.Type.Decodes(text) && f.Schema.Accepts(text) {
		values = append(values, text)
	}
	return values
}

// StrayList returns a list that a server stores for the field, though that is a string, and that Go cannot decode.
// Upstream's validator lets a list by wherever a string has a format.
func (f *Field) StrayList() (list []any, ok bool) {
	list = []any{"example"}
	return list, f.Type != nil && f.Schema.Type == "string" && f.Schema.Format != "" && !f.Type.Decodes(list) && f.Schema.Accepts(list)
}

// outOfRange returns numbers just past the type's range, and at the schema's own bounds.
func (f *Field) outOfRange() (values []any) {
	if f.Type.Form == Float && f.Type.value().Kind() == reflect.Float32 {
		return []any{1e39, -1e39}
	} else if f.Type.Form != Integer && f.Type.Form != IntOrString {
		return nil
	}
	step := int64(1)
	if multiple := f.Schema.MultipleOf; multiple != nil && *multiple >= 1 && *multiple < math.MaxInt32 {
		step = int64(*multiple)
	}
	least, most := f.Type.Range()
	if least == 0 {
		values = append(values, -step)
	}
	if most <= math.MaxUint32 {
		values = append(values, (int64(most)/step+1)*step, (least/step-1)*step)
	}
	for _, bound := range []*float64{f.Schema.Minimum, f.Schema.Maximum} {
		if bound != nil && math.Abs(*bound) < 1<<53 {
			near := int64(*bound) / step * step
			values = append(values, near, near+step, near-step)
		}
	}
	if f.Type.tag.isQuoted {
		for _, value := range values {
			values = append(values, strconv.FormatInt(value.(int64), 10))
		}
		values = append(values, "99999999999999999999")
	}
	return values
}

// unparsable returns strings that people write, or that a format lets by, and that Go's parsers refuse.
func (f *Field) unparsable() (values []any) {
	switch f.Type.Form {
	case Duration:
		values = []any{"30d", "1d", "1w", "1 hour", "30", "", "9999999h", "9999999h0m0s", "999999999m", "99999999999s", "99999999999999ms", "99999999999999999999ns"}
	case Time, MicroTime:
		values = []any{"2024-01-31", "2024-01-31T10:00:00Z", "2024-01-31t10:00:00z", "2024-01-31T10:00:00.000000+25:00", "2024-01-31T10:00:00+25:00", "2024-02-31T10:00:00Z"}
	case Quantity:
		values = []any{"1GB", "1e1.5", "1e99999999999999999999"}
	case Bytes:
		values = []any{"not base64"}
	default:
		if f.Type.tag.isQuoted {
			values = []any{"example"}
		}
	}
	return values
}

// strayString returns a string that the schema's pattern lets by, and that is outside the type's syntax.
func (f *Field) strayString() (_ string, ok bool) {
	own := f.Type.syntax()
	if f.Schema.Pattern == "" || f.Schema.Pattern == own || f.Schema.Kinds()&schema.String == 0 || own == "" && f.Type.Kinds()&schema.String != 0 || f.Type.Form == Quantity && f.Schema.Pattern == generatedQuantity {
		return "", false
	}
	query := regular.Query{Match: []string{f.Schema.Pattern}}
	query.MinLength, query.MaxLength = f.Schema.Sizes()
	if own != "" {
		query.Miss = []string{own}
	}
	text, outcome := regular.Find(query)
	return text, outcome == regular.Found
}

// generatedQuantity is the pattern that controller-gen gives a quantity. It lets an exponent have a fraction.
const generatedQuantity = `^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$`

// ofOtherKinds returns values of the JSON types that only the schema takes, here or in a part that it leaves undeclared.
func (f *Field) ofOtherKinds() (values []any) {
	if other := f.Schema.Kinds() &^ f.Type.Kinds(); other != 0 {
		values = slices.DeleteFunc([]any{"example", int64(7), int64(1), true, 0.5, map[string]any{}, []any{}}, func(value any) bool { return schema.KindOf(value)&other == 0 })
		for _, bound := range []*float64{f.Schema.Minimum, f.Schema.Maximum} {
			if bound != nil && other&schema.Integer != 0 {
				values = append(values, schema.NumberOf(*bound))
			}
		}
	}
	if part, ok := f.BadPart(); ok {
		values = append(values, part)
	}
	return values
}

// BadPart returns a list or an object whose one entry the Go type cannot read, in a place that the schema keeps unchecked.
func (f *Field) BadPart() (_ any, ok bool) {
	switch {
	case f.Type.Form == List && f.Schema.Item == nil:
		item, ok := f.Type.element.badValue()
		return []any{item}, ok
	case !f.Schema.KeepsUnknown || f.Schema.Value != nil:
	case f.Type.Form == Map:
		entry, ok := f.Type.element.badValue()
		return map[string]any{"key": entry}, ok
	case f.Type.Form == Struct:
		for _, name := range slices.Sorted(maps.Keys(f.Type.fields)) {
			if entry, ok := f.Type.fields[name].badValue(); ok && f.Schema.Fields[name] == nil {
				return map[string]any{name: entry}, true
			}
		}
	}
	return nil, false
}

// badValue returns a value of a JSON type that the Go type never reads.
func (t *Type) badValue() (_ any, ok bool) {
	for _, value := range []any{int64(7), "example", true} {
		if schema.KindOf(value)&t.Kinds() == 0 {
			return value, true
		}
	}
	return nil, false
}
