package patches

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/report"
)

var invalidRule = rule{name: "invalid"}

// refusal is one error of the linked server's validation.
type refusal apiserver.DefinitionError

// validationProblems runs the linked server's validation on the CRD as each release sees it:
// without what that release drops.
func (s survey) validationProblems(definitions *apiserver.Definitions) []problem {
	c := s.definition
	var problems []problem
	index := map[string]int{}
	var refusals []apiserver.DefinitionError
	var hidden apiserver.Hidden
	for _, v := range slices.Backward(s.releases) {
		if next := hiddenOn(c, s.uses, v); hidden == nil || !maps.Equal(hidden, next) {
			hidden, refusals = next, definitions.Validate(c.Definition, next)
		}
		if len(refusals) == 0 {
			// An older release only sees less of the CRD.
			break
		}
		for _, err := range refusals {
			r := refusal(err)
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
func hiddenOn(c definition, uses []use, v compat.Version) apiserver.Hidden {
	hidden := apiserver.Hidden{}
	for _, u := range uses {
		outcome := u.feature.On(v, c.API())
		switch u.feature {
		case compat.CEL, compat.MetadataExample, compat.IncompleteDefault:
			// Judged elsewhere, on every release.
		case compat.DefaultBeyondFormat, compat.BoundBeyondFormat, compat.FractionalBound, compat.BoundBeyondInt64:
			// The table has these, and the linked server would fail the field's default on them.
		case compat.FractionalMultiple, compat.HugeNumberBound:
			if defaultsHoldIntegers(v, c.API()) {
				continue
			}
		case compat.NameFormat:
			if compat.NameFormatInDefault.On(v, c.API()) == compat.Works {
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
			hidden[u.holder.Get(crd.XListMapKeys)] = true
		}
	}
	return hidden
}

// holdsOn reports whether a release refuses what the linked server, which knows only v1's rules, does.
func (r refusal) holdsOn(c definition, v compat.Version, structural bool) bool {
	switch {
	case r.Structural:
		return structural
	case strings.Contains(r.Detail, "this property is in "+crd.XListMapKeys) || strings.HasPrefix(r.Detail, "cannot be nullable when "+crd.XListType):
		// The list-key rule has these, with their releases.
		return false
	case c.API() == compat.V1:
		return true
	case r.Type == field.ErrorTypeRequired && strings.HasSuffix(r.Field, ".schema.openAPIV3Schema"):
		version, _ := c.Locate(strings.TrimSuffix(r.Field, ".schema.openAPIV3Schema"))
		return structural && c.Prunes() && !version.End().Get("served").IsFalse()
	case strings.HasPrefix(r.Detail, "type cannot be set to null"):
		return compat.Nullable.On(v, c.API()) == compat.Works
	}
	unknownType := r.Type == field.ErrorTypeNotSupported && strings.HasSuffix(r.Field, ".type")
	return !unknownType && !r.isApproval() && r.Field != "spec.preserveUnknownFields"
}

func (r refusal) isApproval() bool { return strings.Contains(r.Field, "[api-approved.kubernetes.io]") }

var listIndex = regexp.MustCompile(`\[\d+\]`)

func (r refusal) finding(c definition) report.Finding {
	u := use{rule: &invalidRule}
	place, absent := c.Locate(r.Field)
	u.node = place.End()
	u.field, u.version, place = c.FieldAt(place)
	rest := r.Field
	if u.field != nil {
		rest = strings.Trim(place.String()+"."+absent, ".")
	}
	finding := u.locate(c, report.Finding{})
	message := *r.Error
	if _, isText := message.BadValue.(string); !isText || message.BadValue == "" {
		message.BadValue = field.OmitValueType{}
	}
	finding.Message = strings.TrimPrefix(rest+": "+message.ErrorBody(), ": ")
	// The server's error is all that tells two refusals apart. One stays the same when its version moves up the list, or its CRD is renamed.
	finding.Keyword, finding.Subject = "", listIndex.ReplaceAllString(strings.ReplaceAll(rest+" "+message.ErrorBody(), c.Name(), ""), "")
	kind := c.ResourceKind()
	switch {
	case r.isApproval():
		finding.Hint = fmt.Sprintf("Once the API is reviewed, link the review with a patch: {annotations: {api-approved.kubernetes.io: URL}, crd: %s}", kind)
	case u.field != nil:
		finding.Hint = fmt.Sprintf("Fix it where the CRD comes from, or with a patch: {schema: {%q: {...}}, crd: %s}", finding.Path, kind)
	}
	return finding
}
