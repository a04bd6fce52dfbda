package admit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdpatch/crdpatch/manifest"
)

// Validator stands for the newest server with one version of one CRD installed.
type Validator struct {
	Schema           *Schema
	APIVersion, Kind string
	// HasStatus is set when status is a subresource, and so is ignored in other writes.
	HasStatus bool
	scale     *manifest.Node
}

// New reads one version of a v1 or v1beta1 CRD. It does not check that a server would install it.
func New(crd *manifest.Object, version string) (*Validator, error) {
	if !slices.Contains(crd.VersionNames(), version) {
		return nil, fmt.Errorf("%s has no version %q", crd.Name(), version)
	}
	r := reader{neverPrunes: NeverPrunes(crd)}
	node := SchemaNode(crd, version)
	root := r.read(cmp.Or(node, manifest.NewMap()), node == nil)
	root.root = true
	r.makeResource(root)
	subresources := Setting(crd, version, "subresources")
	return &Validator{
		Schema:     root,
		APIVersion: crd.Root.Get("spec", "group").Text() + "/" + version,
		Kind:       crd.Root.Get("spec", "names", "kind").Text(),
		HasStatus:  subresources.Get("status").Is(manifest.Map),
		scale:      subresources.Get("scale"),
	}, errors.Join(r.faults...)
}

// NeverPrunes reports whether spec.preserveUnknownFields holds, as it does by default in v1beta1.
func NeverPrunes(crd *manifest.Object) bool {
	preserve := crd.Root.Get("spec", "preserveUnknownFields")
	return preserve.IsTrue() || crd.APIVersion() == manifest.CRDV1beta1 && !preserve.IsFalse()
}

// SchemaNode returns a version's openAPIV3Schema, or nil.
func SchemaNode(crd *manifest.Object, version string) *manifest.Node {
	for _, schema := range crd.Schemas() {
		if slices.Contains(schema.Versions, version) {
			return schema.Root
		}
	}
	return nil
}

// Setting returns a key of a version, or the key of spec that v1beta1 shares between versions.
func Setting(crd *manifest.Object, version, key string) *manifest.Node {
	for _, entry := range crd.Root.Get("spec", "versions").Items() {
		if own := entry.Get(key); entry.Get("name").Text() == version && own != nil && own.Kind != manifest.Null {
			return own
		}
	}
	return crd.Root.Get("spec", key)
}

// Create returns what the server would store, and why it would refuse to. The object holds
// values as ValueOf gives them, and is not changed.
func (v *Validator) Create(object map[string]any) (stored map[string]any, refusals field.ErrorList) {
	stored, refusals = v.decode(object)
	if len(refusals) > 0 {
		return stored, refusals
	}
	if v.HasStatus {
		delete(stored, "status")
	}
	refusals = slices.Concat(
		v.checkIdentity(stored),
		validation.ValidateCustomResource(nil, stored, v.Schema.validator()),
		v.checkReplicas(stored),
		objectmeta.Validate(context.Background(), nil, stored, v.Schema.structural(), false),
		listtype.ValidateListSetsAndMaps(nil, v.Schema.structural(), stored),
	)
	return stored, sorted(v.Schema.withRules(refusals, stored, nil))
}

// Update returns why the server would refuse to replace a stored object. With status, the write
// goes to that subresource. As on a server, a value that stays as it was may stay invalid.
func (v *Validator) Update(stored, object map[string]any, status bool) field.ErrorList {
	before, _ := v.decode(stored)
	after, refusals := v.decode(object)
	if len(refusals) > 0 {
		return refusals
	}
	switch {
	case status:
		written := after
		after, _ = v.decode(stored)
		copyKey(after, written, "status")
	case v.HasStatus:
		copyKey(after, before, "status")
	}
	structural := v.Schema.structural()
	pair := common.NewCorrelatedObject(after, before, &model.Structural{Structural: structural})
	if !status {
		refusals = slices.Concat(
			validation.ValidateCustomResourceUpdate(nil, after, before, v.Schema.validator(), validation.WithRatcheting(pair)),
			objectmeta.Validate(context.Background(), nil, after, structural, false),
		)
	} else if schema := v.Schema.Fields["status"]; schema != nil && after["status"] != nil {
		refusals = validation.ValidateCustomResourceUpdate(field.NewPath("status"), after["status"], before["status"],
			schema.validator(), validation.WithRatcheting(pair.Key("status")))
	}
	refusals = append(refusals, v.checkReplicas(after)...)
	if len(listtype.ValidateListSetsAndMaps(nil, structural, before)) == 0 {
		refusals = append(refusals, listtype.ValidateListSetsAndMaps(nil, structural, after)...)
	}
	return sorted(v.Schema.withRules(refusals, after, before, cel.WithRatcheting(pair)))
}

func (v *Validator) decode(object map[string]any) (map[string]any, field.ErrorList) {
	stored, _ := v.Schema.Stored(object).(map[string]any)
	if err := objectmeta.Coerce(nil, stored, v.Schema.structural(), false, false); err != nil {
		return stored, field.ErrorList{err}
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

// sorted undoes the library's map order.
func sorted(refusals field.ErrorList) field.ErrorList {
	slices.SortFunc(refusals, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Detail, b.Detail))
	})
	return refusals
}
