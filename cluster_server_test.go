//go:build integration

package crdpatch_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/report"
)

func TestTargetAutoTakesWhatARealServerThatEmulatesAnotherTakes(t *testing.T) {
	// 1.31 is as far back as 1.34 goes, so it is also its minimum compatibility version.
	for emulated, rules := range map[string]map[string]bool{
		"1.33": {semver: false, indexed: true},
		"1.31": {indexed: false, named: true},
	} {
		t.Run(emulated, func(t *testing.T) {
			server := startEmulating(t, emulated)
			takes := func(crd string) bool {
				_, ok := servertest.Send(t, server, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All", crd)
				return ok
			}
			for rule, want := range rules {
				crd := crdWithRule(rule)
				checked, built := judgeForAuto(t, server.Kubeconfig, crd)
				if takes(crd) != want || report.Failed(checked.Findings) == want || !takes(built) {
					t.Errorf("%s: the server takes it: %t, and once built: %t; check says %+v", rule, takes(crd), takes(built), checked.Findings)
				}
				if note := checked.Findings[0].Message; !strings.HasPrefix(note, "the target auto is "+emulated) || !strings.Contains(note, "and emulates "+emulated) {
					t.Errorf("the note is %q", note)
				}
			}
		})
	}
}

func startEmulating(t *testing.T, emulated string) *servers.Server {
	t.Helper()
	store, err := servers.Open(servers.Options{Flags: map[string]string{"emulated-version": emulated}})
	if err != nil {
		t.Fatal(err)
	}
	server, err := store.Start(t.Context(), servers.Minor(34))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	return server
}
