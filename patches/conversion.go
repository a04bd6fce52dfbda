package patches

import (
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/webhook"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

var conversionRule = rule{
	name: "conversion",
	inCRD: func(c definition) []use {
		if c.Webhook() != nil {
			return keyUse(c.Spec(), "conversion", compat.ConversionWebhook)
		}
		return keyUse(c.Spec(), "conversion", compat.Conversion)
	},
	lower: each(func(l *lowering, u use) {
		converted := slices.DeleteFunc(l.inUse(), func(version *manifest.Node) bool { return version.Get("storage").IsTrue() })
		if u.feature == compat.ConversionWebhook && len(converted) > 0 {
			l.stop(u, "serving a version other than the stored one would corrupt objects", l.stopServingHint(converted))
			return
		}
		l.Spec().Delete("conversion")
		l.lossless(u, "conversion removed, as no served version needs it")
	}),
}

var reviewVersionsRule = rule{
	name: "conversion-review-versions",
	inCRD: func(c definition) []use {
		versions := c.Webhook().Get("conversionReviewVersions")
		if names := versions.Texts(); slices.Contains(names, "v1") && !slices.Contains(names, "v1beta1") {
			return []use{{feature: compat.ReviewV1Only, node: versions}}
		}
		return nil
	},
	lower: each(func(l *lowering, u use) {
		u.node.Append(manifest.NewString("v1beta1"))
		l.weakened(u, report.Serving, "v1beta1 added to conversionReviewVersions, and the webhook must answer it")
	}),
}

var caBundleRule = rule{
	name: "ca-bundle",
	inCRD: func(c definition) []use {
		client := c.Webhook().Get(c.WebhookClientKey())
		bundle, err := base64.StdEncoding.DecodeString(client.Get("caBundle").Text())
		if err != nil || len(bundle) == 0 || len(webhook.ValidateCABundle(field.NewPath("caBundle"), bundle)) == 0 {
			return nil
		}
		return keyUse(client, "caBundle", compat.PlaceholderCA)
	},
	lower: each(func(l *lowering, u use) {
		u.holder.Delete("caBundle")
		l.lossless(u, "caBundle removed")
	}),
}
