package envtest

import (
	"testing"

	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func TestABuildThatTakesAnEmptyStringForNullIsKnownByItsGo(t *testing.T) {
	const forNull, other = `spec.group.default: Invalid value: "null": in body must be of type string: "null"`, "spec.scope: Required value"
	crds := []*manifest.Object{schematest.CRD("example.com", schematest.Schema{Type: "string"})}
	for _, c := range []struct {
		goVersion, said, rule string
		result                report.Result
	}{
		{"go1.16.3", forNull, verifyrule.ServerBuild, report.NotTried},
		{"go1.15.8", forNull, verifyrule.Refused, report.FailedResult},
		{"go1.16.3", other, verifyrule.Refused, report.FailedResult},
	} {
		r := (&Server{Version: "1.20.3", minor: 20, process: &servers.Server{GoVersion: c.goVersion}}).newRun(Trial{CRDs: crds})
		r.add(report.Finding{Rule: verifyrule.Refused, Severity: report.SeverityError, CRD: crds[0].Name(), Message: c.said})
		if got := r.conclude(); got[0].Rule != c.rule || r.result.Result != c.result || r.result.CRDs[crds[0].Name()] != c.result {
			t.Errorf("%s, %s: got %+v in %+v", c.goVersion, c.said, got, r.result)
		}
	}
}

func TestACRDIsNotAppliedOnAServerThatHasNoFieldManagerForIt(t *testing.T) {
	// The server has no client, so a request would panic.
	r := (&Server{minor: 27}).newRun(Trial{CRDs: []*manifest.Object{schematest.CRD("example.com", schematest.Schema{Type: "string"})}})
	if findings, err := r.applyCRD(t.Context(), r.crds[0], "again"); findings != nil || err != nil {
		t.Errorf("got %v, %v", findings, err)
	}
}
