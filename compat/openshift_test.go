package compat

import "testing"

func TestOpenShiftReleasesMapBothWays(t *testing.T) {
	for text, want := range map[string]string{
		"openshift-5.0": "1.36 5.0 5.0", "openshift-4.22..openshift-5.1": "1.35..1.37 4.22 5.1", "openshift-4.12": "1.25 4.12 4.12",
		"1.11..1.15": "1.11..1.15 4.1 4.2", "1.15..1.21": "1.15..1.21 4.3 4.8", "1.15": "1.15  ",
	} {
		target, _, err := ParseTarget(text)
		first, last := target.OpenShift(0)
		if got := target.String() + " " + first + " " + last; got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}
