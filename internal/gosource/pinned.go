package gosource

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// runPinned runs another release of controller-gen through the go command.
func (p *Packages) runPinned(ctx context.Context, options Options, channel *channel) (map[string][]byte, error) {
	version := options.version.Text()
	for _, gate := range slices.Sorted(maps.Keys(channel.named)) {
		return nil, &report.InputError{
			File: channel.named[gate].File, Line: channel.named[gate].Line,
			Message: fmt.Sprintf("gates need the controller-gen that crdpatch links, %s, and controllerGen.version asks for %s", LinkedVersion(), version),
			Hint:    "Remove controllerGen.version, or the +crdpatch markers.",
		}
	}
	dir, err := os.MkdirTemp("", "crdpatch-generated-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	args := []string{
		"run", generatorModule + "/cmd/controller-gen@" + options.release(), options.arguments(),
		"paths=" + strconv.Quote(p.Pattern), "output:crd:dir=" + strconv.Quote(dir),
	}
	if len(options.BuildTags) > 0 {
		args = append(args, "--load-build-tags="+tagList(options.BuildTags))
	}
	command := exec.CommandContext(ctx, "go", args...)
	// Older releases load a path only from within its module.
	command.Dir = p.Dir
	if filepath.IsAbs(p.Pattern) {
		command.Dir = strings.TrimSuffix(p.Pattern, "...")
	}
	if said, err := command.CombinedOutput(); err != nil {
		problem := manifest.ErrorAt(options.version, "controller-gen %s failed:\n%s", version, strings.TrimSpace(excerpt.Lines(withoutUsage(string(said)), 12)))
		problem.Hint = "It runs as `go run " + args[1] + "`, so your Go must be able to fetch and compile it."
		return nil, cmp.Or(ctx.Err(), error(problem))
	}
	entries, err := os.ReadDir(dir)
	files := map[string][]byte{}
	for _, entry := range entries {
		text, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
		files[entry.Name()], err = text, cmp.Or(err, readErr)
	}
	return files, err
}

func withoutUsage(said string) string {
	var kept strings.Builder
	said, _, _ = strings.Cut(said, "\nUsage:")
	for line := range strings.Lines(said) {
		if !strings.HasPrefix(line, "go: downloading") && !strings.HasPrefix(line, "run `controller-gen") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
