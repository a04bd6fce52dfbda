package source

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdpatch/crdpatch/report"
)

var goPosition = regexp.MustCompile(`^(.+?):([0-9]+)(?::[0-9]+)?$`)

// packageFaults returns what is wrong in the packages, one fault for each line. name is the input's.
func (r reader) packageFaults(ctx context.Context, roots []*loader.Package, name string) error {
	var found []packages.Error
	var raw []*packages.Package
	for _, root := range roots {
		raw = append(raw, root.Package)
	}
	packages.Visit(raw, nil, func(p *packages.Package) {
		for _, err := range p.Errors {
			// The generator checks only the types that it needs, so its type errors mean nothing.
			if err.Kind != packages.TypeError {
				found = append(found, err)
			}
		}
	})
	if !slices.ContainsFunc(found, func(err packages.Error) bool { return err.Kind != packages.UnknownError }) {
		for _, root := range roots {
			found = append(confirmed(ctx, root, suspectedErrors(root)), found...)
		}
	}
	var errs []error
	seen := map[report.InputError]bool{}
	for _, err := range found {
		fault := &report.InputError{File: name, Message: err.Msg}
		place := *fault
		if position := goPosition.FindStringSubmatch(err.Pos); position != nil {
			fault.File = r.goFileName(position[1], roots)
			fault.Line, _ = strconv.Atoi(position[2])
			place = report.InputError{File: fault.File, Line: fault.Line}
		}
		if !seen[place] && len(errs) < maxFaults {
			seen[place], errs = true, append(errs, fault)
		}
	}
	return errors.Join(errs...)
}

func (r reader) goFileName(path string, roots []*loader.Package) string {
	// The go command's own errors name files from the folder that it ran in.
	for _, root := range roots {
		for _, file := range root.GoFiles {
			if !filepath.IsAbs(path) && strings.HasSuffix(file, string(filepath.Separator)+path) {
				path = file
			}
		}
	}
	if name := r.label(path); name != path {
		return name
	}
	if here, err := filepath.Abs("."); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
