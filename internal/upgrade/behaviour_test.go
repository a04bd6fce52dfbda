//go:build corpus

package upgrade_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/upgrade"
	"github.com/crdpatch/crdpatch/manifest"
)

// One release does not ratchet, one does but for the status, and one does both.
var releases = []string{"1.29", "1.32", "1.34"}

var serverSeeds = flag.Uint("server-seeds", 60, "how many random upgrades to try on each server")

func TestBehaviourOfRandomUpgradesIsAsJudged(t *testing.T) {
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			seen := tryRandomUpgrades(t, release, int(*serverSeeds))
			wanted := []upgrade.Verdict{"", upgrade.Pruned, upgrade.Retyped, upgrade.Defaulted, upgrade.Frozen, upgrade.Invalid}
			if release == releases[0] {
				wanted = append(wanted[:4], upgrade.Stuck)
			}
			for _, verdict := range wanted {
				if seen[verdict] == 0 {
					t.Errorf("no object was %q", verdict)
				}
			}
		})
	}
}

func TestBehaviourOfTheWrittenCasesIsAsJudged(t *testing.T) {
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			server, cases := servertest.Shared(t, release), schemaCases()
			sideBySide(t, len(cases), func(t *testing.T, number int, seen tally) {
				c, group := cases[number], fmt.Sprintf("case%d.example.com", number)
				object := widget("v1", c.object)
				object["apiVersion"] = group + "/v1"
				for _, d := range []crd.Definition{c.old, c.next} {
					d.Spec().Set("group", manifest.NewString(group))
					d.Root.Get("metadata").Set("name", manifest.NewString("widgets."+group))
				}
				bearOut(t, server, c.old, c.next, []map[string]any{object}, seen)
				if len(seen) == 0 {
					t.Errorf("%s: OLD did not store the object", c.name)
				}
			})
		})
	}
}
