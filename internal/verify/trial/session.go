package trial

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
)

// session is one trial's use of a server. It knows which CRDs it has put there, and how they stand.
type session struct {
	*Server
	results *results

	mu sync.Mutex
	// present are the CRDs on the server, and arranged those that may differ from how they were built, both by name.
	present  map[string]*cases.CRD
	arranged map[string]arrangement
}

func (s *Server) newSession() *session {
	return &session{Server: s, results: newResults(s.Server), present: map[string]*cases.CRD{}, arranged: map[string]arrangement{}}
}

// arrangement is how a CRD stands on the server, where that may differ from how it was built.
type arrangement struct {
	storage string
	// served is a version that is served whatever the CRD says.
	served string
	// hook is nil where conversion is off.
	hook *webhook
}

// asBuilt is the CRD as it ships, but that the server calls the trial's webhook, or none.
func (s *session) asBuilt(d *cases.CRD) arrangement {
	return arrangement{storage: d.Storage(), hook: s.webhook}
}

// withoutWebhook serves a version and stores its objects in another, or with "", where they stay whole.
func withoutWebhook(d *cases.CRD, served, storage string) (a arrangement) {
	if storage == "" && d.HasWebhook() {
		storage = served
	}
	a.storage = cmp.Or(storage, d.Storage())
	if d.Schema(a.storage).Equal(d.Schema(d.Storage())) {
		a.storage = d.Storage() // it makes no difference
	}
	if !d.Serves(served) {
		a.served = served
	}
	return a
}

// arrange returns once the server acts on the CRD in that arrangement. It replaces the spec of another CRD of that name.
func (s *session) arrange(ctx context.Context, d *cases.CRD, a arrangement) error {
	s.mu.Lock()
	now, wasArranged := s.arranged[d.Name()]
	isSwap := s.present[d.Name()] != d
	isDone := !isSwap && (now == a || !wasArranged && !d.HasWebhook() && a.storage == d.Storage() && a.served == "")
	s.present[d.Name()], s.arranged[d.Name()] = d, a
	s.mu.Unlock()
	if isDone {
		return nil
	}
	return s.Client.Rearrange(ctx, d.Definition, func(stored *manifest.Node) {
		if isSwap {
			stored.Set("spec", d.Spec().Clone())
		}
		a.applyTo(stored.Get("spec"), d)
	})
}

func (a arrangement) applyTo(spec *manifest.Node, d *cases.CRD) {
	if d.HasWebhook() {
		spec.Set("conversion", a.hook.conversionOf(d.Definition))
	}
	for _, version := range spec.Get("versions").Items() {
		name := version.Get("name").Text()
		if slices.Contains(d.VersionNames(), a.storage) {
			version.Set("storage", manifest.NewBool(name == a.storage))
		}
		version.Set("served", manifest.NewBool(d.Serves(name) || name == a.served))
	}
}

// note records that the server now has the CRD. With isUpdate it may not act on it yet, so the next arrange waits for that.
func (s *session) note(d *cases.CRD, isUpdate bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.present[d.Name()] = d
	if isUpdate {
		s.arranged[d.Name()] = arrangement{hook: s.webhook}
	}
}

// clear removes the session's CRDs, and with them their objects.
func (s *session) clear(ctx context.Context) error {
	arranged := maps.Clone(s.arranged)
	defer clear(s.present)
	defer clear(s.arranged)
	return each(ctx, slices.Collect(maps.Values(s.present)), func(ctx context.Context, d *cases.CRD) error {
		// The server reads each object to delete it, which a broken webhook would stop.
		if d.HasWebhook() && arranged[d.Name()].hook != nil {
			if err := s.arrange(ctx, d, arrangement{storage: d.Storage()}); err != nil {
				return err
			}
		}
		return s.Client.RemoveCRD(ctx, d.Object)
	})
}

// prepare readies the server to create the objects at once.
func (s *session) prepare(ctx context.Context, objects []cases.Object) error {
	var wasYoung atomic.Bool
	err := each(ctx, groupBy(objects, func(o cases.Object) *cases.CRD { return o.CRD }), func(ctx context.Context, own []cases.Object) error {
		isYoung, err := s.Client.Age(ctx, own[0].CRD.Object)
		wasYoung.CompareAndSwap(false, isYoung)
		return err
	})
	for _, own := range groupBy(objects, cases.Object.Namespace) {
		if err == nil && s.HasNamespaces && own[0].Namespace() != "" {
			err = s.Client.EnsureNamespace(ctx, own[0].Namespace())
		}
	}
	if err != nil || !wasYoung.Load() {
		return err
	}
	return s.Client.Settle(ctx)
}

// writer sends the writes of an object to the server. With isDry, a create stores nothing.
func (s *session) writer(ctx context.Context, o cases.Object, isDry bool) cases.Writer {
	return func(step cases.Step, object, stored *manifest.Node) (_ cases.Answer, err error) {
		var reply client.Reply
		switch {
		case isDry:
			reply, err = s.Client.TryCreate(ctx, o.Collection(), object)
		case step == cases.Creating:
			reply, err = s.Client.Create(ctx, o.Collection(), object)
		case step == cases.Updating:
			reply, err = s.Client.Overwrite(ctx, o.PathOf(stored), "", object)
		default:
			reply, err = s.Client.Overwrite(ctx, o.PathOf(stored), "/status", object)
		}
		return answerOf(reply, err)
	}
}

func answerOf(reply client.Reply, err error) (cases.Answer, error) {
	got := cases.Answer{Refusal: reply.Refusal, Warnings: reply.Warnings}
	if err == nil && got.Refusal == nil {
		got.Stored, err = reply.Object()
	}
	return got, err
}

// store creates an object, and writes its status.
func (s *session) store(ctx context.Context, o cases.Object) (cases.Answer, error) {
	return o.Put(s.writer(ctx, o, false), o.Sent(), nil, true)
}

// read gets a stored object in the version of o.
func (s *session) read(ctx context.Context, o cases.Object, stored *manifest.Node) (cases.Answer, error) {
	return answerOf(s.Client.Get(ctx, o.PathOf(stored)))
}

// rewrite reads a stored object in the version of o, gives it a label, and writes it back with its status.
func (s *session) rewrite(ctx context.Context, o cases.Object, stored *manifest.Node) (cases.Answer, error) {
	got, err := s.read(ctx, o, stored)
	if got.Stored == nil {
		return got, err
	}
	got.Stored.Ensure("metadata", "labels").Set(cases.UpdatedLabel, manifest.NewString(o.Version))
	return o.Put(s.writer(ctx, o, false), got.Stored, got.Stored, true)
}

// applyDryRun sends an object by server-side apply, as Flux, Argo CD and Helm 4 do. It returns the refusal, or "".
func (s *session) applyDryRun(ctx context.Context, path string, object *manifest.Node, force bool) (string, error) {
	if !s.Minor.Server().ServerSideApply {
		return "", nil
	}
	reply, err := s.Client.TryApply(ctx, path, object, force)
	return cmp.Or(reply.Refusal, &metav1.Status{}).Message, err
}
