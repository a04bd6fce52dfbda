package cel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
)

func defaultObjections(e compile.Entry, r reading) []objection {
	for _, d := range compile.DefaultsOf(e.Field) {
		self := e.Scope.Value(d.Value)
		// A server tries a default as an update to itself, and as a new value.
		oldSelves := []ref.Val{self}
		if r.OptionalOldSelf {
			oldSelves = []ref.Val{types.OptionalOf(self), types.OptionalNone}
		}
		for _, oldSelf := range oldSelves {
			if result := r.Evaluate(self, oldSelf); result != types.True {
				message := fmt.Sprintf("the default of %s breaks the rule", d.Owner.Path())
				if types.IsError(result) {
					message += fmt.Sprintf(": %v", result)
				}
				broken := invalid(compile.RuleKey, r.on, message)
				broken.hint = "A default is checked as it is written, before the defaults inside it are filled in."
				return []objection{broken}
			}
		}
		if on := r.misjudges(d.Value, self, oldSelves[0]); on != 0 {
			why := fmt.Sprintf("the rule wrongly refuses the default of %s on Kubernetes %s", d.Owner.Path(), on)
			return []objection{{cause: cause{rule: finding.CELEvaluation, why: why}, key: compile.RuleKey, outcome: compat.Rejected, on: on, hint: lowerHint}}
		}
	}
	return nil
}

// misjudges returns the releases on which evaluating the rule for these values reaches a call or field that fails there.
func (r reading) misjudges(value *manifest.Node, self, oldSelf ref.Val) compile.Releases {
	suspects := slices.DeleteFunc(slices.Clone(r.Uses), func(u compile.Use) bool {
		switch u.Feature {
		case compat.CELJoinField, compat.CELEmptyObject:
			return false
		case compat.CELNullEquality, compat.CELSetEquality, compat.CELByteFormat:
			return !holdsMisjudged(r.Scope.SchemaType, value, u.Feature)
		default:
			return true
		}
	})
	if len(suspects) == 0 {
		return 0
	}
	program, err := r.Env.Program(r.Checked, cel.EvalOptions(cel.OptTrackState))
	if err != nil {
		return 0
	}
	_, details, err := program.Eval(compile.Variables(self, oldSelf))
	if err != nil {
		return 0
	}
	var on compile.Releases
	for _, u := range suspects {
		if result, reached := details.State().Value(u.ID); reached && result != types.False && !types.IsError(result) {
			on |= compile.ReleasesWhere(u.Feature, compat.Misjudged)
		}
	}
	return on & r.accepting()
}

// holdsMisjudged reports whether a value has a part that the releases without the feature misjudge.
func holdsMisjudged(s compile.SchemaType, value *manifest.Node, feature compat.Feature) bool {
	if s.IsBase64() {
		return feature == compat.CELByteFormat && strings.ContainsAny(value.Value, "+/")
	}
	return slices.ContainsFunc(value.Children, func(child *manifest.Node) bool {
		inner, isDeclared := s.Of(child)
		isFraction := child.Is(manifest.Number) && compile.WholeNumber(child) == nil // that is the same in JSON as in CEL
		isCause := s.IsSet() && !isFraction || s.Decl.IsObject() && child.Is(manifest.Null)
		return isDeclared && (isCause && s.EqualityFeature() == feature || holdsMisjudged(inner, child, feature))
	})
}
