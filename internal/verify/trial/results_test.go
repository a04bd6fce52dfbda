package trial

import (
	"testing"

	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func widgets() []*cases.CRD {
	return cases.CRDs([]*manifest.Object{schematest.CRD("example.com", schematest.Schema{Type: "string"})}, nil)
}

func TestABuildThatTakesAnEmptyStringForNullIsKnownByItsGo(t *testing.T) {
	const forNull, other = `spec.group.default: Invalid value: "null": in body must be of type string: "null"`, "spec.scope: Required value"
	crds := widgets()
	for _, c := range []struct {
		goVersion, said, rule string
		result                report.Result
	}{
		{"go1.16.3", forNull, finding.ServerBuild, report.NotTried},
		{"go1.15.8", forNull, finding.CRDRefused, report.FailedResult},
		{"go1.16.3", other, finding.CRDRefused, report.FailedResult},
	} {
		r := newResults(&servers.Server{Version: "1.20.3", Minor: 20, GoVersion: c.goVersion})
		r.add(refused(crds[0], "", finding.CRDRefused, "", c.said))
		if result, got := r.conclude(crds, nil); got[0].Rule != c.rule || result.Result != c.result || result.CRDs[crds[0].Name()] != c.result {
			t.Errorf("%s, %s: got %+v in %+v", c.goVersion, c.said, got, result)
		}
	}
}

func TestACRDIsNotAppliedOnAServerThatHasNoFieldManagerForIt(t *testing.T) {
	// The server has no client, so a request would panic.
	s := (&Server{Server: &servers.Server{Minor: 27}}).newSession()
	if findings, err := applyCRD(t.Context(), s, widgets()[0], "again"); findings != nil || err != nil {
		t.Errorf("got %v, %v", findings, err)
	}
}
