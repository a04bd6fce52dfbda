package verify

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/gotypes"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/internal/verify/trial"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// ClientsOf returns the Go clients of the types in a scheme, or nil for no scheme.
func ClientsOf(scheme *runtime.Scheme) trial.GoClients {
	if scheme == nil {
		return nil
	}
	return func(d *cases.CRD, version string) *trial.GoClient {
		object, err := scheme.New(schema.GroupVersionKind{Group: d.Group(), Version: version, Kind: d.ResourceKind()})
		if err != nil {
			return nil
		}
		inDependency := func(path manifest.Path) bool { return gotypes.InKubernetes(object, path) }
		if kind := d.GoType(version); kind != nil {
			inDependency = kind.InDependency
		}
		return &trial.GoClient{Client: gotypes.ClientOf(object), InDependency: inDependency}
	}
}

// startGoClients returns the scheme's clients or, with GoClient, those of programs that run until stop is called.
func (o Options) startGoClients(ctx context.Context, crds []*cases.CRD) (_ trial.GoClients, stop func(), err error) {
	programs := map[*gosource.Packages]*gotypes.Program{}
	stop = func() {
		for _, program := range programs {
			program.Close()
		}
	}
	if o.Scheme != nil || !o.GoClient {
		return ClientsOf(o.Scheme), stop, nil
	}
	kinds := map[*gosource.Packages][]*gotypes.Type{}
	for _, d := range crds {
		for _, version := range d.Served() {
			if kind := d.GoType(version); kind != nil {
				kinds[kind.Packages] = append(kinds[kind.Packages], kind)
			}
		}
	}
	if len(kinds) == 0 {
		return nil, stop, &report.InputError{Message: "--go-client needs the Go types of the CRDs", Hint: "Give Go packages as INPUT, or name them with --go-types or goTypes."}
	}
	var errs []error
	for packages, own := range kinds {
		o.Progress("compiling a Go client of " + packages.Name)
		program, err := gotypes.StartProgram(ctx, own)
		if err == nil {
			programs[packages] = program
		}
		errs = append(errs, err)
	}
	return func(d *cases.CRD, version string) *trial.GoClient {
		kind := d.GoType(version)
		if kind == nil {
			return nil
		}
		return &trial.GoClient{Client: programs[kind.Packages].Client(kind), InDependency: kind.InDependency}
	}, stop, errors.Join(errs...)
}
