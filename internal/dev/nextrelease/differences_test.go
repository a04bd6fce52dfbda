package main

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

func TestOnlyWhatDiffersIsPrintedWithItsRow(t *testing.T) {
	last := observation{sets.New("same", "gone"), map[string]string{"kept": "1", "cheaper": "9"}, map[string]string{"enum": "a", "minLength": "old"}}
	next := observation{sets.New("same", "fresh"), map[string]string{"kept": "1", "cheaper": "2"}, map[string]string{"enum": "a", "minLength": "new"}}
	got := differences(40, last, next, sets.New("fresh", "closed"))
	for _, want := range []string{
		`"CEL fresh()", gaps: withCEL(before(40, Rejected))`, `"CEL gone()", gaps: withCEL(since(40, Rejected))`, "1.40 refuses closed()",
		"cheaper: 9 on 1.39, 2 on 1.40", "minLength\n    1.39: old\n    1.40: new",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
	for _, unwanted := range []string{"same", "kept", "enum", "refuses fresh"} {
		if strings.Contains(got, unwanted) {
			t.Errorf("%q is in\n%s", unwanted, got)
		}
	}
}
