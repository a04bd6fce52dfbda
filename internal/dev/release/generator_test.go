//go:build unix && release

package release

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAPinnedGeneratorGivesItsOwnBytesAndStillGoPositions(t *testing.T) {
	dir, bin := t.TempDir(), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(repository(t), "testdata", "example"))); err != nil {
		t.Fatal(err)
	}
	// Gates need the linked generator.
	types, _ := filepath.Glob(filepath.Join(dir, "api", "*", "*_types.go"))
	for _, file := range types {
		write(t, file, strings.ReplaceAll(read(t, file), "+crdpatch:", "+other:"))
	}
	run(t, repository(t), nil, "go", "build", "-o", bin, "./cmd/crdpatch-lite")
	for _, version := range []string{"v0.19.0", "v0.20.1"} {
		write(t, filepath.Join(dir, "crdpatch.yaml"), "{inputs: [./api/...], controllerGen: {maxDescLen: 60, version: "+version+"}}")
		theirs, ours := t.TempDir(), t.TempDir()
		run(t, dir, nil, "go", "run", "sigs.k8s.io/controller-tools/cmd/controller-gen@"+version, "crd:maxDescLen=60", "paths=./api/...", "output:crd:dir="+theirs)
		run(t, dir, nil, filepath.Join(bin, "crdpatch-lite"), "build", "-o", ours)
		run(t, dir, nil, "diff", "-r", theirs, ours)
		if text := read(t, ours, "cache.example.com_caches.yaml"); !strings.Contains(text, "version: "+version) {
			t.Errorf("%s did not write the CRD", version)
		}
		if said := run(t, dir, nil, filepath.Join(bin, "crdpatch-lite"), "build", "--target", "1.16", "-v", "-o", t.TempDir()); !strings.Contains(said, "api/v1/cache_types.go:") {
			t.Errorf("%s: no Go position in\n%s", version, said)
		}
	}
}
