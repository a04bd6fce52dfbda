package compat

import "slices"

// Feature is something that a CRD can use, and that releases treat differently.
type Feature string

// Outcome is what a release does with a CRD that uses a feature. Worse outcomes are greater.
type Outcome uint8

const (
	// Works means that the feature does what the newest release that has it does.
	Works Outcome = iota
	// Ignored means that the server stores it, and does not act on it.
	Ignored
	// Varies means that it depends on the Go release that built the server.
	Varies
	// Misjudged means that the CRD installs, and the server then refuses good objects.
	Misjudged
	// KubectlRefuses means that the server takes it, and that release's kubectl does not.
	KubectlRefuses
	// Dropped means that the CRD is created without it.
	Dropped
	// Rejected means that the CRD is refused, or never becomes Established.
	Rejected
)

func (o Outcome) String() string {
	return [...]string{"works", "ignored", "some builds refuse it", "refuses good objects", "kubectl refuses it", "dropped", "rejected"}[o]
}

// gap is a run of releases on which a feature does not work.
type gap struct {
	from, to Version
	outcome  Outcome
	// api limits the gap to one apiVersion.
	api API
}

// before is the gap of a feature that arrives in a release.
func before(arrival Version, outcome Outcome) gap {
	return gap{from: Oldest, to: arrival - 1, outcome: outcome}
}

// since is the gap of a feature that stops working in a release.
func since(first Version, outcome Outcome) gap {
	return gap{from: first, to: Newest, outcome: outcome}
}

func between(from, to Version, outcome Outcome) gap {
	return gap{from: from, to: to, outcome: outcome}
}

func (g gap) only(api API) gap {
	g.api = api
	return g
}

// row is one line of the table. The first gap that holds decides.
type row struct {
	feature Feature
	title   string
	gaps    []gap
	// gatedSince is the first release whose API types have the feature, behind a feature gate.
	gatedSince Version
	// earlyPatches names the patch releases that differ from their minor's verdict.
	earlyPatches []EarlyPatch
}

// EarlyPatch says that the first patch releases of a minor differ from the later ones.
type EarlyPatch struct {
	Minor Version
	// Fixed is the first patch release that behaves as the table says.
	Fixed int
	// How completes "Before 1.22.3, ...".
	How string
	// sign is part of what verify says when a trial fails for it.
	sign string
}

var (
	table = slices.Concat(crdRows, schemaRows, celRows)
	rowOf = indexRows(slices.Concat(table, updateRows))
)

func indexRows(rows []row) map[Feature]row {
	index := make(map[Feature]row, len(rows))
	for _, r := range rows {
		index[r.feature] = r
	}
	return index
}

// Features returns each feature of the table, in its order.
func Features() []Feature {
	features := make([]Feature, len(table))
	for at, r := range table {
		features[at] = r.feature
	}
	return features
}

// Title names the feature in a sentence.
func (f Feature) Title() string { return rowOf[f].title }

// On returns what a release does with the feature in a CRD of the apiVersion.
func (f Feature) On(v Version, api API) Outcome {
	for _, g := range rowOf[f].gaps {
		if g.from <= v && v <= g.to && (g.api == "" || g.api == api) {
			return g.outcome
		}
	}
	return Works
}

// IsGated reports whether the release knows the feature and has it turned off. Its server then
// drops it, and its kubectl does not mind it.
func (f Feature) IsGated(v Version) bool {
	since := rowOf[f].gatedSince
	return since != 0 && v >= since && f.On(v, V1) == Dropped
}

// Since returns the first release on which the feature works, in either apiVersion, or 0.
func (f Feature) Since() Version {
	for v := Oldest; v <= Newest; v++ {
		for _, api := range []API{V1, V1beta1} {
			if v.Serves(api) && f.On(v, api) == Works {
				return v
			}
		}
	}
	return 0
}

// EarlyPatches returns the patch releases in the target that treat the feature differently.
func (f Feature) EarlyPatches(t Target) []EarlyPatch {
	var inside []EarlyPatch
	for _, patch := range rowOf[f].earlyPatches {
		if t.Contains(patch.Minor) {
			inside = append(inside, patch)
		}
	}
	return inside
}

// Support is what every release of a target does with CRDs of one apiVersion.
type Support struct {
	Target Target
	API    API
	worst  map[Feature]Outcome
}

// Support turns the target into a set of features.
func (t Target) Support(api API) Support {
	support := Support{Target: t, API: api, worst: make(map[Feature]Outcome, len(table))}
	for _, r := range table {
		for v := t.From; v <= t.To; v++ {
			support.worst[r.feature] = max(support.worst[r.feature], r.feature.On(v, api))
		}
	}
	return support
}

// Outcome returns the worst that a release of the target does with the feature.
func (s Support) Outcome(f Feature) Outcome { return s.worst[f] }

// Lacks reports whether a CRD for the target must do without the feature.
// One that is merely ignored can stay.
func (s Support) Lacks(f Feature) bool { return s.worst[f] > Ignored }
