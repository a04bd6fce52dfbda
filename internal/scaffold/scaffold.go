// Package scaffold writes a project's first crdpatch.yaml. A survey of the files finds API packages, CRDs and scripts.
// A plan picks the inputs, outputs and patches from those, and is tried before it is written. For example,
// `controller-gen crd:maxDescLen=0` in a Makefile becomes `controllerGen: {maxDescLen: 0}`.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/crdpatch/crdpatch/internal/config"
	"github.com/crdpatch/crdpatch/report"
)

// Options are the choices that a project's files do not show.
type Options struct {
	Targets []string
	// FromGo generates the CRDs from the API packages even where the project has generated them itself.
	FromGo bool
}

// Result says what Init found and wrote. Its paths are relative to the config, with slashes.
type Result struct {
	Packages      []string `json:"packages,omitempty"`
	CRDs          []string `json:"crds,omitempty"`
	ControllerGen []string `json:"controllerGen,omitempty"`
	Kustomization string   `json:"kustomization,omitempty"`
	// MakeTarget is the target of the Makefile that runs controller-gen for the CRDs.
	MakeTarget string `json:"makeTarget,omitempty"`
	// FromGo is set when the config generates the CRDs, in place of the project's controller-gen.
	FromGo bool `json:"fromGo"`
	// Notes say what the user must look at.
	Notes []string `json:"notes,omitempty"`
}

// Init writes a config for the project in the folder of path. It fails if the file exists.
func Init(ctx context.Context, path string, options Options) (*Result, error) {
	exists := &report.InputError{File: path, Message: "the file already exists, and init overwrites nothing", Hint: "Edit it, or move it away first."}
	if _, err := os.Lstat(path); err == nil {
		return nil, exists
	}
	found, err := survey(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	plan, err := found.plan(ctx, options)
	if err != nil {
		return nil, err
	}
	text := plan.render()
	if _, err := plan.load(text); err != nil {
		return nil, fmt.Errorf("init wrote nothing, since its %s would not work:\n%w", config.FileName, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil, exists
	} else if err != nil {
		return nil, err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return &plan.Result, nil
}
