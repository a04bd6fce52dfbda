// Package apiserver gives the verdicts of the linked Kubernetes release without starting a server.
// It runs apiextensions-apiserver's own code in process.
//
// [ValidateDefinition] says why a server would refuse a CRD. A [Validator] stands for a server with
// one version of a CRD installed, and says what a create or an update would store, or why it would be refused:
//
//	validator, err := apiserver.New(definition, "v1")
//	stored, refusals := validator.Create(object)
//	_, refusals = validator.Update(stored, edited, false)
//
// What a schema says of a single field is the subject of package schema.
package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// Validator stands for the newest server with one version of one CRD installed.
type Validator struct {
	Schema           *schema.Schema
	APIVersion, Kind string
	// HasStatus is set when status is a subresource, and so is ignored in other writes.
	HasStatus bool
	scale     *manifest.Node
	// NewOn sets these for an earlier release.
	lacksRatcheting, lacksStatusRatcheting bool
}

// New reads one version of a v1 or v1beta1 CRD. It does not check that a server would install it.
func New(d crd.Definition, version string) (*Validator, error) {
	if !slices.Contains(d.VersionNames(), version) {
		return nil, fmt.Errorf("%s has no version %q", d.Name(), version)
	}
	root, err := schema.OfVersion(d, version)
	return &Validator{
		Schema: root, APIVersion: d.Group() + "/" + version, Kind: d.ResourceKind(),
		HasStatus: d.HasStatus(version), scale: d.Scale(version),
	}, err
}

// Create returns what the server would store, and why it would refuse to. The object holds
// values as schema.ValueOf gives them, and is not changed.
func (v *Validator) Create(object map[string]any) (stored map[string]any, refusals []Refusal) {
	stored, refusals = v.decode(object)
	if len(refusals) > 0 {
		return stored, refusals
	}
	if v.HasStatus {
		delete(stored, "status")
	}
	refusals = slices.Concat(
		refusalsOf(MetadataCheck, v.checkIdentity(stored)),
		refusalsOf(KeywordCheck,
			validation.ValidateCustomResource(nil, stored, v.Schema.KeywordValidator()),
			objectmeta.Validate(context.Background(), nil, stored, v.Schema.Structural(), false),
			listtype.ValidateListSetsAndMaps(nil, v.Schema.Structural(), stored)),
		refusalsOf(ScaleCheck, v.checkReplicas(stored)),
	)
	refusals = sorted(v.withRules(refusals, stored, nil))
	// A default status comes back when the object is read from storage.
	if status := v.Schema.Fields["status"]; v.HasStatus && status != nil && status.Default != nil {
		stored, _ = v.Schema.Stored(stored).(map[string]any)
	}
	return stored, refusals
}

// Write is Create, followed by a write of the object's status where that is a subresource.
func (v *Validator) Write(object map[string]any) (stored map[string]any, refusals []Refusal) {
	stored, refusals = v.Create(object)
	if !v.HasStatus || object["status"] == nil {
		return stored, refusals
	}
	withStatus, statusRefusals := v.Update(stored, object, true)
	if len(refusals) > 0 {
		return withStatus, refusals
	}
	return withStatus, statusRefusals
}

// Rewrite is Update, followed by a write of the object's status where that is a subresource.
func (v *Validator) Rewrite(stored, object map[string]any) (after map[string]any, refusals []Refusal, atStatus bool) {
	if after, refusals = v.Update(stored, object, false); len(refusals) > 0 || !v.HasStatus || object["status"] == nil {
		return after, refusals, false
	}
	after, refusals = v.Update(after, object, true)
	return after, refusals, true
}

// Update is Create for an object that replaces a stored one. With status, the write goes to
// that subresource. As on a server, a value that stays as it was may stay invalid.
func (v *Validator) Update(stored, object map[string]any, status bool) (after map[string]any, refusals []Refusal) {
	before, _ := v.decode(stored)
	return v.Replace(before, object, status)
}

// Replace is Update for an object as the server has read it. One that is stored in another version lacks this one's defaults.
func (v *Validator) Replace(before, object map[string]any, status bool) (after map[string]any, refusals []Refusal) {
	if after, refusals = v.decode(object); len(refusals) > 0 {
		return after, refusals
	}
	switch {
	case status:
		written := after
		after = maps.Clone(before)
		copyKey(after, written, "status")
	case v.HasStatus:
		copyKey(after, before, "status")
	}
	structural := v.Schema.Structural()
	var pair *common.CorrelatedObject
	if v.Ratchets(status) {
		pair = common.NewCorrelatedObject(after, before, &model.Structural{Structural: structural})
	}
	var errs field.ErrorList
	if !status {
		errs = slices.Concat(
			validation.ValidateCustomResourceUpdate(nil, after, before, v.Schema.KeywordValidator(), ratcheting(pair)...),
			objectmeta.Validate(context.Background(), nil, after, structural, false),
		)
	} else if declared := v.Schema.Fields["status"]; declared != nil && after["status"] != nil {
		errs = validation.ValidateCustomResourceUpdate(field.NewPath("status"), after["status"], before["status"],
			declared.KeywordValidator(), ratcheting(pair.Key("status"))...)
	}
	if len(listtype.ValidateListSetsAndMaps(nil, structural, before)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, structural, after)...)
	}
	refusals = append(refusalsOf(KeywordCheck, errs), refusalsOf(ScaleCheck, v.checkReplicas(after))...)
	return after, sorted(v.withRules(refusals, after, before, cel.WithRatcheting(pair)))
}

// ratcheting returns the option by which keywords let an unchanged value by, unless there is no pair to compare.
func ratcheting(pair *common.CorrelatedObject) []validation.ValidationOption {
	if pair == nil {
		return nil
	}
	return []validation.ValidationOption{validation.WithRatcheting(pair)}
}

// withRules adds the refusals of CEL rules, which the server skips for a malformed object.
func (v *Validator) withRules(refusals []Refusal, object, before any, options ...cel.Option) []Refusal {
	if slices.ContainsFunc(refusals, Refusal.BlocksRules) {
		return refusals
	}
	broken, _ := v.Schema.RuleValidator(object, before).Validate(context.Background(), nil, nil, object, before, celconfig.RuntimeCELCostBudget, options...)
	return append(refusals, refusalsOf(RuleCheck, broken)...)
}

// Status returns the refusals of an object as a server sends them, or nil for none.
func (v *Validator) Status(object map[string]any, refusals []Refusal) *metav1.Status {
	if len(refusals) == 0 {
		return nil
	}
	var errs field.ErrorList
	for _, refusal := range refusals {
		errs = append(errs, refusal.Error)
	}
	if v.Schema.HasRules() && slices.ContainsFunc(refusals, Refusal.BlocksRules) {
		errs = append(errs, field.Invalid(nil, nil, "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation"))
	}
	name, _, _ := unstructured.NestedString(object, "metadata", "name")
	return &apierrors.NewInvalid(runtimeschema.FromAPIVersionAndKind(v.APIVersion, v.Kind).GroupKind(), name, errs).ErrStatus
}

func (v *Validator) decode(object map[string]any) (map[string]any, []Refusal) {
	stored, _ := v.Schema.Stored(object).(map[string]any)
	if err := objectmeta.Coerce(nil, stored, v.Schema.Structural(), true, false); err != nil {
		return stored, []Refusal{{err, KeywordCheck}}
	}
	if metadata, _ := stored["metadata"].(map[string]any); metadata["name"] == nil && metadata["generateName"] != nil {
		// A server appends five random characters to at most 58.
		metadata["name"] = fmt.Sprintf("%.58sb2c4d", metadata["generateName"])
	}
	return stored, nil
}

func (v *Validator) checkIdentity(object map[string]any) field.ErrorList {
	var refusals field.ErrorList
	for key, want := range map[string]string{"apiVersion": v.APIVersion, "kind": v.Kind} {
		if object[key] != want {
			refusals = append(refusals, field.Invalid(field.NewPath(key), object[key], "must be "+want))
		}
	}
	path := field.NewPath("metadata")
	meta, _, err := objectmeta.GetObjectMeta(object, false)
	if err != nil {
		return append(refusals, field.Invalid(path, object["metadata"], err.Error()))
	}
	meta = cmp.Or(meta, &metav1.ObjectMeta{})
	// The namespace comes from the request, so the object may have one or not.
	return append(refusals, metavalidation.ValidateObjectMeta(meta, meta.Namespace != "", metavalidation.NameIsDNSSubdomain, path)...)
}

// checkReplicas is the scale subresource's own check. The library's is in a package that links etcd's client.
func (v *Validator) checkReplicas(object map[string]any) field.ErrorList {
	var refusals field.ErrorList
	for _, key := range []string{"specReplicasPath", "statusReplicasPath"} {
		path := strings.TrimPrefix(v.scale.Get(key).Text(), ".")
		if path == "" {
			continue
		}
		if count, _, err := unstructured.NestedInt64(object, strings.Split(path, ".")...); err != nil || count < 0 || count > math.MaxInt32 {
			refusals = append(refusals, field.Invalid(field.NewPath(path), count, "should be a non-negative integer of 32 bits"))
		}
	}
	return refusals
}

func copyKey(to, from map[string]any, key string) {
	delete(to, key)
	if value, found := from[key]; found {
		to[key] = value
	}
}
