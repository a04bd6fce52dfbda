package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/internal/krm"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// RunFunction builds the ResourceList on Options.Stdin, and returns the one to reply with.
func RunFunction(ctx context.Context, options Options) (reply []byte, findings []report.Finding, err error) {
	if options.Stdin == nil {
		return nil, nil, errors.New("a function reads a ResourceList from standard input, and there is none")
	}
	data, err := io.ReadAll(io.LimitReader(options.Stdin, manifest.MaxFileSize+1))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read standard input: %w", err)
	}
	list, err := krm.Parse(data)
	if err != nil {
		return nil, nil, err
	}
	cfg, out, err := functionConfig(list.Settings, &options)
	unknown, wrongType := source.Check(list.Objects)
	if err := errors.Join(err, wrongType); err != nil {
		return nil, nil, err
	}
	p := newProject(cfg, options)
	p.sawUnknownKey.Store(len(unknown) > 0)
	if len(list.Objects) > 0 || len(out.Inputs) == 0 {
		p.given = append([]*manifest.Object{}, list.Objects...)
	}
	others := slices.DeleteFunc(slices.Clone(cfg.Outputs), func(o config.Output) bool { return o.Name == out.Name })
	result, err := p.buildOutputs(ctx, []config.Output{out}, others)
	if err != nil {
		return nil, nil, err
	}
	built := result.Outputs[0]
	result.Findings = append(result.Findings, p.goFindings()...)
	p.finish(&report.Report{Findings: result.Findings}, options.FailOn)
	if len(built.Variants) > 1 {
		return nil, nil, &report.InputError{
			Message: fmt.Sprintf("a function returns one manifest, but the target needs %d: %s", len(built.Variants), spell(built.ranges())),
			Hint:    "Give each of these ranges an overlay of its own.",
		}
	}
	for at := range result.Findings {
		// The list is a stream that the user never sees.
		if f := &result.Findings[at]; f.File == krm.FileName {
			f.File, f.Line = "", 0
		}
	}
	objects := built.Variants[0].Objects
	if report.Failed(result.Findings) {
		objects = list.Objects
	}
	return list.Reply(objects, result.Findings), result.Findings, nil
}

// functionConfig reads settings that are either a config's own keys, or a pointer to a config
// file: config, output and target. With no settings, the nearest file applies.
func functionConfig(settings *manifest.Node, options *Options) (cfg *config.Config, out config.Output, err error) {
	file, name := settings.Delete("config"), settings.Delete("output")
	if file == nil && name == nil && len(settings.Children) > 0 {
		cfg, err = config.FromNode(settings, options.Dir, options.Vars)
		err = errors.Join(err, bareFractions(settings, false))
		if outputs := settings.Get("outputs"); outputs != nil && len(options.Only) == 0 {
			err = errors.Join(err, manifest.ErrorAt(outputs, "a function has one output; move that output's keys to the top level"))
		}
	} else {
		if target := settings.Delete("target"); target != nil && len(options.Targets) == 0 {
			options.Targets = target.Texts()
			if !target.Is(manifest.List) {
				options.Targets = []string{target.Literal()}
			}
		}
		if len(settings.Children) > 0 {
			return nil, out, manifest.ErrorAt(settings.Children[0], "beside config or output, the function takes only target; move %s into the config file", settings.Children[0].Key)
		}
		if options.Config == "" {
			options.Config = file.Text()
		}
		cfg, err = LoadConfig(*options)
	}
	if err != nil {
		return nil, out, err
	}
	if name != nil && len(options.Only) == 0 {
		options.Only = []string{name.Text()}
	}
	chosen := []config.Output{cfg.Top}
	if len(options.Only) > 0 {
		chosen, _, err = SelectOutputs(cfg, *options)
	}
	switch {
	case err != nil:
		return nil, out, err
	case len(chosen) > 1:
		return nil, out, errors.New("a function builds one output; give --only once")
	case chosen[0].Helm != nil:
		return nil, out, chosen[0].Errorf("helm", "a function returns objects, and cannot return a Helm template")
	}
	return cfg, chosen[0], nil
}

// bareFractions refuses a number such as 1.2 where text is wanted: it may have been written as 1.20.
func bareFractions(node *manifest.Node, isText bool) error {
	isText = isText || slices.Contains([]string{"target", "before", "since", "vars", "labels", "annotations"}, node.Key)
	if _, fraction, _ := strings.Cut(node.Value, "."); isText && node.Is(manifest.Number) && len(fraction) == 1 {
		return manifest.ErrorAt(node, "put %s in quotes, as you wrote it: kustomize drops a number's last zero", node.Value)
	}
	var errs []error
	for _, child := range node.Children {
		if child.Key != "schema" && child.Key != "versions" {
			errs = append(errs, bareFractions(child, isText))
		}
	}
	return errors.Join(errs...)
}
