package cel

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structuralcel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

func entryKeys() []string {
	return []string{ruleKey, messageKey, messageExpressionKey, reasonKey, fieldPathKey, optionalOldSelfKey}
}

// keyFeature returns "" for a key that no release has.
func keyFeature(key string) compat.Feature {
	switch key {
	case ruleKey, messageKey:
		return compat.CEL
	case messageExpressionKey:
		return compat.CELMessageExpression
	case reasonKey:
		return compat.CELReason
	case fieldPathKey:
		return compat.CELFieldPath
	case optionalOldSelfKey:
		return compat.CELOptionalOldSelf
	}
	return ""
}

// keyObjections judges the entry's keys, apart from what its expressions say.
func (e entry) keyObjections() []objection {
	var objections []objection
	if strings.TrimSpace(e.node.Get(ruleKey).Text()) == "" {
		objections = append(objections, invalid(ruleKey, everyRelease(), "the entry has no rule"))
	}
	if e.misplaced != "" {
		objections = append(objections, invalid(ruleKey, everyRelease(), e.misplaced))
	}
	if hasLineBreak(strings.TrimSpace(e.node.Get(ruleKey).Text())) && e.node.Get(messageKey).Text() == "" {
		objections = append(objections, invalid(ruleKey, everyRelease(), "a rule with line breaks must have a message"))
	}
	for _, value := range e.node.Entries() {
		feature := keyFeature(value.Key)
		if feature == "" {
			objections = append(objections, unknownKey(value.Key))
			continue
		}
		if unknown := where(feature, compat.Dropped); unknown != 0 {
			outcome := compat.Dropped
			if isBlank(value) { // a server would not have stored it anyway
				outcome = compat.KubectlRefuses
			}
			objections = append(objections, objection{
				key: value.Key, rule: ruleFor(feature), outcome: outcome, on: unknown,
				message: fmt.Sprintf("%s needs Kubernetes %s", value.Key, feature.Since()),
				hint:    "Raise the target, or let `crdpatch build` do without it.",
			})
		}
		if complaint := e.complaint(value); complaint != "" {
			objections = append(objections, invalid(value.Key, having(feature), value.Key+" "+complaint))
		}
	}
	return objections
}

func unknownKey(key string) objection {
	unknown := invalid(key, everyRelease(), fmt.Sprintf("a rule has no key %q", key))
	unknown.outcome = compat.Dropped
	if nearest := manifest.Nearest(key, entryKeys()); nearest != "" {
		unknown.hint = fmt.Sprintf("Did you mean %q?", nearest)
	}
	return unknown
}

func isBlank(value *manifest.Node) bool {
	return value.Is(manifest.Null) || value.Is(manifest.String) && value.Value == "" && value.Key != reasonKey
}

func hasLineBreak(text string) bool { return strings.ContainsAny(text, "\r\n") }

// complaint completes a sentence that starts with the key, or is empty for a good value.
func (e entry) complaint(value *manifest.Node) string {
	reasons := []string{
		string(apiextensions.FieldValueInvalid), string(apiextensions.FieldValueForbidden),
		string(apiextensions.FieldValueRequired), string(apiextensions.FieldValueDuplicate),
	}
	trimmed := strings.TrimSpace(value.Value)
	switch key := value.Key; {
	case isBlank(value), key == optionalOldSelfKey && value.Is(manifest.Bool):
	case key == optionalOldSelfKey:
		return "must be true or false"
	case !value.Is(manifest.String):
		return "must be a string"
	case key == reasonKey && !slices.Contains(reasons, value.Value):
		return "must be one of " + strings.Join(reasons, ", ")
	case key != ruleKey && trimmed == "":
		return "must not be blank"
	case key == messageKey && hasLineBreak(trimmed), key == fieldPathKey && hasLineBreak(value.Value):
		return "must not have line breaks"
	case key == fieldPathKey:
		if err := validFieldPath(value.Value, e.field.Schema); err != nil {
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
	_, _, err = structuralcel.ValidFieldPath(path, structural(schema))
	return err
}
