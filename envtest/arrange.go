package envtest

import (
	"cmp"
	"context"
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// arrangement is how a CRD stands on the server, where that may differ from how it was built.
type arrangement struct {
	storage string
	// served is a version that is served whatever the CRD says.
	served string
	// hook is nil where conversion is off.
	hook *webhook
}

// arrange makes the server store a CRD's objects in one version, or where the CRD says with "", and serve another, with
// no webhook. With isSwap the CRD on the server has other schemas now.
func (r *run) arrange(ctx context.Context, d *definition, storage, served string, isSwap bool) error {
	want := arrangement{storage: cmp.Or(storage, d.Storage())}
	if d.Schema(want.storage).Equal(d.Schema(d.Storage())) {
		want.storage = d.Storage() // it makes no difference
	}
	if !d.Serves(served) {
		want.served = served
	}
	r.mu.Lock()
	now, wasArranged := r.arranged[d.Name()]
	r.mu.Unlock()
	if !isSwap && (wasArranged && now == want || !wasArranged && !d.HasWebhook() && want == arrangement{storage: d.Storage()}) {
		return nil
	}
	return r.rearrange(ctx, d, want, isSwap)
}

// rearrange returns once the server acts on the arrangement.
func (r *run) rearrange(ctx context.Context, d *definition, a arrangement, isSwap bool) error {
	r.mu.Lock()
	r.arranged[d.Name()] = a
	r.mu.Unlock()
	return r.client.Rearrange(ctx, d.Definition, func(stored *manifest.Node) {
		if isSwap {
			stored.Set("spec", d.Spec().Clone())
		}
		a.applyTo(stored.Get("spec"), d)
	})
}

func (a arrangement) applyTo(spec *manifest.Node, d *definition) {
	switch {
	case !d.HasWebhook():
	case a.hook == nil:
		spec.Set("conversion", manifest.NewMap().Set("strategy", manifest.NewString("None")))
	default:
		spec.Set("conversion", a.hook.conversionOf(d))
	}
	for _, version := range spec.Get("versions").Items() {
		name := version.Get("name").Text()
		if slices.Contains(d.VersionNames(), a.storage) {
			version.Set("storage", manifest.NewBool(name == a.storage))
		}
		version.Set("served", manifest.NewBool(d.Serves(name) || name == a.served))
	}
}
