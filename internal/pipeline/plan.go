package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/helm"
	"github.com/crdpatch/crdpatch/internal/olm"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// plan is what to build for one output: the config's settings, with the flags over them.
type plan struct {
	config.Output
	// Paths from a flag start at Options.Dir, and those from the config at its folder.
	inputDir, targetDir, pathDir string
	targetIsFlag, pathIsFlag     bool

	// targets holds the zero target when there is none.
	targets []compat.Target
	path    output.Path
	// read holds the objects before any edit.
	read []*manifest.Object
	// template is nil but for a Helm output.
	template *helm.Template
	// templated holds the objects of each variant of a Helm output, with a stand-in word for each {{ }}.
	templated map[compat.Target][]*manifest.Object
}

// LoadConfig returns an empty config where there is no file.
func LoadConfig(options Options) (*config.Config, error) { return loadConfig(options, nil) }

func loadConfig(options Options, overlay output.Overlay) (cfg *config.Config, err error) {
	path := Within(options.Dir, options.Config)
	if path == "" && !options.NoConfig {
		if path, err = config.Find(cmp.Or(options.Dir, ".")); err != nil {
			return nil, err
		}
	}
	if path == "" || options.NoConfig {
		return &config.Config{Dir: options.Dir}, nil
	}
	if edited, ok := overlay.Lookup(path); ok {
		return config.Parse(path, edited, options.Vars)
	}
	return config.Load(path, options.Vars)
}

// Within returns a path that starts at a folder.
func Within(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// SelectOutputs returns the outputs to build, and those that Options.Only leaves out.
func SelectOutputs(cfg *config.Config, options Options) (chosen, skipped []config.Output, err error) {
	switch onlyTop := len(options.Inputs) > 0 || options.Output != ""; {
	case onlyTop && len(options.Only) > 0:
		return nil, nil, errors.New("--only picks outputs of the config, which do not apply with INPUT or -o")
	case len(cfg.Outputs) == 0 && len(options.Only) > 0:
		return nil, nil, errors.New("--only picks outputs of crdpatch.yaml, and there are none")
	case onlyTop || len(cfg.Outputs) == 0:
		return []config.Output{cfg.Top}, nil, nil
	}
	var names []string
	for _, out := range cfg.Outputs {
		names = append(names, out.Name)
		if len(options.Only) == 0 || slices.Contains(options.Only, out.Name) {
			chosen = append(chosen, out)
		} else {
			skipped = append(skipped, out)
		}
	}
	var errs []error
	for _, name := range options.Only {
		if !slices.Contains(names, name) {
			errs = append(errs, &report.InputError{Message: fmt.Sprintf("--only: the config has no output %q", name), Hint: edit.Suggest(name, names)})
		}
	}
	return chosen, skipped, errors.Join(errs...)
}

func newPlan(out config.Output, configDir string, options Options) *plan {
	p := &plan{Output: out, inputDir: configDir, targetDir: configDir, pathDir: configDir, templated: map[compat.Target][]*manifest.Object{}}
	if len(options.Inputs) > 0 {
		p.Inputs, p.inputDir = options.Inputs, options.Dir
	}
	p.targetIsFlag = len(options.Targets) > 0
	if p.targetIsFlag {
		p.Target, p.targetDir = options.Targets, options.Dir
	}
	p.pathIsFlag = options.Output != ""
	if p.pathIsFlag {
		p.Path, p.pathDir = options.Output, options.Dir
	}
	if len(p.Inputs) == 0 {
		for _, dir := range p.targetFolders(bundlePrefix) {
			p.Inputs, p.inputDir = append(p.Inputs, olm.Manifests(dir)), p.targetDir
		}
	}
	p.Split = p.Split || options.Split
	if options.Helm && p.Helm == nil {
		p.Helm = &config.Helm{}
	}
	if options.AsIs {
		p.Patches, p.AllowLoss, p.Size, p.Helm, p.Split = nil, nil, nil, nil, false
	}
	return p
}

// targetFolders returns the DIR of each target of one kind, such as chart:DIR. They start at targetDir.
func (p *plan) targetFolders(prefix string) (dirs []string) {
	for _, text := range p.Target {
		if dir, ok := strings.CutPrefix(text, prefix); ok && !slices.Contains(dirs, cmp.Or(dir, ".")) {
			dirs = append(dirs, cmp.Or(dir, "."))
		}
	}
	return dirs
}

// at puts errors that have no line on the line of the output's key, unless a flag stood in for the key.
func (p *plan) at(key string, err error) error {
	if key == "path" && p.pathIsFlag || key == "target" && p.targetIsFlag {
		return err
	}
	errs := report.Split(err)
	for at, problem := range errs {
		input, isInput := errors.AsType[*report.InputError](problem)
		switch {
		case !isInput:
			errs[at] = p.Errorf(key, "%v", problem)
		case input.Line == 0:
			placed := p.Errorf(key, "%v", &report.InputError{File: input.File, Message: input.Message})
			placed.Hint = input.Hint
			errs[at] = placed
		}
	}
	return errors.Join(errs...)
}

func (p *plan) title() string {
	if p.Name == "" {
		return "the output"
	}
	return "the output " + p.Name
}
