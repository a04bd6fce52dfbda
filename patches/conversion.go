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

var conversionRule = Rule{
	Name: "conversion",
	Doc: "Where there are no conversion webhooks, spec.conversion is removed if only the storage version is served. " +
		"Otherwise the build stops: the server would relabel objects without converting them.",
	Features: []compat.Feature{compat.ConversionWebhook, compat.Conversion},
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

var reviewVersionsRule = Rule{
	Name: "conversion-review-versions",
	Doc: "v1beta1 is added to conversionReviewVersions where the server sends nothing else. " +
		"Its ConversionReview has the same fields as v1's, and the webhook must answer it.",
	Features: []compat.Feature{compat.ReviewV1Only},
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

var caBundleRule = Rule{
	Name:     "ca-bundle",
	Doc:      "A placeholder caBundle, such as Cg==, is removed where it keeps the CRD from becoming Established. A CA injector fills in an absent one just as well.",
	Features: []compat.Feature{compat.PlaceholderCA},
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
