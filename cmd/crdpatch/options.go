package main

import (
	"os"

	"github.com/crdpatch/crdpatch"
)

// options returns the options that the shared flags set. A command adds its own.
func (g *globals) options(inputs []string) crdpatch.Options {
	return crdpatch.Options{
		Inputs:     inputs,
		Config:     g.config,
		NoConfig:   g.noConfig,
		Only:       g.only,
		Vars:       g.vars,
		Stdin:      os.Stdin,
		Kubeconfig: g.kubeconfig,
		Context:    g.context,
	}
}
