package finding

// The rules about the objects that an upgrade meets.
const (
	ObjectPruned    = "object-pruned"
	ObjectRetyped   = "object-retyped"
	ObjectStuck     = "object-stuck"
	ObjectFrozen    = "object-frozen"
	ObjectUnserved  = "object-unserved"
	StoredVersion   = "stored-version"
	ObjectInvalid   = "object-invalid"
	ObjectManagers  = "object-managers"
	ObjectNotJudged = "object-not-judged"
	ObjectDefaulted = "object-defaulted"
	PassedOver      = "passed-over"
)

var impactRules = []Rule{
	{Name: ObjectPruned, Doc: "The object loses a field: NEW prunes it when the object is read, and the next write makes that final. An error."},
	{Name: ObjectRetyped, Doc: "A stored value no longer has its field's type. A typed client cannot read the object, nor any list that holds it. An error."},
	{Name: ObjectStuck, Doc: "Every update is refused until the value is mended, even that of a label or a finalizer, so the object may never finish deleting. An error."},
	{Name: ObjectFrozen, Doc: "A label can change, but an edit of some other field, or a write of the status, is refused. " +
		"Ratcheting lets an invalid value by only while all that its constraint stands on is unchanged. An error."},
	{Name: ObjectUnserved, Doc: "NEW no longer serves the version of a manifest or a backup, so it cannot be applied; or NEW lacks the object's CRD. An error."},
	{Name: StoredVersion, Doc: "NEW drops a version that the installed CRD lists in status.storedVersions, so the cluster refuses NEW. An error."},
	{Name: ObjectInvalid, Doc: "Updates pass by ratcheting, but the object cannot be created again, as from a backup. A warning."},
	{Name: ObjectManagers, Doc: "The object's managedFields name a version that NEW drops, so each server-side apply to it fails. A warning."},
	{Name: ObjectNotJudged, Doc: "It takes the conversion webhook to tell what becomes of the object. `crdpatch verify --upgrade-from --webhook-command` runs it. A warning."},
	{Name: ObjectDefaulted, Doc: "The object gains a default when it is read. A note."},
	{Name: PassedOver, Doc: "Some files of --objects hold no Kubernetes object, such as a chart's values. A note."},
}

// ImpactNames returns the names of the rules that only impact reports.
func ImpactNames() (names []string) {
	for _, rule := range impactRules {
		names = append(names, rule.Name)
	}
	return names
}
