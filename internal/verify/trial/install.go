package trial

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// installed is a CRD that became Established.
type installed struct {
	*cases.CRD
	stored *manifest.Node
	// notApplied is what is wrong with its server-side apply as a new CRD.
	notApplied []report.Finding
	// samples are those of its kind, in versions that it serves.
	samples []cases.Case
	// readability is filled by the conversions, and serves the upgrades too.
	readability readability
}

// install creates the CRDs, and returns those that become Established, by name, and what the server said.
func (s *session) install(ctx context.Context, crds []*cases.CRD, triesApply bool) (all []installed, _ []report.Finding, err error) {
	said, made := newResults(s.Server.Server), make([]installed, len(crds))
	err = each(ctx, crds, func(ctx context.Context, d *cases.CRD) (err error) {
		own := &made[slices.Index(crds, d)]
		// A server of CRDs alone has no authorizer for an apply that creates.
		if triesApply && s.HasNamespaces {
			own.notApplied, err = applyCRD(ctx, s, d, "as a new one")
		}
		if err != nil {
			return err
		}
		reply, err := s.Client.CreateCRD(ctx, d.Object)
		switch {
		case err != nil:
		case reply.Refused(http.StatusNotFound):
			said.add(cases.WithHint(d.Failure("apiVersion", finding.CRDRefused, "the server does not serve "+d.APIVersion()),
				"Build for a --target that has this release, and crdpatch converts the CRD."))
		case reply.Refusal != nil:
			said.add(refusals(d, finding.CRDRefused, "the server refused the CRD", reply.Refusal)...)
		default:
			said.add(cases.ServerWarnings(d.Failure("", "", ""), reply.Warnings)...)
			s.note(d, false)
			own.CRD, own.readability = d, readability{d, map[[2]string]any{}}
		}
		return err
	})
	made = slices.DeleteFunc(made, func(d installed) bool { return d.CRD == nil })
	// Waiting for a tiny CRD is far cheaper than polling large ones.
	if err == nil && len(made) > 0 {
		err = s.Client.Settle(ctx)
	}
	if err != nil {
		return nil, said.findings, err
	}
	err = each(ctx, made, func(ctx context.Context, d installed) error {
		stored, obstacle, err := s.Client.AwaitEstablished(ctx, d.Object)
		d.stored = stored
		if obstacle != "" {
			said.add(d.Failure("spec.names", finding.NotEstablished, "the CRD was created, but never became Established: "+obstacle))
		} else if err == nil {
			said.change(func() { all = append(all, d) })
		}
		return err
	})
	slices.SortFunc(all, func(a, b installed) int { return strings.Compare(a.Name(), b.Name()) })
	return all, said.findings, err
}

// Install leaves the CRDs on the server, and returns once clients can use them. An error among the findings says that they cannot.
func (s *Server) Install(ctx context.Context, crds []*cases.CRD) ([]report.Finding, error) {
	own := s.newSession()
	all, findings, err := own.install(ctx, crds, false)
	if err != nil || report.Failed(findings) {
		return findings, err
	}
	err = each(ctx, all, func(ctx context.Context, d installed) error {
		if err := own.arrange(ctx, d.CRD, own.asBuilt(d.CRD)); err != nil {
			return err
		}
		for _, version := range d.Served() {
			if err := s.Client.AwaitDiscovery(ctx, d.Group()+"/"+version, d.Plural()); err != nil {
				return err
			}
		}
		_, err := s.Client.Age(ctx, d.Object)
		return err
	})
	if err != nil {
		return findings, err
	}
	return findings, s.Client.Settle(ctx)
}

// refusals returns a finding for each cause that the server gave.
func refusals(d *cases.CRD, rule, what string, refusal *metav1.Status) (findings []report.Finding) {
	if refusal.Details == nil || len(refusal.Details.Causes) == 0 {
		return []report.Finding{refused(d, "", rule, what+": ", refusal.Message)}
	}
	for _, cause := range refusal.Details.Causes {
		findings = append(findings, refused(d, cause.Field, rule, what+": "+cause.Field+": ", cause.Message))
	}
	return findings
}

// tryDefinition reads the CRD back, and applies it over itself, as each run of a GitOps tool does.
func tryDefinition(ctx context.Context, t *Trial, s *session, d installed) error {
	findings, err := droppedFields(d, t.Judge.Losses)
	// Server-side apply refuses an unknown field, which would only say the same again.
	if len(findings) == 0 {
		findings = d.notApplied
	}
	if err == nil && len(findings) == 0 {
		findings, err = applyCRD(ctx, s, d.CRD, "over a client-side one")
	}
	if err != nil {
		return err
	}
	s.results.add(findings...)
	again, err := answerOf(s.Client.Apply(ctx, d.Object, d.Object, d.stored))
	before, after := d.stored.Get("spec"), again.Stored.Get("spec")
	if again.Refusal != nil {
		s.results.add(refusals(d.CRD, finding.SecondApply, "the server refused a second apply", again.Refusal)...)
	} else if err == nil && !before.Equal(after) {
		place := "spec"
		if gaps := slices.Concat(cases.Gaps(before, after, cases.SameFloat), cases.Gaps(after, before, cases.SameFloat)); len(gaps) > 0 {
			place += "." + gaps[0].Sent.String()
		}
		s.results.add(d.Failure(place, finding.SecondApply, "a second apply of the same CRD changed "+place))
	}
	return err
}

// droppedFields reports each field of the CRD that the server did not keep.
func droppedFields(d installed, losses []report.Finding) (findings []report.Finding, err error) {
	sent := client.Fresh(d.Root)
	sent.Delete("status")
	sent.Get("metadata").Delete("namespace")
	written := sync.OnceValues(func() (*manifest.Node, error) { return apiserver.RoundTrip(d.Definition) })
	for _, gap := range cases.Gaps(sent, d.stored, cases.SameFloat) {
		// A zero is no loss where the API omits it, but `default: false` and `minimum: 0` have a meaning.
		if cases.IsZero(gap.Sent.End()) {
			api, err := written()
			if err != nil {
				return nil, err
			}
			if kept := gap.Sent.In(api); kept == nil || kept.Is(manifest.Null) || kept.Is(manifest.String) && gap.Stored != nil {
				continue
			}
		}
		// The finding's path leads to the nearest schema, and the message goes on from there.
		_, _, within := d.FieldAt(gap.Sent[:len(gap.Sent)-1])
		f := d.FailureAt(gap.Sent, finding.FieldDropped, append(slices.Clone(within), gap.Sent.End()).String()+" "+gap.Fate("was silently dropped by the server"))
		for _, note := range losses {
			// Such a note of the build says that `leave` kept what the server dropped.
			if note.Allowed && note.Effect == "" && note.CRD == f.CRD && note.File == f.File && note.Line == f.Line {
				f.Severity, f.Allowed, f.Reason = report.SeverityInfo, true, note.Reason
			}
		}
		findings = append(findings, f)
	}
	return findings, nil
}

// applyCRD tries server-side apply of a CRD, where there is none yet or over the one that a plain create made.
func applyCRD(ctx context.Context, s *session, d *cases.CRD, when string) ([]report.Finding, error) {
	if traits := s.Minor.Server(); !traits.AppliesCRDs || !s.HasNamespaces && !traits.AppliesCRDsAlone {
		return nil, nil
	}
	said, err := s.applyDryRun(ctx, client.PathOf(d.Object), client.Fresh(d.Root), false)
	place, hint := "", ""
	switch {
	case said == "":
		return nil, err
	case d.Root.Get("status") != nil && strings.Contains(said, ".status"):
		place, hint = "status", "Take the generator's empty status out of the file; `crdpatch explain empty-status` has the patch."
	case strings.Contains(said, "conflict"):
		hint = "The server leaves out a zero, such as `properties: {}` or `nullable: false`, so the file seems to change the CRD. Take it out, or apply with --force-conflicts."
	}
	return []report.Finding{cases.Warning(refused(d, place, finding.ApplyRefused, "server-side apply of the CRD "+when+" was refused: ", said), hint)}, nil
}
