package envtest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"runtime"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/servers"
)

// A server wants a core and half a gigabyte, and more of them gain little.
const mostJobs = 4

// settings are the options, with their defaults and the config.
type settings struct {
	Options
	config *config.Config
}

func settle(options Options) (s settings, err error) {
	s.Options = options
	streams := slices.Concat(s.Build.Inputs, s.Valid, s.Invalid, s.earlier())
	switch {
	case s.Jobs < 0:
		return s, fmt.Errorf("--jobs is %d; it must be at least 1", s.Jobs)
	case slices.Contains(streams[slices.Index(streams, "-")+1:], "-"):
		return s, errors.New("standard input (-) can be read only once")
	case s.MinCoverage != nil && !(*s.MinCoverage >= 0 && *s.MinCoverage <= 100):
		return s, fmt.Errorf("--min-coverage is %v; it must be from 0 to 100", *s.MinCoverage)
	case s.WebhookCommand != "" && s.Webhook != nil:
		return s, errors.New("give a webhook's command or its handler, not both")
	}
	s.Jobs = cmp.Or(s.Jobs, min(runtime.GOMAXPROCS(0), mostJobs))
	if s.Progress == nil {
		s.Progress = func(string) {}
	}
	if s.Watch == nil {
		s.Watch = func(step Step) { s.tell(step) }
	}
	if s.EmbeddedCommand == nil {
		s.EmbeddedCommand = installedCommand()
	}
	if _, err := servers.ParseSpecs(s.Servers); err != nil {
		return s, err
	}
	s.config, err = pipeline.LoadConfig(pipeline.Options(s.Build))
	return s, err
}

// tell gives Progress the steps that are worth a line.
func (s settings) tell(step Step) {
	if line := step.Line(); line != "" {
		s.Progress(line)
	}
}

// earlier returns the releases to upgrade through, the oldest first.
func (o Options) earlier() []string {
	if o.UpgradeFrom == "" {
		return o.UpgradeHistory
	}
	return append(slices.Clip(o.UpgradeHistory), o.UpgradeFrom)
}

// plannerFor takes an output's servers from the flags, or else from its verify section.
func (s settings) plannerFor(section config.Verify) (p planner, err error) {
	p = planner{everyMinor: s.Available, hasEmbedded: len(s.EmbeddedCommand) > 0}
	named := s.Servers
	if len(named) == 0 {
		named = section.Servers
		// The config's servers are for all of its outputs, which flags can set aside.
		p.lenient = len(s.Build.Only)+len(s.Build.Targets)+len(s.Build.Inputs) > 0
	}
	p.named, err = servers.ParseSpecs(named)
	return p, err
}

// input is a path, and the folder that it is relative to.
type input struct {
	path, dir string
	// isOptional is set for a path of the config when the run leaves outputs out.
	isOptional bool
}

func (s settings) choose(flags, configured []string) []input {
	paths, in := flags, input{dir: s.Build.Dir}
	if len(flags) == 0 {
		paths, in = configured, input{dir: s.config.Dir, isOptional: len(s.Build.Only) > 0}
	}
	var inputs []input
	for _, in.path = range paths {
		if !slices.Contains(inputs, in) {
			inputs = append(inputs, in)
		}
	}
	return inputs
}
