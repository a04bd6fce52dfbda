package patches

import (
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var formatRule = Rule{
	Name: "format",
	Doc: "A string format is removed where the server reads it more strictly than today's do, and so refuses good values. " +
		"A format that a release does not enforce stays, with a note.",
	Features: []compat.Feature{compat.HostnameFormat, compat.EmailFormat, compat.UUIDFormat, compat.NameFormat},
	inSchema: func(_ crd, f *manifest.Field) []use {
		var feature compat.Feature
		switch formatName(f.Schema) {
		case "hostname":
			feature = compat.HostnameFormat
		case "email":
			feature = compat.EmailFormat
		case "uuid", "uuid3", "uuid4", "uuid5":
			feature = compat.UUIDFormat
		case "k8sshortname", "k8slongname":
			feature = compat.NameFormat
		default:
			return nil
		}
		return keyUse(f.Schema, "format", feature)
	},
	lower: each(func(l *lowering, u use) { l.loosen(u, "format "+u.node.Value) }),
}

// formatName returns a format as servers look it up: without its dashes.
func formatName(schema *manifest.Node) string {
	return strings.ReplaceAll(schema.Get("format").Text(), "-", "")
}

// loosen removes the used keyword, or the oneOf or not that depends on it.
func (l *lowering) loosen(u use, what string) {
	if junctor := inverting(u.field); junctor != nil {
		what = "the " + junctor.Name + " that holds " + what
	}
	loosen(u.field, u.node.Key)
	l.weakened(u, report.Validation, what+" removed")
}

var typelessFormatRule = Rule{
	Name: "typeless-format",
	Doc: "On old servers a format without a type refuses all but strings and lists. " +
		"It moves into the branch for strings where there is one, and is otherwise removed.",
	Features: []compat.Feature{compat.TypelessFormat},
	inSchema: func(_ crd, f *manifest.Field) []use {
		if isZero(f.Schema.Get("format")) || f.Schema.Get("type") != nil || f.Schema.Get(xIntOrString).IsTrue() {
			return nil
		}
		if name := typeOf(f); name == "string" || name == "array" {
			return nil
		}
		return keyUse(f.Schema, "format", compat.TypelessFormat)
	},
	lower: each(func(l *lowering, u use) {
		schema, name := u.holder, "format "+u.node.Value
		switch {
		case !strfmt.Default.ContainsName(u.node.Value):
			schema.Delete("format")
			l.lossless(u, name+" removed, which says nothing without a type")
		case schema.Get("anyOf").Equal(integerOrString()) && !slices.ContainsFunc(schema.Entries(), isExtension):
			move(schema, "format", schema.Get("anyOf").Children[1], "format")
			l.lossless(u, name+" moved into the branch for strings")
		default:
			l.loosen(u, name)
		}
	}),
}

func isExtension(entry *manifest.Node) bool { return strings.HasPrefix(entry.Key, "x-kubernetes-") }
