package scaffold

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/inline"
	"github.com/crdpatch/crdpatch/manifest"
)

const schemaURL = "https://raw.githubusercontent.com/crdpatch/crdpatch/main/docs/crdpatch.schema.json"

// render writes text, not nodes, because the comments are half of a first config.
func (p *plan) render() string {
	var text strings.Builder
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(&text, format+"\n", args...) }
	line("# yaml-language-server: $schema=%s", schemaURL)
	line("version: 1")
	if p.inputs != nil {
		line("\ninputs: %s", flowList(p.inputs))
	}
	if !p.FromGo && p.Packages != nil {
		line("# To generate the CRDs here, in place of your own controller-gen:")
		line("# inputs: %s", flowList(p.Packages))
	}
	if p.ControllerGen != nil && p.inputs != nil {
		line("controllerGen: %s # for Go inputs", flowOptions(p.ControllerGen))
	}
	if !p.FromGo && p.Packages != nil {
		line("\n# The Go types that read these CRDs' objects. check and verify hold the two to each other.")
		if !p.hasGoTypes {
			text.WriteString("# ")
		}
		line("goTypes: %s", flowList(p.Packages))
	}
	line("\n# The Kubernetes versions to support. With no target, nothing is lowered.")
	switch len(p.targets) {
	case 0:
		line("# target: 1.25..")
	case 1:
		line("target: %s", scalar(p.targets[0]))
	default:
		line("target: %s", flowList(p.targets))
	}
	line("\noutputs:")
	if p.FromGo {
		p.renderFolders(line)
		p.renderChannel(line)
	}
	if !p.FromGo || p.patches != nil || p.splits {
		line("  bundle:\n    path: %s", scalar(p.bundle))
		p.renderOwnInputs(line, "  ", p.folders...)
	}
	if p.patches != nil {
		line("    patches: # from %s", p.Kustomization)
	}
	for _, patch := range p.patches {
		margin := "      "
		if patch.broken != "" {
			margin += "# "
			line("%s%s", margin, patch.broken)
		}
		for _, each := range patchLines(patch.node) {
			line("%s%s", margin, each)
		}
	}
	if p.samples != "" {
		line("\nverify:\n  valid: %s", flowList([]string{p.samples}))
	}
	return text.String()
}

// renderFolders adds an output for each folder that is generated. Where there are several, each is named for its path.
func (p *plan) renderFolders(line func(format string, args ...any)) {
	for _, folder := range p.folders {
		name := "bases"
		if len(p.folders) > 1 {
			name = strings.Trim(notInName.ReplaceAllString(folder.path, "-"), "-")
		}
		line("  %s:\n    path: %s", scalar(cmp.Or(name, "bases")), scalar(folder.path))
		p.renderOwnInputs(line, "  ", folder)
		if p.splits {
			line("    target: null # the target needs several manifests, and this folder holds one")
		}
	}
}

// renderOwnInputs gives an output the packages of some folders, where the top level has no inputs.
func (p *plan) renderOwnInputs(line func(format string, args ...any), margin string, folders ...*crdFolder) {
	if p.inputs != nil {
		return
	}
	var packages []string
	for _, folder := range folders {
		packages = append(packages, folder.packages...)
	}
	line("%s  inputs: %s", margin, flowList(packages))
	if folders[0].options != nil {
		line("%s  controllerGen: %s", margin, flowOptions(folders[0].options))
	}
}

// renderChannel adds a second output with every gate on, or shows one in a comment.
func (p *plan) renderChannel(line func(format string, args ...any)) {
	margin, gates := "  ", p.gates
	if gates == nil {
		margin, gates = "  # ", []string{"Experimental"}
		line("%sA second channel, with the fields and kinds that are marked +crdpatch:gate=Experimental:", margin)
	}
	line("%sexperimental:", margin)
	line("%s  path: %s", margin, scalar(path.Join(path.Dir(p.folders[0].path), "experimental")))
	p.renderOwnInputs(line, margin, p.folders[0])
	line("%s  gates: %s", margin, flowList(gates))
	if !p.splits {
		line("%s  diff: {against: %s} # crdpatch diff proves that it accepts all that those CRDs do", margin, scalar(p.folders[0].path))
	}
}

func patchLines(patch *manifest.Node) (lines []string) {
	lead := "- "
	for _, entry := range patch.Entries() {
		if body := strings.TrimRight(inline.Escape(entry.Text()), "\n"); entry.Key == "patch" && strings.Contains(body, "\n") && body[0] > ' ' {
			lines = append(lines, lead+"patch: |")
			for each := range strings.SplitSeq(body, "\n") {
				lines = append(lines, "    "+each)
			}
		} else {
			lines = append(lines, lead+scalar(entry.Key)+": "+flow(entry))
		}
		lead = "  "
	}
	return lines
}

func flowList(texts []string) string {
	list, _ := manifest.FromValue(append([]string{}, texts...)) // strings always encode
	return flow(list)
}

func flowOptions(options []string) string {
	var parts []string
	for _, option := range options {
		name, value, hasValue := strings.Cut(option, "=")
		if !hasValue {
			value = "true"
		} else if _, err := strconv.Atoi(value); err != nil && value != "true" && value != "false" {
			value = scalar(value)
		}
		parts = append(parts, name+": "+value)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// scalar and flow spell a project's own text and values for the config.
func scalar(text string) string       { return inline.Escape(inline.Text(text)) }
func flow(node *manifest.Node) string { return inline.Escape(inline.YAML(node)) }
