package servers

import (
	"fmt"
	"strings"
	"testing"
)

func TestSpecsAreReadInEveryFormOfAVersion(t *testing.T) {
	specs, err := ParseSpecs([]string{"embedded", "1.20", "v1.25.3", "1.29.x", "v1.30.4-eks-1a2b", "openshift-3.11", "1.19..1.21", "1.9.8"})
	must(t, err)
	if got, want := fmt.Sprint(specs), "[embedded 1.20 1.25.3 1.29 1.30 1.11 1.19 1.21 1.9.8]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryBadSpecIsNamed(t *testing.T) {
	_, err := ParseSpecs([]string{"latest", "1.25", "2.1", "../1.25", "1.30..1.999"})
	wantError[error](t, err, `"latest" is not a server`, `"2.1"`, "../1.25", "1.30..1.999 runs past")
}

func TestAServerCountsOnlyAsWhatItReports(t *testing.T) {
	for _, c := range []struct {
		spec, reported string
		want           bool
	}{
		{"1.25", "1.25.3", true},
		{"1.25.3", "1.25.3+k3s1", true},
		{"1.16.4", "1.16.5-beta.0", true},
		{"1.16.5", "1.16.5-beta.0", false},
		{"1.38", "1.38.0-rc.0", true},
		{"1.25.3", "1.25.4", false},
		{"1.2", "1.25.0", false},
		{"1.25", "0.0.0-master+$Format:%H$", false},
		{"1.25", "", false},
	} {
		if got := spec(t, c.spec).isReportedAs(c.reported); got != c.want {
			t.Errorf("%s reported as %q: got %t", c.spec, c.reported, got)
		}
	}
}

func TestTheNearestVersionIsOfTheSameMinorIfItCanBe(t *testing.T) {
	var offers []Installation
	for _, version := range strings.Fields("1.15.4 1.18.2 1.18.8 1.20.3 1.25.3") {
		offers = append(offers, Installation{Release: spec(t, version)})
	}
	for wanted, want := range map[string]string{
		"1.11": "[1.15]", "1.19": "[1.18 1.20]", "1.19.3": "[1.18 1.20]", "1.40": "[1.25]",
		"1.18.7": "[1.18.8]", "1.18.5": "[1.18.2 1.18.8]", "1.25": "[1.20]",
	} {
		if got := fmt.Sprint(nearest(spec(t, wanted), offers)); got != want {
			t.Errorf("nearest to %s: got %s, want %s", wanted, got, want)
		}
	}
}

func TestTheLogKeepsACauseThatUsageFollows(t *testing.T) {
	var log logTail
	_, _ = fmt.Fprint(&log, strings.Repeat("noise\n", 50000))
	_, _ = fmt.Fprint(&log, "Error: unknown flag\n", strings.Repeat("  --flag\n", 200), "last\n")
	got := log.String()
	if !strings.HasPrefix(got, "Error: unknown flag\n...") || !strings.HasSuffix(got, "last") || strings.Count(got, "\n") > shownLines+1 {
		t.Errorf("got:\n%s", got)
	}
}
