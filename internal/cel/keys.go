package cel

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structuralcel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/manifest"
)

// keyFeatures has each key that some release knows.
var keyFeatures = map[string]compat.Feature{
	compile.RuleKey: compat.CEL, compile.MessageKey: compat.CEL, compile.MessageExpressionKey: compat.CELMessageExpression,
	compile.ReasonKey: compat.CELReason, compile.FieldPathKey: compat.CELFieldPath, compile.OptionalOldSelfKey: compat.CELOptionalOldSelf,
}

// keyObjections judges the entry's keys, apart from what its expressions say.
func keyObjections(e compile.Entry) []objection {
	var objections []objection
	if strings.TrimSpace(e.Node.Get(compile.RuleKey).Text()) == "" {
		objections = append(objections, invalid(compile.RuleKey, compile.EveryRelease(), "the entry has no rule"))
	}
	if e.Misplaced != "" {
		objections = append(objections, invalid(compile.RuleKey, compile.EveryRelease(), e.Misplaced))
	}
	if hasLineBreak(strings.TrimSpace(e.Node.Get(compile.RuleKey).Text())) && e.Node.Get(compile.MessageKey).Text() == "" {
		objections = append(objections, invalid(compile.RuleKey, compile.EveryRelease(), "a rule with line breaks must have a message"))
	}
	for _, value := range e.Node.Entries() {
		feature := keyFeatures[value.Key]
		if feature == "" {
			objections = append(objections, unknownKey(value.Key))
			continue
		}
		if unknown := compile.ReleasesWhere(feature, compat.Dropped); unknown != 0 {
			outcome := compat.Dropped
			if isBlank(value) { // a server would not have stored it anyway
				outcome = compat.KubectlRefuses
			}
			objections = append(objections, objection{
				cause: needs(value.Key, feature), key: value.Key, outcome: outcome, on: unknown,
				hint: "Raise the target, or let `crdpatch build` do without it.",
			})
		}
		if complaint := complaint(e, value); complaint != "" {
			objections = append(objections, invalid(value.Key, compile.ReleasesWith(feature), value.Key+" "+complaint))
		}
	}
	return objections
}

func unknownKey(key string) objection {
	unknown := invalid(key, compile.EveryRelease(), fmt.Sprintf("a rule has no key %q", key))
	unknown.outcome = compat.Dropped
	if nearest := typo.Nearest(key, slices.Sorted(maps.Keys(keyFeatures))); nearest != "" {
		unknown.hint = fmt.Sprintf("Did you mean %q?", nearest)
	}
	return unknown
}

func isBlank(value *manifest.Node) bool {
	return value.Is(manifest.Null) || value.Is(manifest.String) && value.Value == "" && value.Key != compile.ReasonKey
}

func hasLineBreak(text string) bool { return strings.ContainsAny(text, "\r\n") }

// complaint completes a sentence that starts with the key, or is empty for a good value.
func complaint(e compile.Entry, value *manifest.Node) string {
	reasons := []string{
		string(apiextensions.FieldValueInvalid), string(apiextensions.FieldValueForbidden),
		string(apiextensions.FieldValueRequired), string(apiextensions.FieldValueDuplicate),
	}
	trimmed := strings.TrimSpace(value.Value)
	switch key := value.Key; {
	case isBlank(value), key == compile.OptionalOldSelfKey && value.Is(manifest.Bool):
	case key == compile.OptionalOldSelfKey:
		return "must be true or false"
	case !value.Is(manifest.String):
		return "must be a string"
	case key == compile.ReasonKey && !slices.Contains(reasons, value.Value):
		return "must be one of " + strings.Join(reasons, ", ")
	case key != compile.RuleKey && trimmed == "":
		return "must not be blank"
	case key == compile.MessageKey && hasLineBreak(trimmed), key == compile.FieldPathKey && hasLineBreak(value.Value):
		return "must not have line breaks"
	case key == compile.FieldPathKey:
		if err := validFieldPath(value.Value, e.Field.Schema); err != nil {
			return fmt.Sprintf("%q is not a path from this field: %v", value.Value, err)
		}
	}
	return ""
}

func validFieldPath(path string, schema *manifest.Node) (err error) {
	// The library follows `additionalProperties: true` into a nil schema.
	defer func() {
		if recover() != nil {
			err = errors.New("it leads below a field with no schema")
		}
	}()
	_, _, err = structuralcel.ValidFieldPath(path, compile.Structural(schema))
	return err
}
