package envtest

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// tryServerSideApply sends an object as Flux, Argo CD and Helm 4 do, and stores nothing. It returns the refusal, if any.
func (r *run) tryServerSideApply(ctx context.Context, path string, object *manifest.Node, force bool) (*metav1.Status, error) {
	if !r.server.minor.Server().ServerSideApply {
		return nil, nil
	}
	reply, err := r.client.TryApply(ctx, path, object, force)
	return reply.Refusal, err
}

// applyCRD tries server-side apply of a CRD, where there is none yet or over the one that a plain create made.
func (r *run) applyCRD(ctx context.Context, d *definition, when string) (findings []report.Finding, err error) {
	if traits := r.server.minor.Server(); !traits.AppliesCRDs || !r.server.hasNamespaces && !traits.AppliesCRDsAlone {
		return nil, nil
	}
	refusal, err := r.tryServerSideApply(ctx, client.PathOf(d.Object), client.Fresh(d.Root), false)
	if refusal == nil {
		return nil, err
	}
	finding := d.failure(verifyrule.ApplyRefused, "server-side apply of the CRD "+when+" was refused: "+shorten(refusal.Message))
	if d.Root.Get("status") != nil && strings.Contains(refusal.Message, ".status") {
		finding = withHint(d.failureAt(d.locate("status"), finding.Rule, finding.Message), "Take the generator's empty status out of the file; `crdpatch explain empty-status` has the patch.")
	} else if strings.Contains(refusal.Message, "conflict") {
		finding.Hint = "The server leaves out a zero, such as `properties: {}` or `nullable: false`, so the file seems to change the CRD. Take it out, or apply with --force-conflicts."
	}
	return []report.Finding{asWarning(finding)}, nil
}

// applySample tries server-side apply of a valid sample: as a new object before it is stored, and else over it.
func (r *run) applySample(ctx context.Context, s sample, stored *manifest.Node) ([]report.Finding, error) {
	body, when := s.expected(), "over the stored one"
	if stored == nil {
		stored, when = withName(body), "as a new object"
	}
	body.Ensure("metadata").Set("name", stored.Get("metadata", "name").Clone())
	// A default inside an atomic list would conflict with the create, which a user of apply never makes.
	refusal, err := r.tryServerSideApply(ctx, s.pathOf(stored), body, true)
	if refusal == nil {
		return nil, err
	}
	return []report.Finding{asWarning(s.failure(verifyrule.ApplyRefused, "server-side apply of the valid sample "+s.title+" "+when+" was refused: "+shorten(refusal.Message)))}, nil
}
