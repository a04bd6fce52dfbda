package envtest

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/servers"
)

// A server wants a core and half a gigabyte, and more of them gain little.
const mostJobs = 4

// settings are the options, with the config's verify section for those that are not set.
type settings struct {
	Options
	valid, invalid []input
	upgradeFrom    input
	planner        planner
}

func settle(options Options) (settings, error) {
	s := settings{Options: options}
	if s.Jobs < 0 {
		return s, fmt.Errorf("--jobs is %d; it must be at least 1", s.Jobs)
	}
	s.Jobs = cmp.Or(s.Jobs, min(runtime.GOMAXPROCS(0), mostJobs))
	if s.Progress == nil {
		s.Progress = func(string) {}
	}
	if s.EmbeddedCommand == nil {
		s.EmbeddedCommand = installedCommand()
	}
	if streams := slices.Concat(s.Build.Inputs, s.Valid, s.Invalid, []string{s.UpgradeFrom}); slices.Contains(streams[slices.Index(streams, "-")+1:], "-") {
		return s, errors.New("standard input (-) can be read only once")
	}
	cfg, err := pipeline.LoadConfig(pipeline.Options(s.Build))
	if err != nil {
		return s, err
	}
	section, dir := cfg.Verify, cfg.Dir
	s.valid = s.choose(s.Valid, section.Valid, dir)
	s.invalid = s.choose(s.Invalid, section.Invalid, dir)
	if s.upgradeFrom = (input{s.UpgradeFrom, s.Build.Dir}); s.UpgradeFrom == "" {
		s.upgradeFrom = input{section.UpgradeFrom, dir}
	}
	s.planner = planner{everyMinor: s.Available, hasEmbedded: len(s.EmbeddedCommand) > 0}
	named := s.Servers
	if len(named) == 0 {
		named = section.Servers
		// The config's servers are for all of its outputs, which flags can set aside.
		s.planner.lenient = len(s.Build.Only)+len(s.Build.Targets)+len(s.Build.Inputs) > 0
	}
	s.planner.named, err = servers.ParseSpecs(named)
	return s, err
}

func (s settings) choose(flags, configured []string, configDir string) []input {
	paths, dir := flags, s.Build.Dir
	if len(flags) == 0 {
		paths, dir = configured, configDir
	}
	var inputs []input
	for _, path := range paths {
		if in := (input{path, dir}); !slices.Contains(inputs, in) {
			inputs = append(inputs, in)
		}
	}
	return inputs
}
