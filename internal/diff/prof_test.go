package diff

import (
	"os"
	"testing"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/patches"
)

func TestProf(t *testing.T) {
	rd := func(s string) []*manifest.Object {
		d, _ := os.ReadFile(os.Getenv("P") + s)
		o, _ := manifest.Parse("a", d)
		return o
	}
	f, err := Compare(t.Context(), patches.NewEngine(), rd("-old.yaml"), rd("-new.yaml"))
	t.Log(len(f), err)
}
