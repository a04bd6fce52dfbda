package compat

// What a server does with the objects that it holds. No CRD asks for these, so Features leaves them out.
const (
	// Ratcheting lets an update keep a value that has become invalid, as long as it does not change.
	Ratcheting Feature = "ratcheting"
	// StatusRatcheting is the same for a write to /status. Without it, such a write runs each CEL rule of the whole object.
	StatusRatcheting Feature = "status-ratcheting"
	// NullPruning drops a null from a field that is not nullable, or gives it the default. Without it, the null is refused.
	NullPruning Feature = "null-pruning"
)

var updateRows = []row{
	{feature: Ratcheting, title: "ratcheting", gaps: []gap{before(30, Ignored)}},
	{feature: StatusRatcheting, title: "ratcheting of the status subresource", gaps: []gap{before(33, Ignored)}},
	{feature: NullPruning, title: "the pruning of nulls", gaps: []gap{before(20, Ignored)}},
}
