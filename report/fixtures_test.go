package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
)

func render(t *testing.T, r *Report, format Format, style Style) string {
	t.Helper()
	var out strings.Builder
	if err := r.Write(&out, format, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	want = strings.TrimPrefix(want, "\n")
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

// targetOf returns the zero target for "".
func targetOf(text string) compat.Target {
	target, _, _ := compat.ParseTarget(text)
	return target
}

// largeBuild has 3,000 findings: three rules, at 500 places, in two variants.
func largeBuild() *Report {
	r := &Report{Command: "build"}
	for _, target := range []string{"1.11..1.14", "1.15"} {
		for n := range 500 {
			at := Finding{CRD: fmt.Sprintf("kind%ds.example.com", n%5), Path: fmt.Sprint("spec.f", n), File: "crds.yaml", Line: n + 1}
			at.SetTarget(targetOf(target))
			add := func(rule string, severity Severity, effect Effect, impact Impact) {
				f := at
				f.Rule, f.Severity, f.Effect, f.Impact, f.Message = rule, severity, effect, impact, "changed the "+rule
				r.Findings = append(r.Findings, f)
			}
			add("int-or-string", SeverityInfo, Lossless, "")
			add("default", SeverityWarning, Weakened, Defaulting)
			add("cel", SeverityWarning, Weakened, Validation)
		}
	}
	return r
}

func checkOfTwo() *Report {
	verdicts := func(of func(minor int) Verdict) map[string]Verdict {
		versions := map[string]Verdict{}
		for minor := 11; minor <= 37; minor++ {
			versions[fmt.Sprint("1.", minor)] = of(minor)
		}
		return versions
	}
	from := func(first int) map[string]Verdict {
		return verdicts(func(minor int) Verdict {
			switch {
			case minor < 16:
				return NotServed
			case minor < first:
				return Dropped
			}
			return Accepted
		})
	}
	reason := func(rule, path, target string, line int) Finding {
		f := Finding{Rule: rule, Severity: SeverityInfo, CRD: "widgets.example.com", Path: path, File: "widgets.yaml", Line: line, Message: "needs more"}
		f.SetTarget(targetOf(target))
		return f
	}
	return &Report{
		Command: "check",
		CRDs: []CRD{
			{Name: "gadgets.example.com", MinVersion: "1.16", Versions: from(16)},
			{Name: "widgets.example.com", MinVersion: "1.25", Versions: from(25)},
		},
		Findings: []Finding{reason("map-type", "spec.labels", "1.16", 20), reason("cel", "spec.size", "1.16..1.24", 31), reason(floorRule, "spec.size", "", 31)},
	}
}

// matrix has a server for each of 1.13 to 1.37. 1.14 was not tried, and 1.16 failed a CRD.
func matrix() *Report {
	r := &Report{Command: "verify"}
	for minor := 37; minor >= 13; minor-- {
		s := Server{
			Version: fmt.Sprintf("1.%d.4", minor), Source: "download", Result: Passed, Samples: Samples{Valid: 3, Invalid: 2},
			CRDs: map[string]Result{"referencegrants.gateway.example.com": Passed, "routes.gateway.example.com": Passed},
		}
		switch minor {
		case 14:
			s = Server{Version: "1.14", Result: NotTried, Message: "no source has it"}
		case 16:
			s.Result, s.CRDs["routes.gateway.example.com"] = FailedResult, FailedResult
			r.Findings = append(r.Findings, Finding{Rule: "refused", Severity: SeverityError, CRD: "routes.gateway.example.com", Server: s.Version, Message: "the server refused it"})
		}
		r.Servers = append(r.Servers, s)
	}
	return r
}
