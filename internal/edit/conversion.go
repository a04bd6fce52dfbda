package edit

import (
	"cmp"
	"math"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

func checkConversion(p *Patch) error {
	webhook, source := p.Conversion, p.Source.Get("conversion")
	if webhook == nil {
		return nil
	}
	_, _, isService := cutService(webhook.Service)
	switch {
	case (webhook.Service == "") == (webhook.URL == ""):
		return manifest.ErrorAt(source, "conversion takes either service or url")
	case webhook.URL != "" && (webhook.Path != "" || webhook.Port != nil):
		return manifest.ErrorAt(source, "conversion: path and port go with service; a url holds its own")
	case webhook.Service != "" && !isService:
		return manifest.ErrorAt(source.Get("service"), "conversion: service %q is not NAMESPACE/NAME", webhook.Service)
	case webhook.Port != nil && (*webhook.Port == 0 || *webhook.Port > math.MaxUint16):
		return manifest.ErrorAt(source.Get("port"), "conversion: port %d is not between 1 and %d", *webhook.Port, math.MaxUint16)
	}
	return nil
}

// cutService splits NAMESPACE/NAME at the one slash that is outside any {{ }}.
func cutService(service string) (namespace, name string, ok bool) {
	masked := actionPattern.ReplaceAllStringFunc(service, func(action string) string { return strings.Repeat("x", len(action)) })
	slash := strings.IndexByte(masked, '/')
	if slash <= 0 || slash == len(service)-1 || strings.Count(masked, "/") > 1 {
		return "", "", false
	}
	return service[:slash], service[slash+1:], true
}

func (s *step) setConversion(crd *subject) {
	spec, at := crd.Root.Ensure("spec"), site{object: crd.Object}
	switch {
	case s.Conversion == nil:
		if spec.Delete("conversion") != nil {
			s.did(at, "removed the conversion webhook")
		}
	case put(spec, "conversion", s.value(s.Conversion.node(crd.APIVersion(), s.url(s.Conversion.URL)))):
		s.did(at, "set the conversion webhook to %s", cmp.Or(s.Conversion.Service, s.Conversion.URL))
	}
}

func (c *Conversion) node(apiVersion, url string) *manifest.Node {
	client := manifest.NewMap()
	if namespace, name, ok := cutService(c.Service); ok {
		service := client.Ensure("service").
			Set("name", manifest.NewString(name)).
			Set("namespace", manifest.NewString(namespace)).
			Set("path", manifest.NewString(cmp.Or(c.Path, "/convert")))
		if c.Port != nil {
			service.Set("port", manifest.NewInt(int64(*c.Port)))
		}
	} else {
		client.Set("url", manifest.NewString(url))
	}
	reviewVersions := manifest.NewList()
	for _, version := range c.ReviewVersions {
		reviewVersions.Append(manifest.NewString(version))
	}
	if c.ReviewVersions == nil {
		reviewVersions.Append(manifest.NewString("v1"))
	}
	conversion := manifest.NewMap().Set("strategy", manifest.NewString("Webhook"))
	if apiVersion == manifest.CRDV1beta1 {
		return conversion.Set("webhookClientConfig", client).Set("conversionReviewVersions", reviewVersions)
	}
	return conversion.Set("webhook", manifest.NewMap().Set("clientConfig", client).Set("conversionReviewVersions", reviewVersions))
}
