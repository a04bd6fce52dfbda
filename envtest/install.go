package envtest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/envtest/internal/admission"
	"github.com/crdpatch/crdpatch/envtest/internal/client"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// installation is a CRD that became Established.
type installation struct {
	*definition
	stored *manifest.Node
}

func installationOf(installed []installation, name string) (installation, bool) {
	for _, crd := range installed {
		if crd.Name() == name {
			return crd, true
		}
	}
	return installation{}, false
}

// install creates the CRDs, returns those that become Established, and tells what the server said.
func (r *run) install(ctx context.Context, crds []*definition, tell func(...report.Finding)) ([]installation, error) {
	var created []*definition
	err := each(ctx, crds, func(ctx context.Context, crd *definition) error {
		reply, err := r.client.CreateCRD(ctx, crd.Object)
		switch {
		case err != nil:
			return err
		case reply.Refused(http.StatusNotFound):
			tell(withHint(crd.failureAt(crd.locate("apiVersion"), ruleRefused, "the server does not serve "+crd.APIVersion()),
				"Build for a --target that has this release, and crdpatch converts the CRD."))
		case reply.Refusal != nil:
			tell(refusals(crd, ruleRefused, "the server refused the CRD", reply.Refusal)...)
		default:
			tell(serverWarnings(crd.failure(ruleServerWarning, ""), reply.Warnings)...)
			r.mu.Lock()
			defer r.mu.Unlock()
			created, r.present = append(created, crd), append(r.present, crd)
		}
		return nil
	})
	if err != nil || len(created) == 0 {
		return nil, err
	}
	// Waiting for a tiny CRD is far cheaper than polling large ones.
	if err := r.client.Settle(ctx); err != nil {
		return nil, err
	}
	var installed []installation
	err = each(ctx, created, func(ctx context.Context, crd *definition) error {
		stored, obstacle, err := r.client.AwaitEstablished(ctx, crd.Object)
		if obstacle != "" {
			tell(crd.failureAt(crd.locate("spec.names"), ruleNotEstablished, "the CRD was created, but never became Established: "+obstacle))
		} else if err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			installed = append(installed, installation{crd, stored})
		}
		return err
	})
	slices.SortFunc(installed, func(a, b installation) int { return strings.Compare(a.Name(), b.Name()) })
	return installed, err
}

// readBack reports each field of the CRD that the server did not keep.
func (r *run) readBack(crd installation) error {
	sent := client.Fresh(crd.Root)
	sent.Delete("status")
	sent.Get("metadata").Delete("namespace")
	written := sync.OnceValues(func() (*manifest.Node, error) { return admission.RoundTrip(crd.Object) })
	for _, gap := range gapsBetween(sent, crd.stored, sameFloat) {
		// A zero is no loss where the API omits it, but `default: false` and `minimum: 0` have a meaning.
		if isZero(gap.sent.end()) {
			api, err := written()
			if err != nil {
				return err
			}
			if kept := gap.sent.in(api); kept == nil || kept.Is(manifest.Null) || kept.Is(manifest.String) && gap.stored != nil {
				continue
			}
		}
		r.add(crd.failureAt(gap.sent, ruleDropped, crd.keyword(gap.sent)+" "+gap.fate("was silently dropped by the server")))
	}
	return nil
}

// applyAgain applies the CRD over itself, as each run of a GitOps tool does.
func (r *run) applyAgain(ctx context.Context, crd installation) error {
	reply, err := r.client.Apply(ctx, crd.Object, crd.Object, crd.stored)
	if err != nil {
		return err
	}
	if reply.Refusal != nil {
		r.add(refusals(crd.definition, ruleSecondApply, "the server refused a second apply", reply.Refusal)...)
		return nil
	}
	again, err := reply.Object()
	if err != nil {
		return err
	}
	if before, after := crd.stored.Get("spec"), again.Get("spec"); !before.Equal(after) {
		place := "spec"
		if gaps := slices.Concat(gapsBetween(before, after, sameFloat), gapsBetween(after, before, sameFloat)); len(gaps) > 0 {
			place += "." + gaps[0].sent.String()
		}
		r.add(crd.failureAt(crd.locate(place), ruleSecondApply, fmt.Sprintf("a second apply of the same CRD changed %s", place)))
	}
	return nil
}
