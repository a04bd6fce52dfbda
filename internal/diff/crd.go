package diff

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func (p *pair) compareIdentity() {
	spec := p.next.Spec()
	const recreate = "Objects do not move by themselves: export them, install the new CRD, and create them again."
	breaking := func(rule, message, hint string, at *manifest.Node) {
		p.add("", change{rule: rule, effect: report.Breaking, impact: report.Serving, message: message, hint: hint, at: at})
	}
	if before, after := p.old.Group(), p.next.Group(); before != after {
		breaking("crd-moved", fmt.Sprintf("moved from the group %s to %s, as %s", before, after, p.next.Name()),
			recreate+" Change the apiVersion in manifests, and the group in RBAC rules.", spec.Get("group"))
	}
	if before, after := p.old.Scope(), p.next.Scope(); before != after {
		breaking("scope", fromTo("scope", before, after), "A cluster refuses this update. Export the objects, delete the CRD, install it anew, and create them again.", spec.Get("scope"))
	}
	renamed := p.old.ResourceKind() != p.next.ResourceKind()
	for _, name := range []struct {
		key, hint string
		// follows is set where the name changes with the kind, which says it all.
		follows bool
	}{
		{"plural", recreate + " Change the resource in RBAC rules and clients.", false},
		{"kind", "A cluster refuses this update. Export the objects, delete the CRD, and create them again with the new kind.", false},
		{"listKind", "Update the clients that decode lists.", renamed && p.next.NameOf("listKind") == p.next.ResourceKind()+"List"},
		{"singular", "Use the new name with kubectl.", renamed && p.next.NameOf("singular") == strings.ToLower(p.next.ResourceKind())},
	} {
		if before, after := p.old.NameOf(name.key), p.next.NameOf(name.key); before != after && !name.follows {
			breaking("names", fromTo(name.key, before, after), name.hint, spec.Get("names", name.key))
		}
	}
	for _, list := range [][2]string{{"shortNames", "short name"}, {"categories", "category"}} {
		before, after := p.old.Spec("names", list[0]).Texts(), spec.Get("names", list[0]).Texts()
		for _, name := range missing(before, after) {
			breaking("names", fromTo(list[1], name, ""), fmt.Sprintf("In scripts, use %s in place of %s.", p.next.NameOf("plural"), name), spec.Get("names"))
		}
		for _, name := range missing(after, before) {
			if holder := p.holderOf(name); holder != "" && list[0] == "shortNames" {
				breaking("names", fromTo(list[1], "", name)+", which is already "+holder+", so the update leaves NamesAccepted=False", "Take it out, or choose another.", spec.Get("names", list[0]))
				continue
			}
			p.add("", change{rule: "names", effect: report.Compatible, message: fromTo(list[1], "", name), at: spec.Get("names", list[0])})
		}
	}
}

// stamp matches the labels and annotations that record which tool or release wrote the CRD.
var stamp = regexp.MustCompile(`(?i)(^|[/.-])version$|^helm\.sh/chart$|^kubectl\.kubernetes\.io/last-applied-configuration$`)

func (p *pair) compareMetadata() {
	for _, noun := range []string{"label", "annotation"} {
		old, next := p.old.Root.Get("metadata", noun+"s"), p.next.Root.Get("metadata", noun+"s")
		for _, key := range union(old.Keys(), next.Keys()) {
			if stamp.MatchString(key) || old.Get(key).Equal(next.Get(key)) {
				continue
			}
			ch := change{rule: "metadata", effect: report.Compatible, at: next.Get(key)}
			ch.message = fmt.Sprintf("%s %s %s", noun, key, verb(old.Get(key) != nil, next.Get(key) != nil))
			if key == "api-approved.kubernetes.io" {
				ch.effect = report.Docs
			}
			p.add("", ch)
		}
	}
}

// webhookOf says where a CRD's conversion webhook is and what it speaks, or "" for none.
// The CA bundle is left out: it is injected or rotated apart from releases.
func webhookOf(d crd.Definition) string {
	if !d.HasWebhook() {
		return ""
	}
	client := d.Webhook().Get(d.WebhookClientKey())
	address := client.Get("url").Text()
	if service := client.Get("service"); service.Is(manifest.Map) {
		address = fmt.Sprintf("%s/%s:%s%s", service.Get("namespace").Text(), service.Get("name").Text(),
			cmp.Or(service.Get("port").Text(), "443"), service.Get("path").Text())
	}
	versions := d.Webhook().Get("conversionReviewVersions").Texts()
	return fmt.Sprintf("%s (ConversionReview %s)", address, cmp.Or(strings.Join(versions, ", "), "v1beta1"))
}

func (p *pair) compareConversion() {
	before, after := webhookOf(p.old), webhookOf(p.next)
	if before == after {
		return
	}
	ch := change{rule: "conversion", impact: report.Serving, message: fromTo("conversion webhook", before, after), at: p.next.Spec("conversion")}
	switch {
	case len(union(p.old.VersionNames(), p.next.VersionNames())) == 1:
		ch.effect, ch.impact, ch.message = report.Compatible, "", ch.message+"; with one version, nothing is converted"
	case after == "":
		ch.effect = report.Breaking
		ch.hint = beforeUpgrading("rewrite each object in the storage version, and move clients to it: other versions now get its fields unconverted")
	default:
		ch.effect = report.Unknown
		ch.hint = "Deploy the webhook before the CRD. What it does cannot be seen from here, and requests fail while it is down."
	}
	p.add("", ch)
}

// holderOf says what else in the CRD's group has a name that it asks for as a short one, or returns "".
func (p *pair) holderOf(short string) string {
	names := p.next.Names()
	if at := slices.IndexFunc(names, func(name crd.Name) bool { return name.IsShort && name.Text == short }); at >= 0 {
		for _, d := range p.neighbours {
			if held, ok := d.Holds(names[at]); ok && d.Group() == p.next.Group() {
				return "the " + held.Role + " of " + d.Name()
			}
		}
	}
	return ""
}
