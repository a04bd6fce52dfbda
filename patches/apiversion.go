package patches

import (
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var apiVersionRule = rule{name: "api-version"}

var siblingRule = rule{name: "pruning-starts"}

// convert gives the CRD the target's apiVersion, and settles whether it is structural.
func (l *lowering) convert() {
	// A CRD that began as v1beta1 still says so in a cluster, though no server would create it so.
	if preserve := l.Spec("preserveUnknownFields"); l.API() == compat.V1 && l.support.API == compat.V1 && preserve.IsTrue() {
		l.rule = &keepUnknownRule
		l.lossless(use{node: preserve}, "preserveUnknownFields removed, which v1 does not allow")
		l.Spec().Delete(preserve.Key)
		l.raise(false)
	}
	if l.API() == l.support.API {
		l.forfeitUnlessStructural()
		return
	}
	l.rule = &apiVersionRule
	l.lossless(use{node: l.Root.Get("apiVersion")}, "written as "+string(l.support.API)+", which all of the target serves")
	prunes := l.Prunes()
	l.Root.Get("apiVersion").Value = string(l.support.API)
	if l.support.API == compat.V1beta1 {
		toV1beta1(l.definition)
		l.refuseUnknownTypes()
		if !l.Prunes() {
			l.forfeitUnlessStructural()
		}
		return
	}
	toV1(l.definition)
	l.raise(prunes)
}

// refuseUnknownTypes keeps a slip that v1 refuses from reaching v1beta1, which installs it and then refuses each value.
func (l *lowering) refuseUnknownTypes() {
	l.rule = &invalidRule
	l.Walk(func(version string, f *manifest.Field) bool {
		if node := f.Schema.Get("type"); hasUnknownType(f.Schema) {
			l.stop(use{node: node, field: f, version: version}, "there is no type "+node.Text(), "Use array, boolean, integer, number, object or string.")
		}
		return true
	})
}

func toV1beta1(c definition) {
	spec := c.Root.Ensure("spec")
	if names := c.VersionNames(); len(names) > 0 {
		spec.Set("version", manifest.NewString(names[0]))
	}
	if spec.Get("preserveUnknownFields") == nil {
		spec.Set("preserveUnknownFields", manifest.NewBool(false))
	}
	renameColumnPaths(c, "jsonPath", "JSONPath")
	conversion := spec.Get("conversion")
	if webhook := conversion.Delete("webhook"); webhook != nil {
		move(webhook, "conversionReviewVersions", conversion, "conversionReviewVersions")
		move(webhook, "clientConfig", conversion, "webhookClientConfig")
	}
}

func toV1(c definition) {
	spec := c.Root.Ensure("spec")
	c.Spread(crd.SharedKeys()...)
	spec.Delete("version")
	if spec.Get("scope").Text() == "" {
		spec.Set("scope", manifest.NewString(c.Scope()))
	}
	if !spec.Get("preserveUnknownFields").IsFalse() {
		spec.Delete("preserveUnknownFields")
	}
	for _, key := range crd.SharedKeys() {
		spec.Delete(crd.SpecKey(key))
	}
	for _, version := range c.Versions() {
		version.Ensure("schema", "openAPIV3Schema")
		for _, key := range []string{"served", "storage"} {
			if version.Get(key) == nil {
				version.Set(key, manifest.NewBool(false))
			}
		}
	}
	renameColumnPaths(c, "JSONPath", "jsonPath")
	if conversion := spec.Get("conversion"); conversion.Get("strategy").Text() == "Webhook" {
		webhook := conversion.Ensure("webhook")
		move(conversion, "webhookClientConfig", webhook, "clientConfig")
		move(conversion, "conversionReviewVersions", webhook, "conversionReviewVersions")
		if crd.IsZero(webhook.Get("conversionReviewVersions")) {
			webhook.Set("conversionReviewVersions", manifest.NewList(manifest.NewString("v1beta1")))
		}
	}
}

func renameColumnPaths(c definition, from, to string) {
	for _, h := range c.holders() {
		for _, column := range h.node.Get("additionalPrinterColumns").Items() {
			rename(column, from, to)
		}
	}
}

// shareIdentical runs last, since lowering can make versions equal that were not.
func (l *lowering) shareIdentical() {
	l.rule = &apiVersionRule
	for _, key := range crd.SharedKeys() {
		if agreed := l.Agreed(key); l.API() == compat.V1beta1 && agreed != nil && crd.IsZero(l.Spec(crd.SpecKey(key))) {
			l.lossless(use{node: agreed}, key+" moved to spec."+crd.SpecKey(key)+", where v1beta1 wants what all versions share")
			l.Share(key, agreed)
		}
	}
}

// statePruning lets a v1 variant be applied over its v1beta1 sibling.
func (l *lowering) statePruning(originalAPI compat.API, originalPrunes bool, siblings []compat.Target) {
	hasBeta, siblingsPrune := false, originalPrunes
	for _, sibling := range siblings {
		if sibling.APIFor(originalAPI) == compat.V1beta1 {
			hasBeta = true
			siblingsPrune = siblingsPrune && !sibling.Support(compat.V1beta1).Lacks(compat.Pruning)
		}
	}
	if l.API() != compat.V1 || !hasBeta {
		return
	}
	l.rule = &siblingRule
	if !l.Spec("preserveUnknownFields").IsFalse() {
		l.Spec().Set("preserveUnknownFields", manifest.NewBool(false))
	}
	finding := report.Finding{
		Severity: report.SeverityInfo, Effect: report.Lossless,
		Message: "states preserveUnknownFields: false, so that it can be applied over the v1beta1 variant",
	}
	if !siblingsPrune {
		finding.Severity = report.SeverityWarning
		finding.Message += "; pruning starts there, and drops any field that the schema does not keep"
	}
	l.add(use{node: l.Spec()}, finding)
}
