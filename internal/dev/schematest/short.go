package schematest

import "testing"

// shortShare is how much less a property test tries under `go test -short`, as in `make quick`.
const shortShare = 5

// Rounds returns how many of its rounds a property test is to run.
func Rounds[T int | uint64](all T) T {
	if testing.Short() {
		return max(all/shortShare, 1)
	}
	return all
}

// Some returns the rows of a long table that a property test is to run.
func Some[T any](all []T) (some []T) {
	for at, row := range all {
		if !testing.Short() || at%shortShare == 0 {
			some = append(some, row)
		}
	}
	return some
}
