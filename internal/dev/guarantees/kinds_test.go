//go:build integration

package guarantees

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/servers"
)

// compareKinds holds compat's table of built-in kinds to what a server says that it serves.
func compareKinds(t *testing.T, server *servers.Server, release compat.Version) {
	t.Helper()
	groups, _ := servertest.Send(t, server, http.MethodGet, "/apis", "")
	served := map[[2]string]bool{}
	for _, group := range groups.Get("groups").Items() {
		for _, version := range group.Get("versions").Items() {
			apiVersion := version.Get("groupVersion").Text()
			list, _ := servertest.Send(t, server, http.MethodGet, path.Join("/apis", apiVersion), "")
			for _, resource := range list.Get("resources").Items() {
				if kind := resource.Get("kind").Text(); !strings.Contains(resource.Get("name").Text(), "/") {
					served[[2]string{apiVersion, kind}] = true
					if !release.ServesKind(apiVersion, kind) {
						t.Errorf("%s serves %s %s", release, apiVersion, kind)
					}
				}
			}
		}
	}
	for name := range scheme.Scheme.AllKnownTypes() {
		object, _ := scheme.Scheme.New(name)
		apiVersion := name.GroupVersion().String()
		_, isResource := object.(metav1.Object)
		isBeyondTable := name.Group == "" || slices.Contains([]string{"Scale", "Eviction", "TokenRequest", "CustomResourceDefinition"}, name.Kind)
		if isResource && !isBeyondTable && release.ServesKind(apiVersion, name.Kind) && !served[[2]string{apiVersion, name.Kind}] {
			t.Errorf("%s does not serve %s %s", release, apiVersion, name.Kind)
		}
	}
}
