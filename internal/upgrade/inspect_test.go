package upgrade

import (
	"flag"
	"reflect"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/internal/schema"
)

var seeds = flag.Uint64("seeds", 30, "how many random upgrades to try")

func TestTheShortcutsAgreeWithUpstreamOnRandomUpgrades(t *testing.T) {
	taken, refused := 0, 0
	for seed := range *seeds {
		g := schematest.New(seed)
		spec := g.Spec()
		old, oldErr := apiserver.New(crd.Of(schematest.CRD("example.com", spec)), schematest.Version)
		next, nextErr := install(crd.Of(schematest.CRD("example.com", g.Edit(g.Edit(spec)))), compat.Newest)
		if oldErr != nil || nextErr != nil {
			t.Fatal(oldErr, nextErr)
		}
		for _, object := range g.Objects(old, 6) {
			read := next.storage.Read(object)
			stored, refusals := next.storage.Create(object)
			tried := &trial{version: next.storage, given: object, stored: read}
			if faults := tried.try(); !reflect.DeepEqual(read["spec"], stored["spec"]) || (len(faults) == 0) != (len(refusals) == 0) {
				t.Errorf("seed %d: read %s with %d faults; upstream stores %s, and says %v", seed, schema.Spell(read), len(faults), schema.Spell(stored), refusals)
			} else if len(faults) == 0 {
				continue
			}
			for edit := range tried.edits(nil) {
				faults := tried.refusingEdit(edit)
				if _, refusals := next.storage.Replace(read, edit.Object, false); (len(faults) == 0) != (len(refusals) == 0) {
					t.Errorf("seed %d: the edit of %s in %s meets %d faults; upstream says %v", seed, edit.At, schema.Spell(read), len(faults), refusals)
				} else if len(faults) == 0 {
					taken++
				} else {
					refused++
				}
			}
		}
	}
	if taken < 50 || refused < 50 {
		t.Errorf("of the edits of faulty objects, only %d were taken and %d refused", taken, refused)
	}
}
