package regular

// Name is a kind of name that Kubernetes checks with a pattern and a length.
type Name struct {
	Pattern   string
	MaxLength int64
}

// Label is the pattern of one label of a DNS name, without anchors.
const Label = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`

// The names of RFC 1123, as Kubernetes reads it.
var (
	DNSLabel     = Name{"^" + Label + "$", 63}
	DNSSubdomain = Name{"^" + Label + `(\.` + Label + ")*$", 253}
)
