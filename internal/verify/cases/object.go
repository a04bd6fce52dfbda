package cases

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Object is a custom resource, ready to send.
type Object struct {
	CRD     *CRD
	Version string
	// Body has a root and metadata of its own, and shares the rest with the user's object.
	Body *manifest.Node
	// Title names it in findings.
	Title       string
	IsGenerated bool
}

// NewObject returns a user's object as one of the CRD.
func NewObject(d *CRD, object *manifest.Object) Object {
	o := Object{CRD: d, Version: VersionOf(object), Body: client.Fresh(object.Root)}
	metadata := o.Body.Ensure("metadata")
	o.Title = strings.TrimSpace(object.Kind() + " " + cmp.Or(object.Name(), metadata.Get("generateName").Text()))
	if !d.IsNamespaced() {
		metadata.Delete("namespace")
	}
	return o
}

// VersionOf returns the version in an object's apiVersion.
func VersionOf(object *manifest.Object) string {
	_, version, _ := strings.Cut(object.APIVersion(), "/")
	return version
}

// In returns the object as one of another CRD or version.
func (o Object) In(d *CRD, version string) Object {
	o.CRD, o.Version = d, version
	o.Body = client.Fresh(o.Body).Set("apiVersion", manifest.NewString(d.Group()+"/"+version))
	return o
}

// Name returns the object's name, or "" where the server is to choose one.
func (o Object) Name() string { return o.Body.Get("metadata", "name").Text() }

// Namespace returns the namespace that the object is created in, or "" where its CRD has none.
func (o Object) Namespace() string {
	if !o.CRD.IsNamespaced() {
		return ""
	}
	return cmp.Or(o.Body.Get("metadata", "namespace").Text(), "default")
}

// Collection returns the URL path at which the object is created.
func (o Object) Collection() string {
	path := "/apis/" + o.CRD.Group() + "/" + o.Version
	if o.CRD.IsNamespaced() {
		path += "/namespaces/" + url.PathEscape(o.Namespace())
	}
	return path + "/" + o.CRD.Plural()
}

// PathOf returns the URL path of the object once stored, when a generated name is known.
func (o Object) PathOf(stored *manifest.Node) string {
	return o.Collection() + "/" + stored.Get("metadata", "name").Text()
}

// FieldOf returns the path of a place in the object, and its schema, or nil where the CRD declares none.
func (o Object) FieldOf(place crd.Place) (manifest.Path, *manifest.Node) {
	path, schemas := place.Field(o.CRD.Schema(o.Version))
	return path, schemas[len(schemas)-1]
}

// Sent returns the object without the empty status that generators leave in samples, where that is a subresource.
func (o Object) Sent() *manifest.Node {
	sent := client.Fresh(o.Body)
	if o.CRD.HasStatus(o.Version) && isBlank(sent.Get("status")) {
		sent.Delete("status")
	}
	return sent
}

func isBlank(n *manifest.Node) bool {
	return n == nil || n.Is(manifest.Null) || n.Is(manifest.Map) && !slices.ContainsFunc(n.Children, func(child *manifest.Node) bool { return !isBlank(child) })
}

// Named returns Sent with a name, which a case of a suite need not have.
func (o Object) Named() *manifest.Node {
	named := o.Sent()
	named.Ensure("metadata").Set("name", manifest.NewString(cmp.Or(o.Name(), "example")))
	return named
}

// Failure returns an error finding about a place in the object. With no place, it is about the whole.
func (o Object) Failure(place crd.Place, rule, message string) report.Finding {
	if place == nil {
		place = crd.Place{o.Body}
	}
	f := report.Finding{Rule: rule, Severity: report.SeverityError, CRD: o.CRD.Name(), Version: o.Version, Message: message}
	f.File, f.Line = place.Position()
	if path, _ := o.FieldOf(place); len(path) > 0 {
		f.Path = path.String()
	}
	return f
}

// Refusals returns a finding for each cause that the server gave, with the server's words as its Subject.
func (o Object) Refusals(rule, what string, refusal *metav1.Status) (findings []report.Finding) {
	for _, cause := range causesOf(refusal) {
		place, absent := crd.Follow(o.Body, cause.Field)
		f := o.Failure(place, rule, what+": "+Shorten(cause.Message))
		f.Subject = cause.Message
		// An upgrade's finding has the path that diff gives, which for a field that became required is its own.
		if path, schema := o.FieldOf(place); rule == finding.UpgradeObject && schema.Get("properties", absent) != nil {
			f.Path = path.Field(absent).String()
		}
		findings = append(findings, f)
	}
	return findings
}

// causesOf gives the causes of a refusal one form: there is at least one, and each message names its field.
func causesOf(refusal *metav1.Status) (causes []metav1.StatusCause) {
	for _, cause := range cmp.Or(refusal.Details, &metav1.StatusDetails{}).Causes {
		_, reasons, isList := strings.Cut(cause.Message, "validation failure list:\n")
		switch {
		case isList:
			// Old servers give one cause: the whole object, and then a line for each reason.
			for reason := range strings.SplitSeq(reasons, "\n") {
				field, _, _ := strings.Cut(reason, " in body ")
				causes = append(causes, metav1.StatusCause{Field: field, Message: reason})
			}
		case strings.Contains(cause.Message, "some validation rules were not checked"):
			// This only says that other causes kept the server from running CEL rules.
		case cause.Field == "" || cause.Field == "<nil>":
			causes = append(causes, cause)
		default:
			causes = append(causes, metav1.StatusCause{Field: cause.Field, Message: cause.Field + ": " + cause.Message})
		}
	}
	if len(causes) == 0 {
		return []metav1.StatusCause{{Message: refusal.Message}}
	}
	return causes
}

// ServerWarnings returns a warning like about for each of a server's. It leaves out those of unknown fields, which reading back reports with their lines.
func ServerWarnings(about report.Finding, warnings []string) (findings []report.Finding) {
	for _, warning := range warnings {
		if !strings.HasPrefix(warning, "unknown field ") {
			about.Rule, about.Message = finding.ServerWarning, "the server warns: "+warning
			findings = append(findings, Warning(about, ""))
		}
	}
	return findings
}
