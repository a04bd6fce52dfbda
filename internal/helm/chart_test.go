package helm

import (
	"fmt"
	"strings"
	"testing"
)

func TestKubeVersionGivesTheReleasesThatItAdmits(t *testing.T) {
	for kubeVersion, want := range map[string]string{
		">=1.25.0-0":               "[1.25..]",
		">= 1.22.0-0 < 1.30.0-0":   "[1.22..1.29]",
		">=1.22.0-0, <=1.30":       "[1.22..1.30]",
		">1.24.0":                  "[1.24..]",
		">1.24":                    "[1.25..]",
		"^1.19.3":                  "[1.19..]",
		"~1.28.4":                  "[1.28]",
		"1.20 - 1.23":              "[1.20..1.23]",
		"1.20.x || >=v1.25.0-0":    "[1.20 1.25..]",
		">=1.25.0-0 <2.0.0-0":      "[1.25..]",
		">=1.30.0-0 <1.60.0-0":     "newer than this crdpatch knows",
		">=1.8.0-0":                "admits Kubernetes 1.8",
		">=2.0.0":                  "admits no Kubernetes release",
		"recent":                   "is not a version constraint",
		">=1.25.0-0 <1.24.0-0 1.x": "admits no Kubernetes release",
	} {
		targets, warning, err := admitted(kubeVersion)
		if got := fmt.Sprint(targets, " ", warning, " ", err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", kubeVersion, got, want)
		}
	}
}
