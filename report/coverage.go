package report

// Coverage says whether the cases of a run exercised one constraint of a schema.
type Coverage struct {
	CRD     string `json:"crd"`
	Version string `json:"version"`
	Path    string `json:"path"`
	Keyword string `json:"keyword"`
	// Rule is the expression, where Keyword is x-kubernetes-validations.
	Rule   string  `json:"rule,omitempty"`
	File   string  `json:"file,omitempty"`
	Line   int     `json:"line,omitempty"`
	Source *Source `json:"source,omitempty"`
	// Accepted is set when some case met the constraint, and Refused when some case broke it.
	Accepted bool `json:"accepted"`
	Refused  bool `json:"refused"`
}
