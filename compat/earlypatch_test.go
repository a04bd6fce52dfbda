package compat

import (
	"strings"
	"testing"
)

func TestAFailureIsPutDownToAnEarlyPatchOnlyWhereItFits(t *testing.T) {
	const tooCostly = "x-kubernetes-validations[0].rule: Forbidden: estimated rule cost exceeds budget by factor of more than 100x"
	for _, c := range []struct{ release, said, want string }{
		{"1.25.0", tooCostly, "before 1.25.1, a computed number or bool has no known size. Try `--server 1.25.16`."},
		{"v1.26.1", tooCostly, "before 1.26.9, the result of a string function"},
		{"1.23.1", "spec.list[0].a was pruned", "before 1.23.3"},
		{"1.25.1", tooCostly, ""},
		{"1.25.0", "spec.size: Required value", ""},
		{"1.34.0", tooCostly, ""},
		{"embedded", tooCostly, ""},
	} {
		if got := EarlyPatchFault(c.release, c.said); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s, %s: got %q, want %q", c.release, c.said, got, c.want)
		}
	}
}

func TestEachEarlyPatchHasASign(t *testing.T) {
	for _, feature := range Features() {
		for _, patch := range feature.EarlyPatches(All()) {
			if patch.sign == "" {
				t.Errorf("%s on %s would explain every failure", feature, patch.Minor)
			}
		}
	}
}
