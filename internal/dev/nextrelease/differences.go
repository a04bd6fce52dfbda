package main

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdpatch/crdpatch/compat"
)

// differences says how the minor departs from the one before. added has the names that are new in its own CEL libraries.
func differences(minor compat.Version, last, next observation, added sets.Set[string]) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	row := func(title, gap, outcome string) {
		line("    {feature: CEL..., title: %q, gaps: withCEL(%s(%d, %s))},", title, gap, minor, outcome)
	}
	compare := func(last, next map[string]string, absent string, show func(key, was, now string)) {
		for _, key := range sets.List(sets.KeySet(last).Union(sets.KeySet(next))) {
			if last[key] != next[key] {
				show(key, cmp.Or(last[key], absent), cmp.Or(next[key], absent))
			}
		}
	}

	line("CEL functions, for compat/cel.go:")
	for _, name := range sets.List(next.functions.Difference(last.functions)) {
		line("  %s takes %s(), and %s does not", minor, name, minor-1)
		row("CEL "+name+"()", "before", "Rejected")
	}
	for _, name := range sets.List(last.functions.Difference(next.functions)) {
		line("  %s takes %s(), and %s no longer does", minor-1, name, minor)
		row("CEL "+name+"()", "since", "Rejected")
	}
	for _, name := range sets.List(added.Difference(next.functions)) {
		line("  %s refuses %s(), though the name is new in its source: a later release may take it, so there is no row yet", minor, name)
	}

	line("\nCEL cost estimates, for compat/cel.go:")
	const refused = "refused"
	compare(last.costs, next.costs, refused, func(rule, was, now string) {
		line("  %s: %s on %s, %s on %s", rule, was, minor-1, now, minor)
		if was != refused && now != refused {
			row("CEL cost: "+rule, "before", "Ignored")
		}
	})

	line("\nWordings of refusals, for internal/suite:")
	compare(last.wordings, next.wordings, "no error", func(keyword, was, now string) {
		line("  %s\n    %s: %s\n    %s: %s", keyword, minor-1, was, minor, now)
	})
	return text.String()
}
