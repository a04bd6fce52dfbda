package main

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdpatch/crdpatch/compat"
)

// sourceNames are the strings in a release's source that could name a CEL function. A server says which do.
// Unlike a program that links the release, this needs no compile, and outlives changes to its Go API.
type sourceNames struct {
	// kubernetes are from Kubernetes' own CEL libraries, and celGo from those of cel-go.
	kubernetes, celGo sets.Set[string]
}

func (s sourceNames) all() sets.Set[string] { return s.kubernetes.Union(s.celGo) }

var (
	quotedName  = regexp.MustCompile(`"([a-z][A-Za-z0-9]*(?:\.[a-z][A-Za-z0-9]*)?)"`)
	importBlock = regexp.MustCompile(`(?s)\nimport \(.*?\)`)
	celGoLine   = regexp.MustCompile(`(?m)^\s*(\S+/cel-go) (v\S+)`)
)

func readSource(ctx context.Context, minor compat.Version) (sourceNames, error) {
	apiserver, err := download(ctx, fmt.Sprintf("k8s.io/apiserver@v0.%d", minor))
	if err != nil {
		return sourceNames{}, err
	}
	goMod, err := fs.ReadFile(apiserver, "go.mod")
	required := celGoLine.FindStringSubmatch(string(goMod))
	if required == nil {
		return sourceNames{}, cmp.Or(err, fmt.Errorf("the apiserver of %s does not require cel-go", minor))
	}
	celGo, err := download(ctx, required[1]+"@"+required[2])
	if err != nil {
		return sourceNames{}, err
	}
	return sourceNames{namesIn(apiserver, "pkg/cel/library"), namesIn(celGo, "cel", "ext", "common/overloads", "common/operators")}, nil
}

// download returns the files of a module. It runs outside this one, whose go.sum it would change.
func download(ctx context.Context, module string) (fs.FS, error) {
	command := exec.CommandContext(ctx, "go", "mod", "download", "-json", module)
	command.Dir = os.TempDir()
	output, err := command.Output()
	var got struct{ Path, Version, Zip, Error string }
	// A module for a newer Go comes with an error and is not unpacked, but its archive is there.
	if json.Unmarshal(output, &got) != nil || got.Zip == "" {
		return nil, fmt.Errorf("download %s: %s: %w", module, got.Error, err)
	}
	archive, err := zip.OpenReader(got.Zip) // it stays open until the command ends
	if err != nil {
		return nil, err
	}
	return fs.Sub(archive, got.Path+"@"+got.Version)
}

func namesIn(module fs.FS, packages ...string) sets.Set[string] {
	names := sets.New[string]()
	for _, dir := range packages {
		files, _ := fs.Glob(module, dir+"/*.go")
		for _, file := range files {
			if strings.HasSuffix(file, "_test.go") {
				continue
			}
			text, _ := fs.ReadFile(module, file)
			for line := range strings.Lines(importBlock.ReplaceAllString(string(text), "")) {
				code, _, _ := strings.Cut(line, "//")
				for _, match := range quotedName.FindAllStringSubmatch(code, -1) {
					names.Insert(match[1])
				}
			}
		}
	}
	return names
}
