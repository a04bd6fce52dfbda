package verify

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/pipeline"
)

func TestEachVariantGoesToTheServersThatItIsMeantFor(t *testing.T) {
	variants := []variant{
		{output: "old", inputs: &inputs{}, Variant: pipeline.Variant{Target: compat.Target{From: 16, To: 24}}},
		{output: "any", inputs: &inputs{}},
	}
	for servers, want := range map[string]string{
		"":          "1.16 old; 1.24 old; embedded any",
		"1.20 1.30": "1.20 old; 1.30 any",
		"1.16 1.20": "1.16 old; 1.20 old; 1.20 any",
		"1.20":      "1.20 old",
	} {
		jobs, err := Options{Servers: strings.Fields(servers), EmbeddedCommand: []string{"crdpatch"}}.plan(variants)
		var got []string
		for _, j := range jobs {
			for _, v := range j.variants {
				got = append(got, fmt.Sprint(j.spec, " ", v.output))
			}
		}
		if err != nil || strings.Join(got, "; ") != want {
			t.Errorf("with the servers %q: got %q and %v, want %s", servers, got, err, want)
		}
	}
	if _, err := (Options{Servers: []string{"1.30"}}).plan(variants[:1]); err == nil {
		t.Error("a server outside the target is no error")
	}
}
