package compile

import (
	"slices"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
)

// Releases is a set of Kubernetes minors that have CEL, a bit each.
type Releases uint64

// Release returns the set of one minor.
func Release(v compat.Version) Releases { return 1 << (v - compat.Oldest) }

// ReleasesWhere returns the releases on which the feature has the outcome.
func ReleasesWhere(feature compat.Feature, outcome compat.Outcome) Releases {
	return releasesByOutcome()[feature][outcome]
}

// releasesByOutcome is compat's table as sets.
var releasesByOutcome = sync.OnceValue(func() map[compat.Feature][compat.Rejected + 1]Releases {
	table := map[compat.Feature][compat.Rejected + 1]Releases{}
	for _, feature := range compat.Features() {
		var sets [compat.Rejected + 1]Releases
		for v := compat.Oldest; v <= compat.Newest; v++ {
			if compat.CEL.On(v, compat.V1) == compat.Works {
				sets[feature.On(v, compat.V1)] |= Release(v)
			}
		}
		table[feature] = sets
	}
	return table
})

// ReleasesWith returns the releases on which the feature works.
func ReleasesWith(feature compat.Feature) Releases { return ReleasesWhere(feature, compat.Works) }

// EveryRelease returns all that have CEL.
func EveryRelease() Releases { return ReleasesWith(compat.CEL) }

// ReleasesOf returns those that must take a rule for it to work on the target.
func ReleasesOf(target compat.Target) Releases {
	var set Releases
	if libraries := target.CELLibraries(); libraries > target.To {
		return Release(libraries) // such a cluster runs that release's code, or newer
	} else if libraries != 0 {
		set = Release(libraries)
	}
	for _, v := range target.Versions() {
		set |= Release(v)
	}
	return set & EveryRelease()
}

// Lack reports whether any of the releases is without the feature.
func (r Releases) Lack(feature compat.Feature) bool { return r&^ReleasesWith(feature) != 0 }

// Has reports whether the minor is in the set.
func (r Releases) Has(v compat.Version) bool { return r&Release(v) != 0 }

// Versions lists the set, oldest first.
func (r Releases) Versions() []compat.Version {
	return slices.DeleteFunc(compat.All().Versions(), func(v compat.Version) bool { return !r.Has(v) })
}

func (r Releases) String() string { return compat.Spell(r.Versions()) }
