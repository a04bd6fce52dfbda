package envtest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// installation is a CRD that became Established.
type installation struct {
	*definition
	stored *manifest.Node
}

func installationOf(installed []installation, name string) (installation, bool) {
	for _, d := range installed {
		if d.Name() == name {
			return d, true
		}
	}
	return installation{}, false
}

// install creates the CRDs, returns those that become Established, and tells what the server said.
func (r *run) install(ctx context.Context, crds []*definition, tell func(...report.Finding)) ([]installation, error) {
	var created []*definition
	err := each(ctx, crds, func(ctx context.Context, d *definition) error {
		// A server of CRDs alone has no authorizer for an apply that creates.
		var asNew []report.Finding
		var err error
		if slices.Contains(r.crds, d) && !r.isSetup && r.server.hasNamespaces {
			if asNew, err = r.applyCRD(ctx, d, "as a new one"); err != nil {
				return err
			}
		}
		reply, err := r.client.CreateCRD(ctx, d.Object)
		switch {
		case err != nil:
			return err
		case reply.Refused(http.StatusNotFound):
			tell(withHint(d.failureAt(d.locate("apiVersion"), verifyrule.Refused, "the server does not serve "+d.APIVersion()),
				"Build for a --target that has this release, and crdpatch converts the CRD."))
		case reply.Refusal != nil:
			tell(refusals(d, verifyrule.Refused, "the server refused the CRD", reply.Refusal)...)
		default:
			tell(serverWarnings(d.failure(verifyrule.ServerWarning, ""), reply.Warnings)...)
			r.mu.Lock()
			defer r.mu.Unlock()
			r.notApplied[d] = asNew
			created, r.present = append(created, d), append(r.present, d)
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
	err = each(ctx, created, func(ctx context.Context, d *definition) error {
		stored, obstacle, err := r.client.AwaitEstablished(ctx, d.Object)
		if obstacle != "" {
			tell(d.failureAt(d.locate("spec.names"), verifyrule.NotEstablished, "the CRD was created, but never became Established: "+obstacle))
		} else if err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			installed = append(installed, installation{d, stored})
		}
		return err
	})
	slices.SortFunc(installed, func(a, b installation) int { return strings.Compare(a.Name(), b.Name()) })
	return installed, err
}

// readBack reports each field of the CRD that the server did not keep.
func (r *run) readBack(d installation) error {
	sent := client.Fresh(d.Root)
	sent.Delete("status")
	sent.Get("metadata").Delete("namespace")
	written := sync.OnceValues(func() (*manifest.Node, error) { return apiserver.RoundTrip(d.Definition) })
	for _, gap := range gapsBetween(sent, d.stored, sameFloat) {
		// A zero is no loss where the API omits it, but `default: false` and `minimum: 0` have a meaning.
		if isZero(gap.sent.End()) {
			api, err := written()
			if err != nil {
				return err
			}
			if kept := gap.sent.In(api); kept == nil || kept.Is(manifest.Null) || kept.Is(manifest.String) && gap.stored != nil {
				continue
			}
		}
		finding := d.failureAt(gap.sent, verifyrule.Dropped, d.keyword(gap.sent)+" "+gap.fate("was silently dropped by the server"))
		if at := slices.IndexFunc(r.Losses, func(f report.Finding) bool { return isLeft(f, finding) }); at >= 0 {
			finding.Severity, finding.Allowed, finding.Reason = report.SeverityInfo, true, r.Losses[at].Reason
		}
		r.add(finding)
		// Server-side apply refuses an unknown field, which would only say the same again.
		r.mu.Lock()
		delete(r.notApplied, d.definition)
		r.mu.Unlock()
	}
	return nil
}

// isLeft reports whether a note of the build says that `leave` kept what the server dropped.
func isLeft(note, dropped report.Finding) bool {
	return note.Allowed && note.Effect == "" && note.CRD == dropped.CRD && note.File == dropped.File && note.Line == dropped.Line
}

// applyAgain applies the CRD over itself, as each run of a GitOps tool does.
func (r *run) applyAgain(ctx context.Context, d installation) error {
	r.mu.Lock()
	findings, isWhole := r.notApplied[d.definition]
	r.mu.Unlock()
	var err error
	if isWhole && len(findings) == 0 {
		if findings, err = r.applyCRD(ctx, d.definition, "over a client-side one"); err != nil {
			return err
		}
	}
	r.add(findings...)
	reply, err := r.client.Apply(ctx, d.Object, d.Object, d.stored)
	if err != nil {
		return err
	}
	if reply.Refusal != nil {
		r.add(refusals(d.definition, verifyrule.SecondApply, "the server refused a second apply", reply.Refusal)...)
		return nil
	}
	again, err := reply.Object()
	if err != nil {
		return err
	}
	if before, after := d.stored.Get("spec"), again.Get("spec"); !before.Equal(after) {
		place := "spec"
		if gaps := slices.Concat(gapsBetween(before, after, sameFloat), gapsBetween(after, before, sameFloat)); len(gaps) > 0 {
			place += "." + gaps[0].sent.String()
		}
		r.add(d.failureAt(d.locate(place), verifyrule.SecondApply, fmt.Sprintf("a second apply of the same CRD changed %s", place)))
	}
	return nil
}
