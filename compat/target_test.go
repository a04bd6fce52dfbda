package compat

import (
	"fmt"
	"strings"
	"testing"
)

func TestTargetsAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"1.11": "1.11", "1.20": "1.20", "1.11..1.21": "1.11-1.21", "1.25..": "1.25+", "v1.29.4-eks-1a2b": "1.29",
		"v1.28.3+k3s1": "1.28", "1.27+": "", "1.30.2-gke.1587003..v1.31.0": "1.30-1.31", "openshift-3.11": "1.11",
		"openshift-4.1": "1.13", "openshift-4.2": "1.14", "openshift-4.3": "1.16", "openshift-4.12..": "1.25+",
		"1.11-1.21": "", "": "", "..1.20": "", "2.1": "", "1.2": "", "1.10..1.20": "", "1.25..1.20": "", "openshift-4.0": "", "latest": "",
	} {
		target, warning, err := ParseTarget(text)
		if target.Name() != want || (err != nil) != (want == "") || warning != "" {
			t.Errorf("%q: got %q, %q, %v; want %q", text, target.Name(), warning, err, want)
		}
	}
}

func TestAReleaseBeyondTheTableCountsAsTheNewest(t *testing.T) {
	for text, want := range map[string]Target{
		"1.99": Only(Newest), "1.30..1.99": {From: 30, To: Newest}, "1.99..": {From: Newest, To: Newest, Open: true},
	} {
		if target, warning, err := ParseTarget(text); target != want || err != nil || !strings.Contains(warning, "1.99") {
			t.Errorf("%q: got %v, %q, %v", text, target, warning, err)
		}
	}
}

func TestARangeSplitsOnlyWhereNoAPIVersionSpansIt(t *testing.T) {
	for text, want := range map[string]string{"1.11..1.21": "[1.11..1.21]", "1.16..": "[1.16..]", "1.15..1.22": "[1.15 1.16..1.22]", "1.11..": "[1.11..1.15 1.16..]"} {
		target, _, _ := ParseTarget(text)
		if got := fmt.Sprint(target.Manifests()); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestATargetLacksWhatAnyOfItsReleasesDoes(t *testing.T) {
	if !(Target{From: 24, To: 26}).Support(V1).Lacks(CEL) || (Target{From: 25, To: 26}).Support(V1).Lacks(CEL) {
		t.Error("1.25 is the first release with CEL")
	}
	if Only(20).Support(V1).Lacks(EmptyStringDefault) {
		t.Error("1.20 takes an empty default, unless it was compiled with a later Go than its own")
	}
	if Only(16).Support(V1).Lacks(UniqueListItems) {
		t.Error("a feature that is only ignored can stay")
	}
}

func TestEachFeatureHasOneTitledRow(t *testing.T) {
	if len(rowOf) != len(table)+len(updateRows) {
		t.Errorf("%d rows for %d features", len(table), len(rowOf))
	}
	for _, feature := range Features() {
		if feature.Title() == "" {
			t.Errorf("%s has no title", feature)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	for _, seed := range []string{"1.11", "1.11..1.21", "1.25..", "v1.29.4-eks-1a2b", "openshift-4.12", "1.9999", "1....", "1.20.0-a..b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		target, _, err := ParseTarget(text)
		if err != nil {
			return
		}
		again, warning, err := ParseTarget(target.String())
		if again != target || warning != "" || err != nil || len(target.Versions()) == 0 {
			t.Errorf("%q gave %v, which reads back as %v, %q, %v", text, target, again, warning, err)
		}
	})
}
