package upgrade

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// server stands for releases that treat objects alike, before and after the upgrade.
type server struct {
	releases  []compat.Version
	old, next func() (*installed, error)
}

func newServer(old, next crd.Definition, release compat.Version) *server {
	return &server{
		old:  sync.OnceValues(func() (*installed, error) { return install(old, release) }),
		next: sync.OnceValues(func() (*installed, error) { return install(next, release) }),
	}
}

// installed is a CRD on a server. One that is not there has no versions.
type installed struct {
	versions   map[string]*version
	served     []string
	storage    *version
	hasWebhook bool
}

// version is one API version of an installed CRD.
type version struct {
	*apiserver.Validator
	name string
	// meaning is the schema without its descriptions.
	meaning func() *manifest.Node
	// sameAs and newTransitions remember, for each other version, what was worked out about the two.
	sameAs, newTransitions sync.Map
	// values has some valid values for each field that an edit has needed.
	values sync.Map
}

func install(d crd.Definition, release compat.Version) (*installed, error) {
	if d.Object == nil {
		return &installed{}, nil
	}
	in := &installed{versions: map[string]*version{}, served: d.Served(), hasWebhook: d.HasWebhook()}
	var errs []error
	for _, name := range d.VersionNames() {
		validator, err := apiserver.NewOn(d, name, release)
		errs = append(errs, err)
		in.versions[name] = &version{Validator: validator, name: name, meaning: sync.OnceValue(func() *manifest.Node {
			return schema.WithoutDescriptions(validator.Schema.Source)
		})}
	}
	in.storage = in.versions[d.Storage()]
	if in.storage == nil {
		errs = append(errs, manifest.ErrorAt(d.Spec(), "%s has no storage version", d.Name()))
	}
	return in, errors.Join(errs...)
}

// serving returns a version that clients can use, or nil.
func (in *installed) serving(name string) *version {
	if !slices.Contains(in.served, name) {
		return nil
	}
	return in.versions[name]
}

// successor returns the version in which clients find an object whose own is gone, or nil.
func (in *installed) successor() *version {
	if len(in.served) == 0 {
		return nil
	} else if slices.Contains(in.served, in.storage.name) {
		return in.storage
	}
	return in.versions[in.served[0]]
}

// isSameAs reports whether two versions have the same schema.
func (v *version) isSameAs(other *version) bool {
	return other != nil && remember(&v.sameAs, other, func() bool { return v.meaning().Equal(other.meaning()) })
}

func remember[K comparable, V any](known *sync.Map, key K, compute func() V) V {
	value, ok := known.Load(key)
	if !ok {
		value, _ = known.LoadOrStore(key, compute())
	}
	return value.(V)
}

// judge returns the outcomes on these releases.
func (s *server) judge(object map[string]any) []Outcome {
	// New has seen the errors.
	old, _ := s.old()
	next, _ := s.next()
	p := installedPair{old: old, next: next, prunesNulls: compat.NullPruning.On(s.releases[0], compat.V1) == compat.Works}
	outcomes := p.judge(object)
	for at := range outcomes {
		outcomes[at].Releases = s.releases
	}
	return outcomes
}

// installedPair is OLD and NEW on one server. It follows an object from the one to the other.
type installedPair struct {
	old, next   *installed
	prunesNulls bool
}

func (p installedPair) judge(object map[string]any) (outcomes []Outcome) {
	name := versionIn(object)
	from, to := p.old.serving(name), p.next.serving(name)
	managed := managedVersions(object)
	for _, other := range managed {
		if p.next.versions != nil && p.next.versions[other] == nil {
			outcomes = append(outcomes, Outcome{Verdict: Managers, Version: other, Change: "version-removed", Existing: p.old.versions[other] == nil})
		}
	}
	if to == nil {
		outcomes = append(outcomes, Outcome{Verdict: Unserved, Version: name, Change: p.changeOfServing(name), Existing: from == nil})
		to = p.next.successor()
	}
	switch {
	case to == nil || from == nil && to.name != name:
		return outcomes
	case from == nil:
		return append(outcomes, neverStored(to, object)...)
	}
	if p.needsWebhook(from, to) {
		outcomes = append(outcomes, Outcome{Verdict: NotJudged, Version: name, Change: "conversion"})
		// Only the webhook knows what the object is in another version.
		if to.name != name {
			return outcomes
		}
	}
	outcomes = append(outcomes, p.follow(from, to, object)...)
	for _, other := range managed {
		outcomes = append(outcomes, p.followAsWritten(from, to, other, object)...)
	}
	return outcomes
}

func (p installedPair) changeOfServing(name string) string {
	switch {
	case p.next.versions == nil:
		return "crd-removed"
	case p.next.versions[name] == nil:
		return "version-removed"
	}
	return "served"
}

// isConverted reports whether a webhook stands between an object of this version and storage, before or after the upgrade.
func (p installedPair) isConverted(from *version) bool {
	isStored := from == p.old.storage
	return p.old.hasWebhook && !isStored || p.next.hasWebhook && (!isStored || p.next.storage.name != from.name)
}

// needsWebhook reports whether the upgrade changes what lies behind a webhook. Where it does not, the webhook is taken to go on as before.
func (p installedPair) needsWebhook(from, to *version) bool {
	if to.name != from.name && p.next.hasWebhook {
		return true
	}
	isAsBefore := func() bool {
		return p.old.hasWebhook && p.next.hasWebhook && p.old.storage.name == p.next.storage.name && p.old.storage.isSameAs(p.next.storage)
	}
	return p.isConverted(from) && !isAsBefore()
}

// follow takes an object that was written in one version through storage and the upgrade, to the version in which it is then used.
func (p installedPair) follow(from, to *version, object map[string]any) []Outcome {
	// With no webhook, the object keeps its fields from one version to the next, and each schema on the way prunes them.
	oldStorage, storedAs, nextStorage := p.old.storage, p.next.versions[p.old.storage.name], p.next.storage
	if storedAs == nil {
		storedAs = nextStorage // No cluster takes the upgrade before its objects have moved.
	}
	if p.isConverted(from) {
		oldStorage, storedAs, nextStorage = from, to, to
	}
	stored := from.Read(object)
	before := stored
	if oldStorage != from {
		stored = oldStorage.Read(stored)
		before = from.Converted(stored)
	}
	after := storedAs.Read(stored)
	sent, rewritten := after, after
	if storedAs != to || nextStorage != to {
		after = to.Converted(after)
		sent = to.Read(after)
		rewritten = to.Converted(nextStorage.Read(sent))
	}

	outcomes := p.reshaping(from, to, before, after)
	if !isEqual(after, rewritten) {
		outcomes = append(outcomes, p.reshaping(from, to, before, rewritten)...)
	}
	outcomes = append(outcomes, prunedBefore(from, object, oldStorage.Converted(from.Converted(object)))...)
	earlier := &trial{version: from, given: object, stored: before}
	later := &trial{version: to, given: to.holding(object), stored: to.holding(after), sent: to.holding(sent), earlier: earlier}
	return append(outcomes, later.outcomes()...)
}

// followAsWritten judges the object in another version in which a client writes it: an update is validated in the version that it comes in.
func (p installedPair) followAsWritten(from, to *version, name string, object map[string]any) []Outcome {
	otherFrom, otherTo := p.old.serving(name), p.next.serving(name)
	switch {
	case otherFrom == nil || otherTo == nil || otherFrom == from || otherTo.isSameAs(otherFrom):
		return nil
	case p.old.hasWebhook || p.next.hasWebhook:
		return []Outcome{{Verdict: NotJudged, Version: name, Change: "conversion"}}
	case otherFrom.isSameAs(from) && otherTo.isSameAs(to):
		return nil
	}
	outcomes := p.follow(otherFrom, otherTo, otherFrom.holding(otherFrom.Converted(object)))
	return slices.DeleteFunc(outcomes, func(o Outcome) bool { return o.Existing })
}

// neverStored judges a manifest that OLD did not serve. The upgrade is not to blame for its faults.
func neverStored(to *version, object map[string]any) []Outcome {
	outcomes := (&trial{version: to, given: object, stored: to.Read(object)}).outcomes()
	for at := range outcomes {
		outcomes[at].Verdict, outcomes[at].Existing, outcomes[at].Edit = Invalid, true, nil
	}
	return outcomes
}

// holding returns the object with the version's apiVersion.
func (v *version) holding(object map[string]any) map[string]any {
	if object["apiVersion"] != v.APIVersion {
		object = maps.Clone(object)
		object["apiVersion"] = v.APIVersion
	}
	return object
}

// versionIn returns the version that an object, or an entry of its managedFields, names.
func versionIn(object map[string]any) string {
	apiVersion, _ := object["apiVersion"].(string)
	return apiVersion[strings.LastIndex(apiVersion, "/")+1:]
}

// managedVersions returns the versions in which clients have written the object.
func managedVersions(object map[string]any) (names []string) {
	metadata, _ := object["metadata"].(map[string]any)
	entries, _ := metadata["managedFields"].([]any)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		if name := versionIn(fields); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
