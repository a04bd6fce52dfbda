// Package upgrade judges what an upgrade of a CRD does to one object, on the releases of a target.
// `diff`, `impact` and `verify --upgrade-from` all ask it.
//
// A server validates nothing when a CRD is replaced. It prunes and defaults each object as it reads it,
// and finds out at the next write that a value is no longer valid. What follows depends on ratcheting,
// by which newer releases let an update keep an invalid value for as long as all that the constraint
// stands on is unchanged. Take an object with {size: 20, note: a}:
//
//	NEW has                                   with ratcheting   without
//	no field note                             Pruned            Pruned
//	size: {type: string}                      Retyped           Retyped
//	size: {maximum: 10}                       Invalid           Stuck
//	the rule self.size <= 10, on the parent   Frozen            Stuck
//
// The last is Frozen because an edit of note changes the parent, so the rule counts again.
//
// The [Judge] finds the constraints that the object breaks. It then tries a label, a write of the status,
// a fresh create and edits of other fields, and goes by which of them each fault refuses. For a plain
// constraint, upstream's code only has to say whether its value counts as unchanged. Duplicates in a list,
// and the server's own checks, take its whole validators, which are twenty times as slow.
//
//	judge, err := upgrade.New(old, next, target)
//	for _, outcome := range judge.Object(object) {
//		fmt.Println(outcome.Path, outcome.Verdict) // spec.size stuck
//	}
package upgrade

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Verdict is one thing that an upgrade does to an object.
type Verdict string

// A faulty value gets only the first that holds of Retyped, Stuck, Frozen and Invalid.
const (
	// Pruned means that the object loses a field.
	Pruned Verdict = "pruned"
	// Retyped means that a value no longer has its field's type, so a typed client cannot read it.
	Retyped Verdict = "retyped"
	// Stuck means that every update is refused, even of a label, until the value is mended.
	Stuck Verdict = "stuck"
	// Frozen means that a label can change, but an edit of some other field is refused.
	Frozen Verdict = "frozen"
	// Invalid means that updates pass, but the object cannot be created again.
	Invalid Verdict = "invalid"
	// Unserved means that the object's version is no longer served.
	Unserved Verdict = "unserved"
	// Managers means that its managedFields name a version that is gone, which breaks server-side apply.
	Managers Verdict = "managers"
	// NotJudged means that it takes a conversion webhook to tell.
	NotJudged Verdict = "not-judged"
	// Defaulted means that the object gains a default.
	Defaulted Verdict = "defaulted"
)

// rank is 0 for the worst verdict.
func (v Verdict) rank() int {
	return slices.Index([]Verdict{Pruned, Retyped, Stuck, Frozen, Invalid, Unserved, Managers, NotJudged, Defaulted}, v)
}

// IsFault reports whether the verdict is on a value that the server refuses.
func (v Verdict) IsFault() bool { return v == Retyped || v == Stuck || v == Frozen || v == Invalid }

// Outcome is a verdict on one value of an object, or on the whole of it.
type Outcome struct {
	Verdict Verdict
	// Version is the API version that it is about.
	Version string
	// Path is the field, such as spec.ports[*].name, and At the value in it, such as spec.ports[2].name.
	Path, At manifest.Path
	// Change is the name that diff has for the change behind it, such as maximum or field-removed.
	Change string
	// Constraint is the one that the value breaks. It is nil for a check that the server makes by itself.
	Constraint *schema.Constraint
	// EndsInError is set where that is a rule which is not false, but cannot be evaluated.
	EndsInError bool
	// Existing is set where the object already had this fault under OLD.
	Existing bool
	// Releases are those of the target on which the verdict holds. On the others it is milder.
	Releases []compat.Version
	// Edit shows that the object is Frozen.
	Edit *Edit

	refusal func() string
}

// Refusal returns what the server says of a fault, which may quote the value. It is "" where another fault keeps the server from saying it.
func (o Outcome) Refusal() string {
	if o.refusal == nil {
		return ""
	}
	return o.refusal()
}

// Edit is an update that leaves the faulty value alone, and is refused all the same.
type Edit struct {
	Object map[string]any
	// At is the value that it changes. A write of the status can be refused though it changes nothing, and then At is the status.
	At manifest.Path
	// Within is the value that holds both At and the fault, and has to stay as it is.
	Within manifest.Path
	// Status is set where Object goes to the status subresource.
	Status bool

	// value is what it puts at At, or nil where it removes that.
	value any
}

// Judge judges objects for the upgrade of one CRD. It is safe for concurrent use.
type Judge struct {
	// servers stand for the target's releases, the newest first.
	servers []*server
}

// New returns the judge of an upgrade. The zero target is the newest release. old is the zero
// Definition for a CRD that is new, and next for one that is removed.
func New(old, next crd.Definition, target compat.Target) (*Judge, error) {
	if target.IsZero() {
		target = compat.Only(compat.Newest)
	}
	return NewOn(old, next, target.Versions())
}

// NewOn is New for releases that need not be one range. They are given oldest first.
func NewOn(old, next crd.Definition, releases []compat.Version) (*Judge, error) {
	j := &Judge{}
	// A release that does not serve NEW's apiVersion is never upgraded to it.
	if serving := slices.DeleteFunc(slices.Clone(releases), func(v compat.Version) bool { return next.Object != nil && !v.Serves(next.API()) }); len(serving) > 0 {
		releases = serving
	}
	for _, release := range slices.Backward(releases) {
		if len(j.servers) == 0 || !apiserver.JudgeAlike(j.servers[len(j.servers)-1].releases[0], release) {
			j.servers = append(j.servers, newServer(old, next, release))
		}
		last := j.servers[len(j.servers)-1]
		last.releases = slices.Insert(last.releases, 0, release)
	}
	// A schema that one release can read, all can.
	_, oldErr := j.servers[0].old()
	_, nextErr := j.servers[0].next()
	return j, errors.Join(oldErr, nextErr)
}

// Object returns what the upgrade does to an object, and nothing for one that it leaves alone.
// The object is as a server of OLD gave it, or is a manifest that was sent to one. It is not changed.
func (j *Judge) Object(object map[string]any) []Outcome {
	newest, oldest := j.servers[0], j.servers[len(j.servers)-1]
	outcomes := newest.judge(object)
	if newest == oldest {
		return worstOfEach(outcomes)
	}
	outcomes = append(outcomes, oldest.judge(object)...)
	// The oldest and the newest release between them check all that the others do.
	differs := slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Verdict == Pruned || o.Verdict.IsFault() })
	for _, s := range j.servers[1 : len(j.servers)-1] {
		if differs {
			outcomes = append(outcomes, s.judge(object)...)
			continue
		}
		for at := range outcomes {
			outcomes[at].Releases = slices.Concat(outcomes[at].Releases, s.releases)
		}
	}
	return worstOfEach(outcomes)
}

// worstOfEach keeps one outcome for each value that is faulty, lost or defaulted, in a fixed order.
func worstOfEach(outcomes []Outcome) (kept []Outcome) {
	slices.SortStableFunc(outcomes, func(a, b Outcome) int {
		return cmp.Or(compareBools(a.Existing, b.Existing), cmp.Compare(a.Verdict.rank(), b.Verdict.rank()), comparePaths(a.At, b.At))
	})
	type subject struct {
		verdict     Verdict
		at, version string
	}
	index := map[subject]int{}
	for _, o := range outcomes {
		key := subject{verdict: o.Verdict, at: o.At.String()}
		if o.Verdict.IsFault() {
			key.verdict = Invalid
		} else if o.Verdict == Managers {
			key.version = o.Version
		}
		if at, isKnown := index[key]; !isKnown {
			index[key], kept = len(kept), append(kept, o)
		} else if first := &kept[at]; first.Verdict == o.Verdict && first.Existing == o.Existing {
			first.Releases = slices.Compact(slices.Sorted(slices.Values(slices.Concat(first.Releases, o.Releases))))
		}
	}
	return kept
}

func comparePaths(a, b manifest.Path) int {
	return slices.CompareFunc(a, b, func(a, b manifest.Step) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Index, b.Index))
	})
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// Worst returns the harm that one change does, among an object's outcomes: Pruned, Retyped, Stuck, Frozen or Invalid.
// change is its rule in diff. An object may be hit by several, so the outcomes that match the change best come first.
func Worst(outcomes []Outcome, path manifest.Path, change string) (_ Outcome, isHarmed bool) {
	isNear := func(o Outcome) bool { return path.Covers(o.Path) || o.Path.Covers(path) }
	for _, matches := range []func(Outcome) bool{
		func(o Outcome) bool { return slices.Equal(o.Path, path) },
		func(o Outcome) bool { return isNear(o) && o.Change == change },
		isNear,
	} {
		for _, o := range outcomes {
			if !o.Existing && (o.Verdict == Pruned || o.Verdict.IsFault()) && matches(o) {
				return o, true
			}
		}
	}
	return Outcome{}, false
}
