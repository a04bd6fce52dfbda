package gosource

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/crdpatch/crdpatch/report"
)

var goPosition = regexp.MustCompile(`^(.+?):([0-9]+)(?::[0-9]+)?$`)

// packageFaults returns what is wrong in the packages, one fault for each line.
func (p *Packages) packageFaults() error {
	const mostFaults = 50
	roots := p.runtime.Roots
	var found []packages.Error
	var raw []*packages.Package
	for _, root := range roots {
		raw = append(raw, root.Package)
	}
	packages.Visit(raw, nil, func(pkg *packages.Package) {
		for _, err := range pkg.Errors {
			// The generator checks only the types that it needs, so its type errors mean nothing.
			if err.Kind != packages.TypeError {
				found = append(found, err)
			}
		}
	})
	if !slices.ContainsFunc(found, func(err packages.Error) bool { return err.Kind != packages.UnknownError }) {
		found = slices.Concat(p.faults(), found)
	}
	var errs []error
	seen := map[report.InputError]bool{}
	for _, err := range found {
		fault := &report.InputError{File: p.Name, Message: strings.Replace(err.Msg, "re-run with crd:allowDangerousTypes=true", "set controllerGen: {allowDangerousTypes: true} in crdpatch.yaml", 1)}
		place := *fault
		if position := goPosition.FindStringSubmatch(err.Pos); position != nil {
			fault.File = p.faultyFile(position[1])
			fault.Line, _ = strconv.Atoi(position[2])
			place = report.InputError{File: fault.File, Line: fault.Line}
		}
		if !seen[place] && len(errs) < mostFaults {
			seen[place], errs = true, append(errs, fault)
		}
	}
	return errors.Join(errs...)
}

func (p *Packages) faultyFile(path string) string {
	// The go command's own errors name files from the folder that it ran in.
	for _, root := range p.runtime.Roots {
		for _, file := range root.GoFiles {
			if !filepath.IsAbs(path) && strings.HasSuffix(file, string(filepath.Separator)+path) {
				path = file
			}
		}
	}
	return p.fileName(path)
}
