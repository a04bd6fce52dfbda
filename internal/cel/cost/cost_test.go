package cost_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/dev/ruletest"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/cost"
)

const eachMatches = "self.names.all(x, x.matches('^a'))"

func names(listBound, textBound string) string {
	return "names: {type: array, " + listBound + "items: {" + textBound + "type: string}}"
}

func Example() {
	for _, fields := range []string{names("", ""), names("maxItems: 100, ", "maxLength: 64, ")} {
		at := ruletest.Entry(fields, eachMatches)
		fmt.Println(cost.Worst(at, at.Rule(), compile.EveryRelease()) <= cost.ExpressionLimit)
	}
	// Output:
	// false
	// true
}

func TestTheBoundsThatAreFoundFitAndNoneCanBeRaised(t *testing.T) {
	at := ruletest.Entry(names("", ""), eachMatches)
	ledger := cost.NewLedger(compile.EveryRelease())
	ledger.FindBounds([]*cost.Charge{ledger.Add(at, at.Rule())})
	list := at.Field.Schema.Get("properties", "names")
	items, length := ledger.Assumed[list], ledger.Assumed[list.Get("items")]
	for _, c := range []struct {
		items, length int64
		fits          bool
	}{{items, length, true}, {items + 1, length, false}, {items, length + 1, false}} {
		bounded := ruletest.Entry(names(fmt.Sprintf("maxItems: %d, ", c.items), fmt.Sprintf("maxLength: %d, ", c.length)), eachMatches)
		if got := cost.Worst(bounded, bounded.Rule(), compile.EveryRelease()); got <= cost.ExpressionLimit != c.fits {
			t.Errorf("%+v costs %d", c, got)
		}
	}
}

func TestAnEnumBoundsAStringOnlyWhereAnOlderEstimateNeedsIt(t *testing.T) {
	for minor, want := range map[compat.Version]string{compat.CEL.Since(): "2", compat.Newest: ""} {
		at := ruletest.Entry(names("maxItems: 100, ", "enum: [a, ab], "), eachMatches)
		ledger := cost.NewLedger(compile.Release(minor))
		ledger.Count(ledger.Add(at, at.Rule()), true)
		for _, bound := range ledger.AssumeImplied() {
			ledger.WriteIfNeeded(bound)
		}
		got := ""
		if written := at.Field.Schema.Get("properties", "names", "items", "maxLength"); written != nil {
			got = written.Value
		}
		if got != want || !ledger.Fits() {
			t.Errorf("%s: maxLength %q, want %q", minor, got, want)
		}
	}
}

func TestABoundLeavesRoomForTheDefaultOfAFieldAroundIt(t *testing.T) {
	at := ruletest.Entry("names: {type: array, default: ["+strings.Repeat("x", 400)+"], items: {type: string}}", "self.names.all(a, self.names.exists_one(b, a.startsWith(b)))")
	ledger := cost.NewLedger(compile.EveryRelease())
	ledger.FindBounds([]*cost.Charge{ledger.Add(at, at.Rule())})
	if length := ledger.Assumed[at.Field.Schema.Get("properties", "names", "items")]; length < 400 || !ledger.Fits() {
		t.Errorf("maxLength %d would refuse the default", length)
	}
}
