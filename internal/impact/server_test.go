//go:build integration

package impact_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verify/client"
	"github.com/crdpatch/crdpatch/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) *manifest.Object { return must(manifest.Parse("", text))[0] }

// readerOf passes requests on to the server, in the name of a user who may only get and list CRDs and widgets.
func readerOf(t *testing.T, server *servers.Server) http.HandlerFunc {
	for collection, body := range map[string]string{
		"clusterroles":        `rules: [{apiGroups: [apiextensions.k8s.io, example.com], resources: [customresourcedefinitions, widgets], verbs: [get, list]}]`,
		"clusterrolebindings": `roleRef: {kind: ClusterRole, name: reader}, subjects: [{kind: User, name: reader}]`,
	} {
		if reply, ok := servertest.Send(t, server, http.MethodPost, "/apis/rbac.authorization.k8s.io/v1/"+collection, "{metadata: {name: reader}, "+body+"}"); !ok {
			t.Fatalf("%s", reply.JSON())
		}
	}
	config := rest.CopyConfig(server.Config)
	config.Impersonate.UserName = "reader"
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(config.Host)))
	proxy.Transport = must(rest.TransportFor(config))
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.URL.Query().Has("watch") {
			t.Errorf("sent %s %s", r.Method, r.URL)
		}
		proxy.ServeHTTP(w, r)
	}
}

func TestAReaderForeseesWhatARealServerDoesWhenAVersionIsDropped(t *testing.T) {
	server := must(must(servers.Open(servers.Options{RBAC: true})).Start(t.Context(), servers.Minor(34)))
	t.Cleanup(func() { _ = server.Stop() })
	api, reader := must(client.New(server.Config, server.Minor)), readerOf(t, server)
	first, next := parse(definition("widgets", "Widget", "", "", "v1*", "v2")), definition("widgets", "Widget", "", "", "v2*")
	widgets := func(version string) string { return "/apis/example.com/" + version + "/namespaces/default/widgets" }
	widget := func(version, name string) *manifest.Node {
		return parse(fmt.Sprintf("{apiVersion: example.com/%s, kind: Widget, metadata: {name: %s}, spec: {size: 1}}", version, name)).Root
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	foresee := func(want string) {
		t.Helper()
		r, err := crdpatch.Impact(t.Context(), against(t, reader, next), crdpatch.ImpactOptions{})
		check(err)
		if verdicts(r) != want || r.Objects.Judged != 2 || r.Target != "1.34" {
			t.Fatalf("got %q and %+v on %s, want %q", verdicts(r), r.Objects, r.Target, want)
		}
	}
	install := func(text string) error {
		return api.Rearrange(t.Context(), crd.Of(first), func(stored *manifest.Node) {
			stored.Get("spec").Set("versions", parse(text).Root.Get("spec", "versions"))
		})
	}

	servertest.Install(t, server, first, widgets("v1"))
	check(must(api.Create(t.Context(), widgets("v1"), widget("v1", "early"))).Err())
	check(install(definition("widgets", "Widget", "", "", "v1", "v2*")))
	check(must(api.Create(t.Context(), widgets("v2"), widget("v2", "late"))).Err())
	foresee("object-managers early; stored-version")
	if err := install(next); err == nil || !strings.Contains(err.Error(), "storedVersions") {
		t.Fatalf("the server's answer to NEW is: %v", err)
	}

	// Once the objects have moved, the server takes NEW, but managedFields still name v1.
	check(api.Edit(t.Context(), widgets("v2")+"/early", "", func(stored *manifest.Node) {
		stored.Ensure("metadata", "labels").Set("moved", manifest.NewString("yes"))
	}))
	check(api.Edit(t.Context(), client.PathOf(first), "/status", func(stored *manifest.Node) {
		stored.Get("status").Set("storedVersions", manifest.NewList(manifest.NewString("v2")))
	}))
	foresee("object-managers early")
	check(install(next))
	for name, fails := range map[string]bool{"early": true, "late": false} {
		reply, err := api.TryApply(t.Context(), widgets("v2")+"/"+name, widget("v2", name), true)
		if err == nil {
			err = reply.Err()
		}
		if (err != nil) != fails || fails && !strings.Contains(err.Error(), "invalid group/version: example.com/v1") {
			t.Errorf("a server-side apply to %s gives: %v", name, err)
		}
	}

	// The reader may not list another kind of the group.
	servertest.Install(t, server, parse(definition("gadgets", "Gadget", "", "", "v1*")), "/apis/example.com/v1/gadgets")
	r, err := crdpatch.Impact(t.Context(), against(t, reader, next), crdpatch.ImpactOptions{})
	if err == nil || !strings.Contains(err.Error(), "gadgets.example.com: it answered 403") || r.Objects.Judged != 2 {
		t.Errorf("got %+v and %v", r, err)
	}
}
