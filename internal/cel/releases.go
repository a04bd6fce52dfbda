package cel

import (
	"sync"

	"github.com/crdpatch/crdpatch/compat"
)

// releases is a set of Kubernetes minors that have CEL, a bit each.
type releases uint64

func release(v compat.Version) releases { return 1 << (v - compat.Oldest) }

// where returns the releases on which the feature has the outcome.
func where(feature compat.Feature, outcome compat.Outcome) releases {
	return releasesByOutcome()[feature][outcome]
}

// releasesByOutcome is compat's table as sets.
var releasesByOutcome = sync.OnceValue(func() map[compat.Feature][compat.Rejected + 1]releases {
	table := map[compat.Feature][compat.Rejected + 1]releases{}
	for _, feature := range compat.Features() {
		var sets [compat.Rejected + 1]releases
		for v := compat.Oldest; v <= compat.Newest; v++ {
			if compat.CEL.On(v, compat.V1) == compat.Works {
				sets[feature.On(v, compat.V1)] |= release(v)
			}
		}
		table[feature] = sets
	}
	return table
})

func having(feature compat.Feature) releases { return where(feature, compat.Works) }

func everyRelease() releases { return having(compat.CEL) }

// releasesOf returns those that must take a rule for it to work on the target.
func releasesOf(target compat.Target) releases {
	var set releases
	if libraries := target.CELLibraries(); libraries > target.To {
		return release(libraries) // such a cluster runs that release's code, or newer
	} else if libraries != 0 {
		set = release(libraries)
	}
	for _, v := range target.Versions() {
		set |= release(v)
	}
	return set & everyRelease()
}

// lack reports whether any of the releases is without the feature.
func (r releases) lack(feature compat.Feature) bool { return r&^having(feature) != 0 }

func (r releases) has(v compat.Version) bool { return r&release(v) != 0 }

func (r releases) versions() []compat.Version {
	var versions []compat.Version
	for v := compat.Oldest; v <= compat.Newest; v++ {
		if r.has(v) {
			versions = append(versions, v)
		}
	}
	return versions
}

func (r releases) String() string { return compat.Spell(r.versions()) }
