package sample_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
)

func untriedOf(search *sample.Search) string { return fmt.Sprint(search.Untried()) }

func TestAQuantityAtItsLongestHasNoHugeExponent(t *testing.T) {
	search := sample.NewSearch(t.Context(), validatorOf(t, `{x-kubernetes-int-or-string: true, maxLength: 20,
  pattern: '^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$',
  x-kubernetes-validations: [{rule: "quantity(self).isGreaterThan(quantity('0'))"}]}`), sample.Options{})
	if !slices.ContainsFunc(slices.Collect(search.Cases()), func(c sample.Named) bool { return len(c.Refusals) == 0 && schema.SizeOf(c.Object["spec"]) == 20 }) {
		t.Error("no accepted case has 20 characters")
	}
}

func TestAFieldThatIsTooLargeIsLeftOutAndNamed(t *testing.T) {
	nested := strings.Repeat("{type: array, minItems: 100, items: ", 5) + "{type: string}" + strings.Repeat("}", 5)
	search := sample.NewSearch(t.Context(), validatorOf(t, `{type: object, properties: {a: {type: integer, maximum: 3}, nested: `+nested+`}}`), sample.Options{})
	if !slices.ContainsFunc(slices.Collect(search.Cases()), func(c sample.Named) bool { return len(c.Refusals) > 0 }) || len(search.Varied()) == 0 {
		t.Error("the other field has no cases")
	}
	if got, want := untriedOf(search), "[a valid object with spec.nested would be too large]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALimitThatIsTooFarAwayIsNamed(t *testing.T) {
	for _, spec := range []string{`{type: array, maxItems: 100000, items: {type: string}}`, `{type: string, maxLength: 5000}`, `{type: string, maxLength: 2000000}`} {
		search := sample.NewSearch(t.Context(), validatorOf(t, spec), sample.Options{MaxCaseBytes: 4000})
		for range search.Cases() {
		}
		if untried := search.Untried(); len(untried) != 1 || untried[0].Cause != sample.TooLarge || untried[0].Constraint == nil {
			t.Errorf("%s: untried are %v", spec, untried)
		}
	}
}

func TestAFieldThatNoObjectHasIsNamedOnce(t *testing.T) {
	search := sample.NewSearch(t.Context(), validatorOf(t, `{type: object, properties: {a: {type: string},
  hard: {type: object, required: [root], properties: {root: {type: integer, x-kubernetes-validations: [{rule: self * self == 2}]}}}}}`), sample.Options{})
	search.Full()
	if got, want := untriedOf(search), "[the search did not find a valid object with spec.hard]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheSearchStopsAtItsBoundOrWithItsContext(t *testing.T) {
	bounded := sample.NewSearch(t.Context(), validatorOf(t, conversionSpec), sample.Options{MaxWork: 3000})
	few := len(slices.Collect(bounded.Cases()))
	if all := len(slices.Collect(sample.NewSearch(t.Context(), validatorOf(t, conversionSpec), sample.Options{}).Cases())); few >= all || !strings.Contains(untriedOf(bounded), "ran out of work") {
		t.Errorf("%d of %d cases within the bound, and untried are %s", few, all, untriedOf(bounded))
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	count := 0
	for range sample.NewSearch(ctx, validatorOf(t, conversionSpec), sample.Options{}).Cases() {
		count++
		cancel()
	}
	if count != 1 {
		t.Errorf("%d cases came after the context ended", count-1)
	}
}
