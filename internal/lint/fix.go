package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// A hint ends in a line of its own that can be pasted: a rule, a marker, or an entry of crdpatch.yaml's patches.

func (r *review) patchHint(what, operation string) string {
	return fmt.Sprintf("%s with this patch:\n  - {crd: %s, %s}", what, r.Original.Name(), strings.ReplaceAll(operation, "${", "$${"))
}

func (v *version) fieldPatchHint(what, operation string) string {
	return v.patchHint(what, "version: "+v.name+", "+operation)
}

func markerHint(what string, markers ...string) string {
	return what + ":\n  // +" + strings.Join(markers, "\n  // +")
}

// yamlText spells text for flow YAML. Single quotes leave a pattern's backslashes alone.
func yamlText(text string) string {
	if strings.Contains(text, "'") {
		return schema.Spell(text)
	}
	return "'" + text + "'"
}

func goText(text string) string {
	if strings.ContainsAny(text, `"\`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

func patchPath(path manifest.Path) string { return yamlText(cmp.Or(path.String(), ".")) }

// pointerTo returns the JSON pointer to a node of a tree.
func pointerTo(root, node *manifest.Node) (pointer string) {
	for _, key := range finding.KeysTo(root, node) {
		pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
	}
	return pointer
}

func replacement(root, node *manifest.Node, value string) string {
	return "patch: " + yamlText(fmt.Sprintf("[{op: replace, path: %s, value: %s}]", pointerTo(root, node), schema.Spell(value)))
}

// suggest names what a wrong name may be a slip for.
func suggest(wrong string, known []string) string {
	if nearest := manifest.Nearest(wrong, known); nearest != wrong {
		return nearest
	}
	return ""
}

// removed is an entry that the hint of a finding takes out.
type removed struct {
	node    *manifest.Node
	finding int
}

// removalHint starts the hint of the next finding. spellRemovals ends it.
func (r *review) removalHint(what string, node *manifest.Node) string {
	for holder := range r.Original.Root.All() {
		if slices.Contains(holder.Children, node) && !r.isGenerated(node) {
			r.removals[holder] = append(r.removals[holder], removed{node, len(r.findings)})
			return what
		}
	}
	return what + "."
}

// spellRemovals gives all that goes from one list a single patch, since each removal shifts the items after it.
func (r *review) spellRemovals() {
	for holder, entries := range r.removals {
		var gone []*manifest.Node
		for _, child := range slices.Backward(holder.Children) {
			if slices.ContainsFunc(entries, func(entry removed) bool { return entry.node == child }) {
				gone = append(gone, child)
			}
		}
		for _, entry := range entries {
			f := &r.findings[entry.finding]
			f.Hint = r.patchHint(f.Hint, removal(r.Original.Root, gone...))
		}
	}
}

func removal(root *manifest.Node, nodes ...*manifest.Node) string {
	var operations []string
	for _, node := range nodes {
		operations = append(operations, "{op: remove, path: "+pointerTo(root, node)+"}")
	}
	return "patch: " + yamlText("["+strings.Join(operations, ", ")+"]")
}
