package report

// Stored says what a breaking change does to an object that was stored before it.
type Stored string

// Each has the meaning of impact's rule of that name, such as object-pruned.
const (
	Pruned  Stored = "pruned"
	Retyped Stored = "retyped"
	Stuck   Stored = "stuck"
	Frozen  Stored = "frozen"
	Invalid Stored = "invalid"
)

// fate words Stored, or is empty where no stored object was tried.
func (f Finding) fate() string {
	if f.StoredOn == "" {
		return ""
	}
	return "On " + f.StoredOn + ", a stored object that this hits " + map[Stored]string{
		"":      "loses nothing, and can still be updated.",
		Pruned:  "is pruned: it loses the value.",
		Retyped: "is retyped: a typed client cannot read it.",
		Stuck:   "is stuck: every update is refused, even of a label.",
		Frozen:  "is frozen: a label can change, but edits of other fields are refused.",
		Invalid: "is invalid: updates pass, but it cannot be created again.",
	}[f.Stored]
}
