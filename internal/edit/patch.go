// Package edit applies the patches that a user lists in crdpatch.yaml, before any lowering.
//
// A [Patch] is one operation and the selectors that say where it applies:
//
//	{crd: Widget, schema: {spec.hosts: {maxItems: 16}}}
//
// A [Run] applies an output's patches to copies of its objects, once for each variant, and reports each
// change as a finding. A part of a patch that matches nothing in any variant is an error. So is a CRD
// that the patches leave invalid, and the finding names the patch that is to blame.
package edit

import (
	"fmt"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/glob"
	"github.com/crdpatch/crdpatch/manifest"
)

// Patch is one operation and the selectors that say where it applies.
// The config decodes it by its tags, and then calls Prepare.
type Patch struct {
	Schema       Entries[manifest.Pattern, Keywords]   `json:"schema" doc:"Merges keywords into the schema of each field. Maps merge, lists replace, and null removes."`
	AddRule      Entries[manifest.Pattern, []Rule]     `json:"addRule" doc:"Appends a CEL rule to each field that lacks it."`
	EditRule     Entries[manifest.Pattern, []RuleEdit] `json:"editRule" doc:"Sets keys of the CEL rule that has an expression."`
	RemoveRule   Entries[manifest.Pattern, []string]   `json:"removeRule" doc:"Removes the CEL rule that has an expression."`
	Remove       []manifest.Pattern                    `json:"remove" doc:"Removes fields, which the server then prunes."`
	Opaque       []manifest.Pattern                    `json:"opaque" doc:"Removes the schema below objects, and lets them keep any content."`
	EmbeddedMeta []manifest.Pattern                    `json:"embeddedMeta" doc:"Declares name, namespace, labels, annotations and finalizers in a nested metadata."`
	Decodable    []manifest.Pattern                    `json:"decodable" doc:"Adds to each field at or below a path the constraints without which its Go type cannot decode it."`
	Descriptions Entries[manifest.Pattern, uint]       `json:"descriptions" doc:"Cuts each field's description to a number of characters."`
	Versions     Entries[glob.Pattern, VersionKeys]    `json:"versions" doc:"Merges keys into API versions. null removes a version."`
	AddVersion   string                                `json:"addVersion" doc:"Appends an unserved API version that keeps any content."`
	UseSchema    string                                `json:"useSchema" doc:"Copies this API version's schema to the other selected versions."`
	Conversion   *Conversion                           `json:"conversion" doc:"Sets the conversion webhook. null removes it."`
	RenameGroup  Entries[string, string]               `json:"renameGroup" doc:"Moves CRDs from one API group to another."`
	Drop         bool                                  `json:"drop" doc:"Leaves out the objects that crd or object selects."`
	Respell      bool                                  `json:"respell" doc:"Quotes or respells each bare scalar that YAML readers differ on, keeping the meaning that kubectl gives it."`
	Labels       Entries[string, *string]              `json:"labels" doc:"Sets labels. null removes one."`
	Annotations  Entries[string, *string]              `json:"annotations" doc:"Sets annotations. null removes one."`
	RenameLabel  Entries[string, string]               `json:"renameLabel" doc:"Renames a label key wherever it is set or selected on."`
	Path         string                                `json:"path" doc:"A file with a kustomize patch: JSON 6902 or strategic merge."`
	Patch        string                                `json:"patch" doc:"The text of a kustomize patch: JSON 6902 or strategic merge."`

	KeepOld bool              `json:"keepOld" doc:"With renameGroup: writes the CRD in both groups."`
	In      []Place           `json:"in" doc:"With labels or annotations: the places to edit. The default is metadata."`
	If      string            `json:"if" doc:"With labels or annotations, in a Helm output: the condition under which the patch applies."`
	Target  *KustomizeTarget  `json:"target" doc:"With path or patch: kustomize's target."`
	Options *KustomizeOptions `json:"options" doc:"With path or patch: kustomize's options."`

	CRD      []glob.Pattern `json:"crd" doc:"Selects CRDs by kind or full name."`
	Version  []glob.Pattern `json:"version" doc:"Selects API versions."`
	Object   []glob.Pattern `json:"object" doc:"Selects objects by Kind/name."`
	Before   *Gate          `json:"before" doc:"Applies to manifests whose oldest Kubernetes version is before this one."`
	Since    *Gate          `json:"since" doc:"Applies to manifests whose oldest Kubernetes version is this one or later."`
	Optional bool           `json:"optional" doc:"Lets the patch match nothing."`
	Reason   string         `json:"reason" doc:"Why the patch exists. Reports show it."`

	// Source is the patch as it was written, for its lines and its keys.
	Source *manifest.Node `json:"-"`
	// Literal is set on a patch that a Helm output inherits from a plain one: its {{ }} are text.
	Literal bool `json:"-"`

	operation operation
	kustomize *kustomizePatch
}

// Entries is a map that keeps its order and its lines.
type Entries[K, V any] []Entry[K, V]

// Entry is one key of a map, and its value.
type Entry[K, V any] struct {
	Key    K
	Value  V
	Source *manifest.Node
}

// Keywords is a part of an OpenAPI schema.
type Keywords struct{ *manifest.Node }

// VersionKeys is a part of an entry of spec.versions, or null.
type VersionKeys struct{ *manifest.Node }

// Rule is an entry of x-kubernetes-validations.
type Rule struct {
	Rule              string `json:"rule" doc:"The CEL expression."`
	Message           string `json:"message" doc:"What the server says when the rule fails."`
	MessageExpression string `json:"messageExpression" doc:"A CEL expression that gives the message."`
	Reason            string `json:"reason" doc:"The machine-readable reason, such as FieldValueForbidden."`
	FieldPath         string `json:"fieldPath" doc:"The field that the message is about."`
	OptionalOldSelf   bool   `json:"optionalOldSelf" doc:"Runs a transition rule on creation too."`

	// Source is the rule as it was written, for its line.
	Source *manifest.Node `json:"-"`
}

// Conversion says how to reach a conversion webhook.
type Conversion struct {
	Service        string   `json:"service" doc:"The webhook's Service, as NAMESPACE/NAME."`
	Path           string   `json:"path" doc:"The path on the Service. The default is /convert."`
	Port           *uint    `json:"port" doc:"The port of the Service. The server's default is 443."`
	URL            string   `json:"url" doc:"The webhook's address, in place of service."`
	ReviewVersions []string `json:"reviewVersions" doc:"The ConversionReview versions that the webhook takes. The default is v1."`
}

// Place is where labels and annotations go.
type Place string

// InTemplates means pod templates. InSelectors means a workload's or Service's own selector.
const (
	InMetadata  Place = "metadata"
	InTemplates Place = "templates"
	InSelectors Place = "selectors"
)

// UnmarshalText takes the three places only.
func (p *Place) UnmarshalText(text []byte) error {
	known := []string{string(InMetadata), string(InTemplates), string(InSelectors)}
	*p = Place(text)
	if !slices.Contains(known, string(text)) {
		return fmt.Errorf("unknown place %q. %s", text, Suggest(string(text), known))
	}
	return nil
}

// Gate is the Kubernetes version in a before or a since.
type Gate compat.Version

// UnmarshalText reads a version as text, so that 1.20 is not 1.2.
func (g *Gate) UnmarshalText(text []byte) error {
	version, err := compat.ParseVersion(string(text))
	if err == nil && version < compat.Oldest {
		err = fmt.Errorf("%s is before %s, the oldest Kubernetes that crdpatch knows", text, compat.Oldest)
	}
	*g = Gate(version)
	return err
}

// Gates returns the versions at which some patch starts or stops to apply, oldest first.
func Gates(patches []Patch) []compat.Version {
	var versions []compat.Version
	for _, patch := range patches {
		for _, gate := range []*Gate{patch.Before, patch.Since} {
			if gate != nil {
				versions = append(versions, compat.Version(*gate))
			}
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

func (p *Patch) runsOn(oldest compat.Version) bool {
	if oldest == 0 {
		oldest = compat.Newest
	}
	return (p.Before == nil || Gate(oldest) < *p.Before) && (p.Since == nil || Gate(oldest) >= *p.Since)
}

// CRDNames returns what a crd selector may call a CRD: its kind and its full name.
func CRDNames(crd *manifest.Object) []string {
	return []string{crd.Root.Get("spec", "names", "kind").Text(), crd.Name()}
}
