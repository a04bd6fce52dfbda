package rewrite_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/crdpatch/crdpatch/internal/dev/ruletest"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
)

const fields = "port: {type: integer}, size: {type: string}, tags: {type: array, items: {type: string}}"

var oldest = compile.Release(compat.CEL.Since())

func Example() {
	for _, rule := range []string{"self.?port.orValue(80) > 0", "sets.contains(self.tags, ['x'])"} {
		fmt.Println(rewrite.For(ruletest.Entry(fields, rule).Rule(), oldest).Text)
	}
	// Output:
	// (has(self.port) ? self.port : 80) > 0
	// ['x'].all(x, x in self.tags)
}

func TestARuleThatTheReleasesTakeIsLeftAsItIs(t *testing.T) {
	rule := ruletest.Entry(fields, "self.?port.orValue(80) > 0").Rule()
	if got := rewrite.For(rule, compile.Release(compat.Newest)); got != rule {
		t.Errorf("got %s", got.Text)
	}
}

func TestWeakenPassesWhereALostTestWouldDecide(t *testing.T) {
	const lost = "quantity(self.size).isLessThan(quantity('5'))"
	for rule, want := range map[string]string{
		"self.port > 0 && " + lost:                "self.port > 0",
		"!(self.port > 0 || " + lost + ")":        "!(self.port > 0)",
		lost + " ? self.port > 0 : self.port < 0": "self.port > 0 || self.port < 0",
	} {
		weaker, unchecked := rewrite.Weaken(ruletest.Entry(fields, rule).Rule(), oldest, false)
		if weaker == nil || weaker.Text != want || !slices.Equal(unchecked, []string{lost}) {
			t.Errorf("%s: got %+v without %q", rule, weaker, unchecked)
		}
	}
	if weaker, _ := rewrite.Weaken(ruletest.Entry(fields, "self.port > 0 || "+lost).Rule(), oldest, false); weaker != nil {
		t.Errorf("a choice that a lost test can meet became %s", weaker.Text)
	}
}

func TestAUnionIsCountedWithoutLists(t *testing.T) {
	got := rewrite.Cheaper(ruletest.Entry(fields, "[has(self.port), has(self.size)].filter(x, x == true).size() <= 1").Rule())
	if want := "(has(self.port) ? 1 : 0) + (has(self.size) ? 1 : 0) <= 1"; got.Text != want {
		t.Errorf("got %s", got.Text)
	}
}
