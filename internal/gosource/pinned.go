package gosource

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/genall/help"

	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// pinnedRelease is what a release of controller-gen says of itself.
type pinnedRelease struct {
	version string
	markers []help.MarkerDoc
}

// knows reports whether the release takes a marker at its place.
func (r *pinnedRelease) knows(m *marker) bool {
	name, _, _ := strings.Cut(m.text[1:], "=")
	// The last part may be the name of an argument.
	owner := name[:max(strings.LastIndex(name, ":"), 0)]
	return m.node != nil && slices.ContainsFunc(r.markers, func(known help.MarkerDoc) bool {
		return (known.Name == name || known.Name == owner) && known.Target == targetOf(m.node).String()
	})
}

// runPinned runs another release of controller-gen through the go command, and asks it for its markers.
func (p *Packages) runPinned(ctx context.Context, options Options, channel *channel) (map[string][]byte, *pinnedRelease, error) {
	version := options.version.Text()
	for _, gate := range slices.Sorted(maps.Keys(channel.named)) {
		return nil, nil, &report.InputError{
			File: channel.named[gate].File, Line: channel.named[gate].Line,
			Message: fmt.Sprintf("gates need the controller-gen that crdpatch links, %s, and controllerGen.version asks for %s", LinkedVersion(), version),
			Hint:    "Remove controllerGen.version, or the +crdpatch markers.",
		}
	}
	dir, err := os.MkdirTemp("", "crdpatch-generated-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	args := []string{options.arguments(), "paths=" + strconv.Quote(p.Pattern), "output:crd:dir=" + strconv.Quote(dir)}
	if len(options.BuildTags) > 0 {
		args = append(args, "--load-build-tags="+tagList(options.BuildTags))
	}
	if _, err := p.goRun(ctx, options, args...); err != nil {
		return nil, nil, err
	}
	listed, err := p.goRun(ctx, options, "crd", "-wwww")
	if err != nil {
		return nil, nil, err
	}
	var categories []help.CategoryDoc
	if err := json.Unmarshal(listed, &categories); err != nil {
		return nil, nil, manifest.ErrorAt(options.version, "controller-gen %s did not list its markers: %v", version, err)
	}
	release := &pinnedRelease{version: options.release()}
	for _, category := range categories {
		release.markers = append(release.markers, category.Markers...)
	}
	entries, err := os.ReadDir(dir)
	files := map[string][]byte{}
	for _, entry := range entries {
		text, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
		files[entry.Name()], err = text, cmp.Or(err, readErr)
	}
	return files, release, err
}

// goRun returns what the pinned release prints.
func (p *Packages) goRun(ctx context.Context, options Options, args ...string) ([]byte, error) {
	program := generatorModule + "/cmd/controller-gen@" + options.release()
	command := exec.CommandContext(ctx, "go", append([]string{"run", program}, args...)...)
	// Older releases load a path only from within its module.
	command.Dir = p.Dir
	if filepath.IsAbs(p.Pattern) {
		command.Dir = strings.TrimSuffix(p.Pattern, "...")
	}
	var said strings.Builder
	command.Stderr = &said
	printed, err := command.Output()
	if err != nil {
		problem := manifest.ErrorAt(options.version, "controller-gen %s failed:\n%s", options.version.Text(), strings.TrimSpace(excerpt.Lines(withoutUsage(said.String()), 12)))
		problem.Hint = "It runs as `go run " + program + "`, so your Go must be able to fetch and compile it."
		return nil, cmp.Or(ctx.Err(), error(problem))
	}
	return printed, nil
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
