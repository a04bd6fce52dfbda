package compat

// The features of CEL rules.
const (
	CEL Feature = "cel"
)

var celRows = []row{
	{feature: CEL, title: "x-kubernetes-validations", gaps: []gap{before(25, Dropped)}},
}
