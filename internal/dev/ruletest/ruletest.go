// Package ruletest gives the tests of the passes over CEL a compiled rule to work on.
package ruletest

import (
	"fmt"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/manifest"
)

var compiler = compile.New()

// Entry returns a rule on an object with some fields. It panics where those are no YAML, so that an Example can call it.
func Entry(fields, rule string) compile.Entry {
	text := fmt.Sprintf("{type: object, properties: {%s}, x-kubernetes-validations: [{rule: %q}]}", fields, rule)
	root, err := manifest.ParseNode("schema.yaml", []byte(text))
	if err != nil {
		panic(err)
	}
	return compiler.Entries(root, false)[0]
}
