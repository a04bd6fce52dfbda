package main

import (
	"os"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/config"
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

// loadConfig returns the config that the flags name, or nil when there is none.
func (g *globals) loadConfig() (*config.Config, error) {
	if g.noConfig {
		return nil, nil
	}
	path := g.config
	if path == "" {
		var err error
		if path, err = config.Find("."); path == "" {
			return nil, err
		}
	}
	return config.Load(path, g.vars)
}
