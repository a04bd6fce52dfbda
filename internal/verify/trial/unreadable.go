package trial

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// A schema often allows more than the Go type behind it reads: a metav1.Duration is any string to the server.
// A faultless webhook then fails on a generated object, and that failure would hide all that it does to the other fields.

// readability knows which values of a CRD's fields its webhook can decode.
type readability struct {
	crd *cases.CRD
	// standIns has, for each version and field that the webhook could not decode, a value that it can, or nil to go without.
	standIns map[[2]string]any
}

// mend returns a generated object with only values that the webhook can decode, if there is such an object.
func (r readability) mend(o cases.Object) (_ cases.Object, ok bool) {
	if !o.IsGenerated {
		return o, true
	}
	kind := r.crd.GoType(o.Version)
	// From the last value on, so that an item which goes moves none that is still to come.
	for _, place := range slices.Backward(scalarsOf(o)) {
		field, _ := o.FieldOf(place)
		standIn, isUnreadable := r.standIns[[2]string{o.Version, field.String()}]
		if own := kind.At(field); own != nil && len(own.Samples()) > 0 && !own.Decodes(schema.ValueOf(place.End())) {
			standIn, isUnreadable = own.Samples()[0], true
		}
		if now, _ := crd.At(o.Body, place.Path()); !isUnreadable || len(now) < len(place) {
			continue
		}
		o, ok = replaced(o, place, standIn)
		if !ok {
			o, ok = replaced(o, place, nil)
		}
		if !ok {
			return o, false
		}
	}
	return o, true
}

// replaced returns the object with another value at a place, or for nil with none, if that is valid.
func replaced(o cases.Object, place crd.Place, value any) (cases.Object, bool) {
	if value == nil {
		return o.Without(place.Path())
	}
	return o.With(place.Path(), value)
}

func scalarsOf(o cases.Object) []crd.Place {
	return slices.DeleteFunc(o.Places(), func(place crd.Place) bool {
		return place.End().Is(manifest.Map) || place.End().Is(manifest.List) || slices.Contains([]string{"apiVersion", "kind", "metadata"}, place[1].Key)
	})
}

var (
	// goDecodingError matches the errors of Go's JSON decoders, and of Kubernetes' types that have one of their own.
	goDecodingError = regexp.MustCompile(`cannot unmarshal|time: (invalid duration|missing unit|unknown unit)|parsing time|quantities must match|unable to parse (quantity|numeric)|illegal base64`)
	// parsingError matches what a project's own UnmarshalJSON is likely to say.
	parsingError = regexp.MustCompile(`(?i)unmarshal|decod|pars(e|ing)|invalid|malformed`)
)

// learn finds the fields that make the webhook refuse a small object because it cannot decode them, and returns a warning
// for each. It returns none for any other failure, which is the webhook's fault. refusalOf sends an object on the same way.
func (r readability) learn(o cases.Object, refusal string, refusalOf func(cases.Object) string) (warnings []report.Finding) {
	isOfDecoder, kind := goDecodingError.MatchString(refusal), r.crd.GoType(o.Version)
	suspects := slices.DeleteFunc(scalarsOf(o), func(place crd.Place) bool {
		field, declared := o.FieldOf(place)
		_, isKnown := r.standIns[[2]string{o.Version, field.String()}]
		isFreeText := place.End().Is(manifest.String) && declared.Get("enum") == nil
		return isKnown || kind.At(field) != nil && kind.At(field).Form != gotypes.Custom || !isOfDecoder && !isFreeText
	})
	refusalWith := func(value any, places []crd.Place) string {
		edited := o
		for _, place := range slices.Backward(places) {
			if now, _ := crd.At(edited.Body, place.Path()); len(now) == len(place) {
				edited, _ = replaced(edited, place, value)
			}
		}
		if edited.Body.Equal(o.Body) {
			return refusal
		}
		return refusalOf(edited)
	}
	// A type that reads plain text has decoded the value, and the conversion then tripped over it.
	if strings.Contains(refusal, "panic") || strings.Contains(refusal, panicInConversion) || !isOfDecoder && refusalWith("example", suspects) == "" {
		return nil
	}
	standIns := []any{"1h0m0s", "2024-01-31T10:00:00.000000Z", "2024-01-31T10:00:00Z", "1", "ZGF0YQ==", int64(1)}
	if isOfDecoder || parsingError.MatchString(refusal) {
		standIns = append(standIns, nil)
	}
	for _, standIn := range standIns {
		// A decoder names only its first error, so a cure may uncover the error of another field.
		after := refusalWith(standIn, suspects)
		if after == refusal || after != "" && (!goDecodingError.MatchString(after) || standIn != nil && strings.Contains(after, fmt.Sprint(standIn))) {
			continue
		}
		for at, place := range suspects {
			if refusalWith(standIn, slices.Delete(slices.Clone(suspects), at, at+1)) == after {
				continue
			}
			field, _ := o.FieldOf(place)
			r.standIns[[2]string{o.Version, field.String()}] = standIn
			warnings = append(warnings, undecodable(o, place, standIn, refusal))
		}
		if len(warnings) > 0 {
			break
		}
	}
	return warnings
}

func undecodable(o cases.Object, place crd.Place, standIn any, refusal string) report.Finding {
	field, _ := o.FieldOf(place)
	goingOn := "without this field"
	if standIn != nil {
		goingOn = "only with " + schema.Spell(standIn) + " there"
	}
	f := o.CRD.FailureAtField(o.Version, field, finding.NotGenerated,
		fmt.Sprintf("the webhook cannot decode %s in %s, which the schema allows, so objects were converted %s", cases.Shorten(string(place.End().JSON())), o.Version, goingOn))
	f.Witness, f.Detail = o.Body.JSON(), "The server says: "+cases.Shorten(refusal)
	return cases.Warning(f, "Bound the field to what its Go type reads. With the Go packages as the input, or with --go-types, crdpatch makes only such values.")
}
