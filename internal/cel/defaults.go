package cel

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	structuralcel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/manifest"
)

// defaultValue is what a default gives to the field of a site.
type defaultValue struct {
	value *manifest.Node
	// owner has the default: the site's field, or one above it.
	owner *manifest.Field
}

// defaultsOf returns the values that a server tries the field's rules on when it takes the CRD.
func defaultsOf(field *manifest.Field) []defaultValue {
	if field == nil {
		return nil
	}
	var values []defaultValue
	for _, outer := range defaultsOf(field.Parent) {
		inner := outer.value.Children
		if field.Via == manifest.ViaProperty {
			inner = []*manifest.Node{outer.value.Get(field.Name)}
		}
		for _, value := range inner {
			values = append(values, defaultValue{value, outer.owner})
		}
	}
	if own := field.Schema.Get("default"); own != nil && !belowValues(field) {
		values = append(values, defaultValue{own, field})
	}
	return slices.DeleteFunc(values, func(d defaultValue) bool { return d.value == nil || d.value.Is(manifest.Null) })
}

// belowValues is for the defaults at and under additionalProperties, which a server does not try.
func belowValues(field *manifest.Field) bool {
	return field != nil && (field.Via == manifest.ViaValues || belowValues(field.Parent))
}

func (e entry) defaultObjections(r reading) []objection {
	for _, d := range defaultsOf(e.field) {
		self := e.scope.value(d.value)
		// A server tries a default as an update to itself, and as a new value.
		oldSelves := []ref.Val{self}
		if r.optionalOldSelf {
			oldSelves = []ref.Val{types.OptionalOf(self), types.OptionalNone}
		}
		for _, oldSelf := range oldSelves {
			if result := r.evaluate(self, oldSelf); result != types.True {
				message := fmt.Sprintf("the default of %s breaks the rule", d.owner.Path())
				if types.IsError(result) {
					message += fmt.Sprintf(": %v", result)
				}
				broken := invalid(ruleKey, r.on, message)
				broken.hint = "A default is checked as it is written, before the defaults inside it are filled in."
				return []objection{broken}
			}
		}
		if on := r.misjudges(self, oldSelves[0]); on != 0 {
			return []objection{{
				key: ruleKey, rule: evaluationRule, outcome: compat.Rejected, on: on, hint: lowerHint,
				message: fmt.Sprintf("the rule wrongly refuses the default of %s on Kubernetes %s", d.owner.Path(), on),
			}}
		}
	}
	return nil
}

func (s *scope) value(node *manifest.Node) ref.Val {
	return structuralcel.UnstructuredToVal(apiserver.ValueOf(node), s.schema)
}

func variables(self, oldSelf ref.Val) map[string]any {
	return map[string]any{selfName: self, oldSelfName: oldSelf}
}

func (x *expression) evaluate(self, oldSelf ref.Val) ref.Val {
	program, err := x.program()
	if err != nil {
		return types.WrapErr(err)
	}
	result, _, err := program.Eval(variables(self, oldSelf))
	if err != nil {
		return types.WrapErr(err)
	}
	return result
}

// misjudges returns the releases on which evaluating the rule for these values reaches a call or field that fails there.
func (r reading) misjudges(self, oldSelf ref.Val) releases {
	suspects := slices.DeleteFunc(slices.Clone(r.uses), func(u use) bool {
		// The others go wrong for some values only.
		return u.feature != compat.CELJoinField && u.feature != compat.CELEmptyObject
	})
	if len(suspects) == 0 {
		return 0
	}
	program, err := r.env.Program(r.checked, cel.EvalOptions(cel.OptTrackState))
	if err != nil {
		return 0
	}
	_, details, err := program.Eval(variables(self, oldSelf))
	if err != nil {
		return 0
	}
	var on releases
	for _, u := range suspects {
		if value, reached := details.State().Value(u.id); reached && value != types.False && !types.IsError(value) {
			on |= where(u.feature, compat.Misjudged)
		}
	}
	return on & r.compiles()
}
