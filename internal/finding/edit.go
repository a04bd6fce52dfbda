package finding

import (
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const validations = "x-kubernetes-validations"

// SetKeyword gives a field's schema a keyword, in place of any that it has.
func SetKeyword(field manifest.Path, keyword string, value *manifest.Node) report.Edit {
	return report.Edit{Op: report.Set, Path: field.String(), Keys: []string{keyword}, Value: value.JSON()}
}

// RemoveKeyword takes a keyword out of a field's schema.
func RemoveKeyword(field manifest.Path, keyword string) report.Edit {
	return report.Edit{Op: report.Remove, Path: field.String(), Keys: []string{keyword}}
}

// RemoveField takes a field out of its object's properties, and out of those that it requires.
func RemoveField(field manifest.Path) report.Edit {
	return report.Edit{Op: report.Remove, Path: field.String()}
}

// AddRule appends a CEL rule to those of a field.
func AddRule(field manifest.Path, rule, message string) report.Edit {
	entry := manifest.NewMap()
	entry.Set("rule", manifest.NewString(rule))
	if message != "" {
		entry.Set("message", manifest.NewString(message))
	}
	return report.Edit{Op: report.Append, Path: field.String(), Keys: []string{validations}, Value: entry.JSON()}
}

// SetInRule sets one key, such as rule or message, of the field's CEL rule at an index.
func SetInRule(field manifest.Path, index int, key, text string) report.Edit {
	return report.Edit{Op: report.Set, Path: field.String(), Keys: []string{validations, strconv.Itoa(index), key}, Value: manifest.NewString(text).JSON()}
}

// RemoveRule takes out the field's CEL rule at an index.
func RemoveRule(field manifest.Path, index int) report.Edit {
	return report.Edit{Op: report.Remove, Path: field.String(), Keys: []string{validations, strconv.Itoa(index)}}
}

// SetNode replaces any node of a CRD, such as a column's type. root is the CRD's own.
func SetNode(root, node, value *manifest.Node) report.Edit {
	return report.Edit{Op: report.Set, Keys: KeysTo(root, node), Value: value.JSON()}
}

// RemoveNode takes any node out of a CRD, such as a short name.
func RemoveNode(root, node *manifest.Node) report.Edit {
	return report.Edit{Op: report.Remove, Keys: KeysTo(root, node)}
}

// RespellNode writes a bare scalar so that every YAML reader gives it the meaning that kubectl does.
func RespellNode(root, node *manifest.Node) report.Edit {
	return report.Edit{Op: report.Respell, Keys: KeysTo(root, node)}
}

// KeysTo returns the keys and list indexes that lead from root to a node below it, or nil.
func KeysTo(root, node *manifest.Node) []string {
	for at, child := range root.Children {
		below := KeysTo(child, node)
		if child != node && below == nil {
			continue
		}
		if root.Is(manifest.List) {
			return slices.Insert(below, 0, strconv.Itoa(at))
		}
		return slices.Insert(below, 0, child.Key)
	}
	return nil
}
