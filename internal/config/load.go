package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Find returns the crdpatch.yaml in dir or the nearest folder above it, up to the root of
// the repository. It returns "" when there is none.
func Find(dir string) (string, error) {
	current, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for up := ""; ; up = filepath.Join(up, "..") {
		path := filepath.Join(current, FileName)
		if found, err := os.Stat(path); err == nil {
			// The short name reads better in messages, but .. leads elsewhere from a symbolic link.
			short := filepath.Join(dir, up, FileName)
			if same, err := os.Stat(short); err == nil && os.SameFile(found, same) {
				return short, nil
			}
			return path, nil
		}
		if _, err := os.Stat(filepath.Join(current, ".git")); err == nil || filepath.Dir(current) == current {
			return "", nil
		}
		current = filepath.Dir(current)
	}
}

// Load reads and checks a config, and the small files that it names. vars win over its own.
// The error holds every fault, in the order of their lines. A config that comes with it lacks
// the faulty patches, and is good only for finding the faults that need an input.
func Load(path string, vars map[string]string) (*Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, &report.InputError{File: path, Message: "cannot read the config: " + cause(err).Error()}
	}
	return Parse(path, data, vars)
}

// Parse is Load, for a file's text.
func Parse(path string, data []byte, vars map[string]string) (*Config, error) {
	root, err := manifest.ParseNode(path, data)
	if err != nil {
		return nil, withQuotingHint(err, string(data))
	}
	config, err := FromNode(root, filepath.Dir(path), vars)
	if config != nil {
		config.File = path
	}
	return config, err
}

// withQuotingHint explains the syntax errors that paths, vars and templates invite.
func withQuotingHint(err error, text string) error {
	lines := strings.Split(text, "\n")
	if fault, ok := errors.AsType[*report.InputError](err); ok && fault.Hint == "" && fault.Line > 0 && fault.Line <= len(lines) {
		if line := lines[fault.Line-1]; strings.Contains(line, "*") || strings.Contains(line, "${") || strings.Contains(line, "{{") {
			fault.Hint = `Put quotes around a value with *, ${ or {{ in it, as in "**.ports[*]".`
		}
	}
	return err
}

// FromNode is Load, for a config that is part of another document. Its paths are relative to dir.
func FromNode(root *manifest.Node, dir string, vars map[string]string) (*Config, error) {
	root = root.Clone()
	if root == nil || root.Is(manifest.Null) {
		root = manifest.NewMap()
	}
	// Another format's keys would each be an error, and hide the one that matters.
	if version := root.Get("version"); version != nil && version.Text() != strconv.Itoa(formatVersion) {
		err := manifest.ErrorAt(version, "this crdpatch reads version %d of the file's format, not %s", formatVersion, describe(version))
		err.Hint = "Upgrade crdpatch. Kubernetes versions go in target."
		return nil, err
	}
	d := &decoder{dir: dir, faulty: map[*manifest.Node]bool{}}
	d.expandAll(root, vars)
	var file document
	d.decodeStruct(root, "the file", reflect.ValueOf(&file).Elem())
	config := &Config{Dir: dir, Top: Output{Settings: file.Settings, Source: root}, Check: file.Check, FailOn: file.FailOn}
	d.finish(&config.Top)
	config.Outputs = d.resolve(config.Top, file.Outputs)
	d.checkAllowances(config.Check.Allow)
	return config, inOrder(d.errs)
}

// inOrder joins errors by line, each once: an alias repeats the faults of its anchor.
func inOrder(errs []error) error {
	line := func(err error) int {
		if input, ok := errors.AsType[*report.InputError](err); ok {
			return input.Line
		}
		return 0
	}
	slices.SortStableFunc(errs, func(a, b error) int { return line(a) - line(b) })
	return errors.Join(report.Split(errors.Join(errs...))...)
}

// readText reads a file that the config names at a node.
func (d *decoder) readText(at *manifest.Node, name string) string {
	path := filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.dir, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		d.fail(at, "", "cannot read %s: %v", name, cause(err))
	}
	return strings.TrimPrefix(string(data), "\ufeff")
}

// cause strips the operation and the path from a file error, whose message has its own.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
