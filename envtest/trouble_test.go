package envtest

import (
	"testing"

	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verifyrule"
	"github.com/crdpatch/crdpatch/report"
)

func TestABuildThatTakesAnEmptyStringForNullIsKnownByItsGo(t *testing.T) {
	const forNull, other = `spec.group.default: Invalid value: "null": in body must be of type string: "null"`, "spec.scope: Required value"
	for _, c := range []struct{ goVersion, said, rule string }{
		{"go1.16.3", forNull, verifyrule.ServerBuild},
		{"go1.15.8", forNull, verifyrule.Refused},
		{"go1.16.3", other, verifyrule.Refused},
	} {
		r := (&Server{Version: "1.20.3", minor: 20, process: &servers.Server{GoVersion: c.goVersion}}).newRun(Trial{})
		got := r.excuseBuild(report.Finding{Rule: verifyrule.Refused, Severity: report.SeverityError, CRD: "a", Message: c.said})
		if isExcused := c.rule == verifyrule.ServerBuild; got.Rule != c.rule || r.notTried["a"] != isExcused {
			t.Errorf("%s, %s: got %+v", c.goVersion, c.said, got)
		}
	}
}
