package servers

import (
	"slices"

	"github.com/crdpatch/crdpatch/compat"
)

// Ends returns the oldest and newest usable release of each range, oldest first, and the ranges
// that have none. The zero target stands for the embedded server, which comes last.
func Ends(ranges []compat.Target, usable func(compat.Version) bool) (ends []Spec, uncovered []compat.Target) {
	for _, target := range ranges {
		versions := slices.DeleteFunc(target.Versions(), func(v compat.Version) bool { return !usable(v) })
		switch {
		case len(versions) > 0:
			ends = append(ends, Minor(versions[0]), Minor(versions[len(versions)-1]))
		case !target.IsZero() && !slices.Contains(uncovered, target):
			uncovered = append(uncovered, target)
		}
	}
	slices.SortFunc(ends, func(a, b Spec) int { return newestFirst(b, a) })
	if slices.ContainsFunc(ranges, compat.Target.IsZero) {
		ends = append(ends, Embedded())
	}
	return slices.Compact(ends), uncovered
}
