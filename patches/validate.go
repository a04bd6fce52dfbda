package patches

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var invalidRule = Rule{
	Name: "invalid",
	Doc: "The API server's own validation refuses the CRD, and the message is the server's. " +
		"Fix it where the CRD comes from, or with a patch: crdpatch does not guess at what was meant.",
}

// refusal is one error of the linked server's validation.
type refusal struct {
	*field.Error
	// structural is set where only a demand for a structural schema makes it an error.
	structural bool
}

// validationProblems runs the linked server's validation on the CRD as each release sees it:
// without what that release drops.
func (s survey) validationProblems() []problem {
	c := s.crd
	var problems []problem
	index := map[string]int{}
	var refusals []refusal
	var hidden map[*manifest.Node]bool
	for _, v := range slices.Backward(s.releases) {
		if next := hiddenOn(c, s.uses, v); hidden == nil || !maps.Equal(hidden, next) {
			hidden, refusals = next, validate(c, next)
		}
		if len(refusals) == 0 {
			// An older release only sees less of the CRD.
			break
		}
		for _, r := range refusals {
			if !r.holdsOn(c, v, s.structural[v]) {
				continue
			}
			key := r.Field + r.Detail
			if _, seen := index[key]; !seen {
				index[key] = len(problems)
				problems = append(problems, problem{place: r.finding(c), outcome: compat.Rejected})
			}
			if p := &problems[index[key]]; !slices.Contains(p.releases, v) {
				p.releases = slices.Insert(p.releases, 0, v)
			}
		}
	}
	return problems
}

// hiddenOn returns the nodes that the linked validation must not see, to judge as the release does.
func hiddenOn(c crd, uses []use, v compat.Version) map[*manifest.Node]bool {
	hidden := map[*manifest.Node]bool{}
	for _, u := range uses {
		outcome := u.feature.On(v, c.api())
		switch u.feature {
		case compat.CEL, compat.MetadataExample, compat.IncompleteDefault:
			// Judged elsewhere, on every release.
		case compat.DefaultBeyondFormat, compat.BoundBeyondFormat, compat.FractionalBound, compat.BoundBeyondInt64:
			// The table has these, and the linked server would fail the field's default on them.
		case compat.FractionalMultiple, compat.HugeNumberBound:
			if defaultsHoldIntegers(v, c.api()) {
				continue
			}
		case compat.NameFormat:
			if compat.NameFormatInDefault.On(v, c.api()) == compat.Works {
				continue
			}
		case compat.Defaulting:
			if outcome == compat.Works {
				continue
			}
		default:
			if outcome != compat.Dropped {
				continue
			}
		}
		hidden[u.node] = true
		if u.feature == compat.ListType {
			hidden[u.holder.Get(xListMapKeys)] = true
		}
	}
	return hidden
}

func validate(c crd, hidden map[*manifest.Node]bool) []refusal {
	// Most CRDs are valid. Only for the others is each place of each error needed.
	if c.api() == compat.V1 {
		definition, err := decode(c, hidden, true)
		if err == nil && len(validation.ValidateCustomResourceDefinition(context.Background(), definition)) == 0 {
			return nil
		}
	}
	definition, err := decode(c, hidden, false)
	if err != nil {
		return []refusal{{Error: field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error())}}
	}
	// The server fills the status in from the spec, so an error there only echoes another.
	errs := slices.DeleteFunc(validation.ValidateCustomResourceDefinition(context.Background(), definition), func(err *field.Error) bool {
		return strings.HasPrefix(err.Field, "status.")
	})
	if len(errs) == 0 {
		return nil
	}
	structural := structuralErrors(definition)
	refusals := make([]refusal, len(errs))
	for at, err := range errs {
		refusals[at] = refusal{Error: err, structural: slices.ContainsFunc(structural, func(other *field.Error) bool {
			return other.Field == err.Field && other.Detail == err.Detail
		})}
	}
	slices.SortStableFunc(refusals, func(a, b refusal) int { return strings.Compare(a.Field, b.Field) })
	return refusals
}

func structuralErrors(definition *apiextensions.CustomResourceDefinition) field.ErrorList {
	var errs field.ErrorList
	check := func(holder *apiextensions.CustomResourceValidation, path *field.Path) {
		if holder == nil || holder.OpenAPIV3Schema == nil {
			return
		}
		path = path.Child("openAPIV3Schema")
		if schema, err := structuralschema.NewStructural(holder.OpenAPIV3Schema); err != nil {
			errs = append(errs, field.Invalid(path, "", err.Error()))
		} else {
			errs = append(errs, structuralschema.ValidateStructural(path, schema)...)
		}
	}
	check(definition.Spec.Validation, field.NewPath("spec", "validation"))
	for at, version := range definition.Spec.Versions {
		check(version.Schema, field.NewPath("spec", "versions").Index(at).Child("schema"))
	}
	return errs
}

func isStructural(c crd) bool {
	definition, err := decode(c, hiddenOn(c, find(c, &celRule, &metadataExampleRule), compat.Newest), false)
	return err == nil && len(structuralErrors(definition)) == 0
}

// holdsOn reports whether a release refuses what the linked server, which knows only v1's rules, does.
func (r refusal) holdsOn(c crd, v compat.Version, structural bool) bool {
	switch {
	case r.structural:
		return structural
	case strings.Contains(r.Detail, "this property is in "+xListMapKeys) || strings.HasPrefix(r.Detail, "cannot be nullable when "+xListType):
		// The list-key rule has these, with their releases.
		return false
	case c.api() == compat.V1:
		return true
	case r.Type == field.ErrorTypeRequired && strings.HasSuffix(r.Field, ".schema.openAPIV3Schema"):
		version, _, _ := locateField(c, strings.TrimSuffix(r.Field, ".schema.openAPIV3Schema"))
		return structural && c.prunes() && !version.Get("served").IsFalse()
	case strings.HasPrefix(r.Detail, "type cannot be set to null"):
		return compat.Nullable.On(v, c.api()) == compat.Works
	}
	unknownType := r.Type == field.ErrorTypeNotSupported && strings.HasSuffix(r.Field, ".type")
	return !unknownType && !r.isApproval() && r.Field != "spec.preserveUnknownFields"
}

func (r refusal) isApproval() bool { return strings.Contains(r.Field, "[api-approved.kubernetes.io]") }

func (r refusal) finding(c crd) report.Finding {
	u := use{rule: &invalidRule}
	var rest string
	u.node, u.field, rest = locateField(c, r.Field)
	u.version = versionHolding(c, u.field)
	finding := u.locate(c, report.Finding{})
	message := *r.Error
	if _, isText := message.BadValue.(string); !isText || message.BadValue == "" {
		message.BadValue = field.OmitValueType{}
	}
	finding.Message = message.ErrorBody()
	if rest != "" {
		finding.Message = rest + ": " + finding.Message
	}
	kind := c.spec().Get("names", "kind").Text()
	switch {
	case r.isApproval():
		finding.Hint = fmt.Sprintf("Once the API is reviewed, link the review with a patch: {annotations: {api-approved.kubernetes.io: URL}, crd: %s}", kind)
	case u.field != nil:
		finding.Hint = fmt.Sprintf("Fix it where the CRD comes from, or with a patch: {schema: {%q: {...}}, crd: %s}", finding.Path, kind)
	}
	return finding
}
