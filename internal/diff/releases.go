package diff

import (
	"cmp"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/report"
)

// chooseReleases returns those on which the pair is judged, oldest first: the target's, or else all that take both sides.
func (p *pair) chooseReleases() []compat.Version {
	releases := p.targeted
	if len(releases) == 0 {
		releases = slices.DeleteFunc(compat.All().Versions(), func(v compat.Version) bool { return v < max(p.oldMinimum, p.nextMinimum) })
	}
	// NEW refuses no object on a release that does not serve it.
	releases = slices.DeleteFunc(slices.Clone(releases), func(v compat.Version) bool { return !v.Serves(p.next.API()) })
	if len(releases) == 0 {
		return []compat.Version{compat.Newest}
	}
	return releases
}

// judgingAlike splits the releases into runs that give each object the same verdict, the newest first.
func judgingAlike(releases []compat.Version) (runs [][]compat.Version) {
	for at, release := range releases {
		if at == 0 || !apiserver.JudgeAlike(releases[at-1], release) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], release)
	}
	slices.Reverse(runs)
	return runs
}

// changeKey is equal for the same change on two releases.
type changeKey struct{ rule, path, subject string }

func (ch change) key() changeKey { return changeKey{ch.rule, ch.path, ch.subject} }

// changesOnReleases returns a version's changes, each as it is on the release where it is worst. A proof may rest on
// a keyword that an older release ignores: there, a maximum of 2^31-1 refuses values that `format: int32` let pass.
func (p *pair) changesOnReleases(version string) []change {
	written := p.schemaChanges(versionOf{p.old, version}, versionOf{p.next, version})
	newest := p.releases[len(p.releases)-1]
	if len(written) == 0 || apiserver.JudgeAlike(newest, compat.Newest) && !slices.ContainsFunc(written, func(ch change) bool { return ch.isProved }) {
		return written
	}
	worst, order := p.worstOnReleases(version, written)
	var changes []change
	listed := map[changeKey]bool{}
	for _, ch := range written {
		judged, isSeen := worst[ch.key()]
		switch {
		case isSeen && listed[ch.key()]:
			// A second change of one rule at one place, such as two unknown keywords, keeps its own words.
		case isSeen && (judged.breaks() || ch.breaks()):
			ch = judged
		// No release of the target has what the change is about. Merging and pruning matter even where nothing is checked.
		case ch.breaks() && ch.impact != report.Merge && ch.impact != report.Pruning:
			ch.effect, ch.impact, ch.hint, ch.goals = report.Compatible, "", "", nil
			ch.message += ", which no release up to " + newest.String() + " checks"
		}
		listed[ch.key()] = true
		changes = append(changes, ch)
	}
	for _, key := range order {
		if !listed[key] && worst[key].breaks() {
			changes = append(changes, worst[key])
		}
	}
	return changes
}

// worstOnReleases compares the schemas as each release has them. It also returns the keys in the order in which they came up.
func (p *pair) worstOnReleases(version string, written []change) (worst map[changeKey]change, order []changeKey) {
	worst = map[changeKey]change{}
	oldSide, nextSide := versionOf{p.old, version}, versionOf{p.next, version}
	lastOld, lastNext, changes := p.validator(p.old, version), p.validator(p.next, version), written
	// A change's goals point into the schemas that it was found in.
	var foundOn compat.Version
	for at, run := range judgingAlike(p.releases) {
		release := run[len(run)-1]
		old, next := p.validatorOn(oldSide, release), p.validatorOn(nextSide, release)
		if old == nil || next == nil {
			break
		}
		if !isSameSchema(old, lastOld) || !isSameSchema(next, lastNext) {
			lastOld, lastNext, foundOn, changes = old, next, release, p.compareSchemas(old.Schema, next.Schema)
		}
		for _, ch := range changes {
			known, isKnown := worst[ch.key()]
			switch {
			case !isKnown || ch.breaks() && !known.breaks():
				known = ch
				known.judgedOn = foundOn
				if at > 0 && ch.breaks() {
					known.onlyOn = run
				}
			case ch.breaks() && known.onlyOn != nil:
				known.onlyOn = slices.Concat(run, known.onlyOn)
			}
			if !isKnown {
				order = append(order, ch.key())
			}
			worst[ch.key()] = known
		}
	}
	return worst, order
}

// whereWitnessed ties a change that only a witness can make breaking to the releases that have one.
func (p *pair) whereWitnessed(version string, ch change) change {
	var found compat.Version
	for at, run := range judgingAlike(p.releases) {
		ch.judgedOn = run[len(run)-1]
		switch {
		case p.findWitness(version, ch) == nil:
		case at == 0:
			return ch
		default:
			found, ch.onlyOn = max(found, ch.judgedOn), slices.Concat(run, ch.onlyOn)
		}
	}
	ch.judgedOn = cmp.Or(found, ch.judgedOn)
	return ch
}

func isSameSchema(a, b *apiserver.Validator) bool {
	return a.Schema.NeverPrunes() == b.Schema.NeverPrunes() && a.Schema.Source.Equal(b.Schema.Source)
}
