package lint

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/manifest"
)

// A hint ends in a line of its own that can be pasted: a rule, a marker, or an entry of crdpatch.yaml's patches.

func (r *run) patchHint(what, operation string) string {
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
		return apiserver.Spell(text)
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

// pointerTo returns the JSON pointer to a node of a tree, or "".
func pointerTo(root, node *manifest.Node) string {
	for at, child := range root.Children {
		below := pointerTo(child, node)
		if child != node && below == "" {
			continue
		} else if root.Is(manifest.List) {
			return "/" + strconv.Itoa(at) + below
		}
		return "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(child.Key) + below
	}
	return ""
}

// removal and replacement spell a JSON patch.
func removal(root, node *manifest.Node) string {
	return "patch: " + yamlText(fmt.Sprintf("[{op: remove, path: %s}]", pointerTo(root, node)))
}

func replacement(root, node *manifest.Node, value string) string {
	return "patch: " + yamlText(fmt.Sprintf("[{op: replace, path: %s, value: %s}]", pointerTo(root, node), apiserver.Spell(value)))
}

// suggest names what a wrong name may be a slip for.
func suggest(wrong string, known []string) string {
	if nearest := manifest.Nearest(wrong, known); nearest != wrong {
		return nearest
	}
	return ""
}
