package upgrade

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// trial puts the writes of one object to one version of a CRD.
type trial struct {
	*version
	// given is what a fresh create sends. stored is what the server reads, and sent what it makes of a client's copy of that.
	given, stored, sent map[string]any
	// earlier is the same object under OLD, in the trial under NEW.
	earlier *trial

	// faults are in the order in which they were found, and known has the same ones. It is nil until they are sought.
	faults []fault
	known  faultSet
}

// outcomes returns the object's faults, and the edits that a new transition rule refuses.
func (t *trial) outcomes() (outcomes []Outcome) {
	faults := t.try()
	var had faultSet
	if len(faults) > 0 && t.earlier != nil {
		had = setOf(t.earlier.try())
	}
	for _, f := range faults {
		o := t.outcomeOf(f)
		o.Existing = slices.ContainsFunc(had.beside(f), func(old fault) bool { return old.isLike(f) && old.verdict.rank() <= f.verdict.rank() })
		outcomes = append(outcomes, o)
	}
	for _, f := range t.frozenByTransitions() {
		outcomes = append(outcomes, t.outcomeOf(f))
	}
	return outcomes
}

// try finds the faults, once, and gives each the verdict of the mildest write that it refuses.
func (t *trial) try() []fault {
	if t.known != nil {
		return t.faults
	}
	t.known = faultSet{}
	if t.sent == nil {
		t.sent = t.Read(t.stored)
	}
	t.given = t.Read(t.given)
	ofSent := t.inspect(t.sent, t.stored)
	ofGiven := ofSent
	if !isEqual(t.given, t.sent) {
		ofGiven = t.inspect(t.given, nil)
	}
	onCreate := t.refusingCreate(ofGiven, t.given)
	if len(onCreate)+len(ofSent.onUpdate) == 0 && (ofSent.isPlain || isEqual(t.given, t.sent)) {
		return nil
	}

	t.record(t.refusingUpdate(ofSent, withLabel(t.sent), false), Stuck, nil)
	if t.HasStatus {
		t.record(t.refusingUpdate(ofSent, t.sent, true), Frozen, &Edit{Object: t.sent, At: manifest.PathOf("status"), Status: true})
	}
	t.record(onCreate, Invalid, nil)
	if !isEqual(t.given, t.sent) {
		// A manifest may be valid, while a backup of what OLD stored of it is not.
		t.record(t.refusingCreate(ofSent, t.sent), Invalid, nil)
	}

	t.sharpen(setOf(ofSent.onUpdate))
	return t.faults
}

// sharpen finds, among the faults of the stored object, those that are Retyped, and those that an edit shows to be Frozen.
func (t *trial) sharpen(ofStored faultSet) {
	// A search takes time for all of the object. After a few for one constraint, its other values get the last result.
	const mostSearches = 8
	searches := map[*schema.Constraint][]*Edit{}
	for at, f := range t.faults {
		value, _ := schema.ValueAt(t.sent, f.at)
		switch {
		case !ofStored.has(f):
		case f.constraint.Keyword == "type" && value != nil:
			t.faults[at].verdict, t.faults[at].edit = Retyped, nil
		case f.verdict == Invalid && t.Ratchets(false):
			edits := searches[f.constraint]
			if len(edits) < mostSearches {
				edits = append(edits, t.refusedEdit(f))
				searches[f.constraint] = edits
			}
			if edit := edits[len(edits)-1]; edit != nil {
				t.faults[at].verdict, t.faults[at].edit = Frozen, edit
			}
		}
	}
}

// record gives a verdict to those of the faults that have none yet.
func (t *trial) record(faults []fault, verdict Verdict, edit *Edit) {
	for _, f := range faults {
		if !t.known.has(f) {
			f.verdict, f.edit = verdict, edit
			t.known.add(f)
			t.faults = append(t.faults, f)
		}
	}
}

// refusingCreate returns the faults that refuse a create, or the write of the status that follows it in a restore.
func (t *trial) refusingCreate(found inspection, object map[string]any) []fault {
	if found.isPlain {
		return withoutEchoes(found.onCreate)
	}
	return withBlockedRules(t.faultsBehind(t.askCreate(object), found.onCreate, object), found.onCreate)
}

func (t *trial) askCreate(object map[string]any) []apiserver.Refusal {
	created, refusals := t.Create(object)
	if t.HasStatus && object["status"] != nil {
		_, ofStatus := t.Replace(created, object, true)
		refusals = append(refusals, ofStatus...)
	}
	return refusals
}

// refusingUpdate returns the faults that refuse an update, of the object or of its status.
func (t *trial) refusingUpdate(found inspection, object map[string]any, status bool) []fault {
	isUnchanged := t.Unchanged(t.stored, object)
	unratcheted := slices.DeleteFunc(slices.Clone(found.onUpdate), func(f fault) bool {
		// A write of the status checks the keywords of the status alone, but the rules of all the object.
		isUnchecked := status && !f.isOfRule() && !manifest.PathOf("status").Covers(f.at)
		return isUnchecked || t.Ratchets(status) && !f.endsInError && !isTransition(f.constraint) && isUnchanged(f.at)
	})
	if found.isPlain && (!status || isEqual(t.stored, t.sent)) {
		return withoutEchoes(unratcheted)
	}
	_, refusals := t.Replace(t.stored, object, status)
	return withBlockedRules(t.faultsBehind(refusals, found.onUpdate, object), unratcheted)
}

// withoutEchoes drops the rules that end in an error beside a fault that keeps a server from running them, such as a missing field.
func withoutEchoes(faults []fault) []fault {
	if !slices.ContainsFunc(faults, fault.blocksRules) {
		return faults
	}
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.endsInError })
}

// withBlockedRules adds the false rules that the server did not get to. They refuse the write once the other faults are mended.
func withBlockedRules(faults, broken []fault) []fault {
	if slices.ContainsFunc(faults, fault.blocksRules) {
		for _, f := range broken {
			if f.isOfRule() && !f.endsInError && !slices.ContainsFunc(faults, f.is) {
				faults = append(faults, f)
			}
		}
	}
	return faults
}

func (t *trial) outcomeOf(f fault) Outcome {
	return Outcome{
		Verdict: f.verdict, Version: t.name, At: f.place(), Path: fieldOf(t.Schema, f.place()), Change: f.change(),
		Constraint: f.constraint, EndsInError: f.endsInError, Edit: f.edit, refusal: func() string { return t.wordsFor(f) },
	}
}

// wordsFor returns what upstream's validators say of a fault.
func (t *trial) wordsFor(f fault) string {
	refusals := f.refusals
	if len(refusals) == 0 {
		object, status := withLabel(t.sent), false
		if f.edit != nil {
			object, status = f.edit.Object, f.edit.Status
		}
		_, refusals = t.Replace(t.stored, object, status)
		refusals = slices.DeleteFunc(append(refusals, t.askCreate(t.given)...), func(r apiserver.Refusal) bool { return !r.IsFrom(f.constraint, f.at) })
	}
	if len(refusals) == 0 {
		return ""
	}
	return refusals[0].Brief()
}

// withLabel returns the object with one more label.
func withLabel(object map[string]any) map[string]any {
	path := manifest.PathOf("metadata", "labels", "edited")
	value, _ := schema.ValueAt(object, path)
	text, _ := value.(string)
	return schema.With(object, path, text+"x").(map[string]any)
}
