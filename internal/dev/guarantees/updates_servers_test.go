//go:build integration

package guarantees

import (
	"flag"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
)

var (
	celServers        = flag.String("cel-servers", "1.25 1.34", "the real servers to try updates and large objects on")
	serverUpdateSeeds = flag.Uint64("server-update-seeds", 16, "how many random rules on updates each real server gets")
)

func onCELServers(t *testing.T, try func(*testing.T, *servers.Server)) {
	for version := range strings.FieldsSeq(*celServers) {
		t.Run(version, func(t *testing.T) { try(t, servertest.Shared(t, version)) })
	}
}

// send returns the server's reply to an object, and whether it took it.
func send(t *testing.T, server *servers.Server, method, path string, object map[string]any) (*manifest.Node, bool) {
	t.Helper()
	return servertest.Send(t, server, method, path, string(objectOf(t, object).Root.JSON()))
}

func TestRealServersJudgeUpdatesAsTheOriginalDoes(t *testing.T) {
	onCELServers(t, func(t *testing.T, server *servers.Server) {
		engine := patches.NewEngine()
		for n := range *serverUpdateSeeds {
			seed := uint64(server.Minor)*100_000 + n
			// Every other target starts at the server's own release.
			from := max(compat.CEL.Since(), server.Minor-compat.Version(n%2*(n%7)))
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				lowerHistory(t, engine, seed, from).playOn(t, server)
			})
		}
	})
}

func (l loweredHistory) playOn(t *testing.T, server *servers.Server) {
	widgets := "/apis/" + l.group + "/v1/namespaces/default/widgets"
	servertest.Install(t, server, l.lowered, widgets)
	// Where a rule asks that a field be there, some releases take a null for it, in the original too.
	takesNull := compat.CELOptionalSelect.On(server.Minor, compat.V1) != compat.Works &&
		regexp.MustCompile(`\|\| (oldSelf|self\.\w+\.first\(\))\.\?[\w.?]+hasValue`).Match(l.original.Root.JSON())
	for _, s := range l.steps {
		stored, ok := send(t, server, http.MethodPost, widgets, s.before)
		if !ok {
			t.Fatalf("%s\nrefuses %v: %s", l, s.before["spec"], stored.Get("message").Text())
		}
		name := stored.Get("metadata", "name").Text()
		s.after["metadata"] = map[string]any{"name": name, "resourceVersion": stored.Get("metadata", "resourceVersion").Text()}
		reply, isAccepted := send(t, server, http.MethodPut, widgets+"/"+name+"?dryRun=All", s.after)
		mayPass := !l.checksAll() || takesNull && strings.Contains(fmt.Sprint(s.before, s.after), "<nil>")
		if isAccepted != s.isAccepted && (s.isAccepted || !mayPass) {
			t.Fatalf("%s\nfrom %v to %v: accepted is %t: %s", l, s.before["spec"], s.after["spec"], isAccepted, reply.Get("message").Text())
		}
	}
}
