package patches

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var deprecationRule = rule{
	name: "deprecation",
	inCRD: func(c definition) []use {
		return append(c.perVersionUses("deprecated", compat.Deprecation), c.perVersionUses("deprecationWarning", compat.Deprecation)...)
	},
	lower: each(func(l *lowering, u use) { l.remove(u, report.Display, "clients get no warning") }),
}

var selectableFieldsRule = rule{
	name: "selectable-fields",
	inCRD: func(c definition) []use {
		return append(keyUse(c.Spec(), "selectableFields", compat.SelectableFields), c.perVersionUses("selectableFields", compat.SelectableFields)...)
	},
	lower: each(func(l *lowering, u use) { l.remove(u, report.Serving, "field selectors on them fail") }),
}

var subresourcesRule = rule{
	name:  "per-version-subresources",
	inCRD: func(c definition) []use { return c.perVersionUses("subresources", compat.PerVersionSubresources) },
	lower: func(l *lowering, uses []use) {
		first, others := l.splitByValue("subresources")
		if len(others) > 0 {
			l.stop(uses[0], "the served versions have different subresources", l.stopServingHint(others))
			return
		}
		l.lossless(uses[0], "subresources moved to spec.subresources")
		l.Share("subresources", first)
	},
}

var columnsRule = rule{
	name: "per-version-columns",
	inCRD: func(c definition) []use {
		return c.perVersionUses("additionalPrinterColumns", compat.PerVersionColumns)
	},
	lower: func(l *lowering, uses []use) {
		first, others := l.splitByValue("additionalPrinterColumns")
		if len(others) == 0 {
			l.lossless(uses[0], "printer columns moved to spec.additionalPrinterColumns")
		}
		for _, version := range others {
			u := use{feature: uses[0].feature, node: version.Get("additionalPrinterColumns"), holder: version, version: version.Get("name").Text()}
			l.weakened(u, report.Display, "shows the printer columns of "+l.inUse()[0].Get("name").Text())
		}
		l.Share("additionalPrinterColumns", first)
	},
}

// splitByValue returns what the leading version has under a key, and the served versions that differ from it.
func (c definition) splitByValue(key string) (first *manifest.Node, others []*manifest.Node) {
	versions := c.inUse()
	if len(versions) == 0 {
		return nil, nil
	}
	first = versions[0].Get(key)
	return first, slices.DeleteFunc(versions, func(version *manifest.Node) bool {
		return version.Get(key).Equal(first) || crd.IsZero(version.Get(key)) && crd.IsZero(first)
	})
}

// stopServingHint names the patch that stops serving the versions on the releases that need it.
func (l *lowering) stopServingHint(versions []*manifest.Node) string {
	var entries []string
	for _, version := range versions {
		entries = append(entries, version.Get("name").Text()+": {served: false}")
	}
	return fmt.Sprintf("Raise the target, or stop serving versions there with a patch: {versions: {%s}, crd: %s, before: %s}",
		strings.Join(entries, ", "), l.ResourceKind(), finding.FeaturesOf(l.rule.name)[0].Since())
}

var scopeRule = rule{
	name: "scope",
	inCRD: func(c definition) []use {
		if c.Spec("scope").Text() != "" {
			return nil
		}
		return []use{{feature: compat.ImpliedScope, holder: c.Spec()}}
	},
	lower: each(func(l *lowering, u use) {
		u.holder.Set("scope", manifest.NewString(l.Scope()))
		l.lossless(u, "the scope stated as Namespaced")
	}),
}

const longerKindHint = "Raise the target, or give the kind a longer name."

var oneLetterKindRule = rule{
	name: "one-letter-kind",
	inCRD: func(c definition) []use {
		if len(c.ResourceKind()) != 1 || len(c.Served()) == 0 {
			return nil
		}
		return keyUse(c.Spec("names"), "kind", compat.OneLetterKind)
	},
	lower: each(func(l *lowering, u use) {
		l.stop(u, "the server would crash", longerKindHint)
	}),
}
