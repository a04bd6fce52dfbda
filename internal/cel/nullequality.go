package cel

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdpatch/crdpatch/compat"
)

func hasNullableField(s *schema.Structural) bool {
	for _, property := range s.Properties {
		if property.Nullable {
			return true
		}
	}
	return false
}

func (t *term) comparesNullableFields() bool {
	_, looksInside := t.compares(t.text.scope.nullableObjects())
	return looksInside
}

// nullEqualityObjections only warns. To drop the rule would free every object of an immutability
// rule, for the sake of the few that spell out a null.
func (r reading) nullEqualityObjections() []objection {
	if !r.comparesNulls {
		return nil
	}
	on := where(compat.CELNullEquality, compat.Misjudged) & r.compiles()
	return []objection{{
		key: r.key, rule: evaluationRule, outcome: compat.Works, on: on, outlivesLowering: true,
		message: fmt.Sprintf("on Kubernetes %s, an object in which a nullable field is null does not equal itself", on),
		hint:    "Have clients leave the field out, or compare the fields one by one.",
	}}
}
