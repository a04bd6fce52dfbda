//go:build corpus

package envtest_test

import (
	"path/filepath"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/envtest"
	"github.com/crdpatch/crdpatch/report"
)

// These run by `make newest`, since the newest release's server may have to be compiled.

func TestNewestReleasePassesOpenShiftsSuitesWithNoneExcused(t *testing.T) {
	counts, findings := runOpenShift(t, compat.Newest.String(), func(*envtest.Options) {})
	expectNoErrors(t, findings)
	if counts != (report.Tests{Passed: 1136}) {
		t.Errorf("got %+v", counts)
	}
}

func TestNewestReleasePassesTheGeneratedCasesOfGatewayAPI(t *testing.T) {
	newest := []string{compat.Newest.String()}
	build := crdpatch.Options{NoConfig: true, Inputs: []string{filepath.Join(corpus, "gateway-api", "crds")}, Targets: newest}
	result, err := envtest.Verify(t.Context(), envtest.Options{Build: build, Servers: newest, Generate: true})
	if err != nil {
		t.Fatal(err)
	}
	expectNoErrors(t, result.Findings)
	counts := *result.Servers[0].Generated
	t.Logf("%+v", counts)
	if counts.Passed < 1000 || counts.Excused > 0 {
		t.Errorf("got %+v", counts)
	}
}
