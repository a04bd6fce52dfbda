package patches

import (
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var formatRule = rule{
	name: "format",
	inSchema: func(_ definition, f *manifest.Field) []use {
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
			if inverting(f) != nil {
				feature = compat.InvertedNameFormat
			}
		case "cidr":
			feature = compat.CIDRFormat
			if inverting(f) != nil {
				feature = compat.InvertedCIDRFormat
			}
		default:
			return nil
		}
		return keyUse(f.Schema, "format", feature)
	},
	lower: each(func(l *lowering, u use) {
		if u.feature != compat.InvertedNameFormat {
			l.loosen(u, "format "+u.node.Value)
			return
		}
		name := regular.DNSLabel
		if formatName(u.holder) == "k8slongname" {
			name = regular.DNSSubdomain
		}
		u.holder.Delete("format")
		crd.Constrain(u.holder, manifest.NewMap().Set("maxLength", manifest.NewInt(name.MaxLength)).Set("pattern", manifest.NewString(name.Pattern)))
		l.lossless(u, "format "+u.node.Value+" spelt as a pattern")
	}),
}

// formatName returns a format as servers look it up: without its dashes.
func formatName(schema *manifest.Node) string {
	return strings.ReplaceAll(schema.Get("format").Text(), "-", "")
}

// loosen removes the used keyword, or the oneOf or not that depends on it.
func (l *lowering) loosen(u use, what string) {
	junctor := inverting(u.field)
	if junctor != nil && junctor.Parent.Schema.Get(junctor.Name) == nil {
		return // It went with an earlier use.
	}
	loosen(u.field, u.node.Key)
	if junctor != nil {
		what, u.field = "the "+junctor.Name+" that holds "+what, junctor.Parent
	}
	l.weakened(u, report.Validation, what+" removed")
}

var typelessFormatRule = rule{
	name: "typeless-format",
	inSchema: func(_ definition, f *manifest.Field) []use {
		if crd.IsZero(f.Schema.Get("format")) || f.Schema.Get("type") != nil || f.Schema.Get(crd.XIntOrString).IsTrue() {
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
		case !checksFormat(schema):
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

var branchFormatRule = rule{
	name: "branch-format",
	inSchema: func(_ definition, f *manifest.Field) []use {
		var uses []use
		for _, entry := range f.Schema.Children {
			if (entry.Key == "allOf" || entry.Key == "anyOf" || entry.Key == "oneOf") && mixesFormats(entry.Items()) {
				uses = append(uses, use{feature: compat.BranchFormat, node: entry})
			}
		}
		return uses
	},
	lower: each(func(l *lowering, u use) {
		isolateFormats(u.node.Items())
		l.lossless(u, "each format in "+u.node.Key+" moved into an allOf of its own")
	}),
}

func checksFormat(schema *manifest.Node) bool {
	return strfmt.Default.ContainsName(schema.Get("format").Text())
}

// oldChecksFormat leaves out the formats that came after the servers which mix them up.
func oldChecksFormat(schema *manifest.Node) bool {
	return checksFormat(schema) && !slices.Contains([]string{"cidr", "k8sshortname", "k8slongname"}, formatName(schema))
}

// mixesFormats reports whether a branch that strings can pass differs from the last in having a format.
func mixesFormats(branches []*manifest.Node) bool {
	return slices.ContainsFunc(branches, func(branch *manifest.Node) bool {
		name := branch.Get("type").Text()
		return (name == "" || name == "string") && oldChecksFormat(branch) != oldChecksFormat(branches[len(branches)-1])
	})
}

func isolateFormats(branches []*manifest.Node) {
	for _, branch := range branches {
		if checksFormat(branch) {
			crd.AppendTo(branch, "allOf", manifest.NewMap().Set("format", branch.Delete("format")))
			if inner := branch.Get("allOf").Items(); mixesFormats(inner) {
				isolateFormats(inner)
			}
		}
	}
}

func isExtension(entry *manifest.Node) bool { return strings.HasPrefix(entry.Key, "x-kubernetes-") }
