package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// UnknownKey is a key of a CRD that Kubernetes' types do not have. A server drops it, and kubectl refuses it.
type UnknownKey struct {
	crd    crd.Definition
	place  crd.Place
	reason *report.InputError
}

// Refuse returns an error for each key, which names the patch that removes it.
func Refuse(keys []UnknownKey) error {
	var errs []error
	for _, key := range keys[:min(len(keys), maxFaults)] {
		err := *key.reason
		err.Hint = strings.TrimSpace(err.Hint + " Where the file cannot be edited, a patch removes the key: " + key.patch())
		errs = append(errs, &err)
	}
	return errors.Join(errs...)
}

func (k UnknownKey) patch() string {
	kind := k.crd.ResourceKind()
	if field, version, within := k.crd.FieldAt(k.place); field != nil && !field.InBranch && len(within) == 2 {
		if version != "" {
			kind += ", version: " + version
		}
		return fmt.Sprintf("{schema: {%q: {%q: null}}, crd: %s}", field.Path(), k.place.End().Key, kind)
	}
	return fmt.Sprintf(`{patch: '[{"op": "remove", "path": %q}]', crd: %s}`, k.place.Pointer(), kind)
}

// WithoutUnknownKeys returns the objects that have none, and the error that refuses the others.
func WithoutUnknownKeys(objects []*manifest.Object) ([]*manifest.Object, error) {
	keys, _ := Check(objects) // Read has refused the values of a wrong type
	return slices.DeleteFunc(slices.Clone(objects), func(object *manifest.Object) bool {
		return slices.ContainsFunc(keys, func(key UnknownKey) bool { return key.crd.Object == object })
	}), Refuse(keys)
}

// ReadAsServer is Read for CRDs that were released, and that nobody can edit any more. It drops
// their unknown keys, as a server did, and returns a warning for each.
func ReadAsServer(ctx context.Context, input string, options Options) (objects []*manifest.Object, warnings []report.Finding, err error) {
	options.SawUnknownKey, options.Cache = new(atomic.Bool), nil
	if objects, err = Read(ctx, []string{input}, options); err != nil || !options.SawUnknownKey.Load() {
		return objects, nil, err
	}
	keys, _ := Check(objects)
	for _, key := range keys {
		key.place[len(key.place)-2].Delete(key.place.End().Key)
		warnings = append(warnings, report.Finding{
			Rule: finding.UnknownKey, Severity: report.SeverityWarning, CRD: key.crd.Name(), Keyword: key.place.End().Key,
			File: key.reason.File, Line: key.reason.Line,
			Message: key.reason.Message + "; the CRD is read without it, as a server reads it",
		})
	}
	return objects, warnings, nil
}

// Reasons returns an error for each key, for a CRD that a patch gave it.
func Reasons(keys []UnknownKey) error {
	var errs []error
	for _, key := range keys {
		errs = append(errs, key.reason)
	}
	return errors.Join(errs...)
}
