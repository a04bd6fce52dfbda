package typo

import "testing"

func TestNearestFindsOnlyLikelySlips(t *testing.T) {
	known := []string{"type", "maxLength", "minLength", "jsonPath"}
	for name, want := range map[string]string{"tpye": "type", "maxlenght": "maxLength", "JSONPath": "jsonPath", "colour": "", "": ""} {
		if got := Nearest(name, known); got != want {
			t.Errorf("Nearest(%q) is %q, want %q", name, got, want)
		}
	}
}
