//go:build corpus

package source

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/manifest"
)

const corpus = "../../../shared/corpus"

// hasKind tells objects from suites and the metadata of bundles.
var hasKind = regexp.MustCompile(`(?m)^kind:|^\s*"kind":`)

func eachCorpusFile(t *testing.T, visit func(path string, data []byte, objects []*manifest.Object)) {
	t.Helper()
	count := 0
	err := filepath.WalkDir(corpus, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !isManifest(path) {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil || !hasKind.Match(data) {
			return err
		}
		objects, err := manifest.Parse(path, data)
		if err != nil {
			t.Error(err)
			return nil
		}
		count++
		visit(path, data, objects)
		return nil
	})
	if err != nil || count == 0 {
		t.Fatalf("read %d files: %v", count, err)
	}
	t.Logf("%d files", count)
}

func TestCorpusFilesComeBackByteForByte(t *testing.T) {
	eachCorpusFile(t, func(path string, data []byte, objects []*manifest.Object) {
		if !bytes.Equal(manifest.Write(objects), data) {
			t.Errorf("%s changed", path)
		}
	})
}

func TestCorpusFilesKeepEachLineAroundAnEdit(t *testing.T) {
	eachCorpusFile(t, func(path string, data []byte, objects []*manifest.Object) {
		for _, object := range objects {
			object.Root.Set("zzz", manifest.NewBool(true))
		}
		got := strings.ReplaceAll(string(manifest.Write(objects)), "zzz: true\n", "")
		if strings.TrimSuffix(got, "\n") != strings.TrimSuffix(string(data), "\n") {
			t.Errorf("%s changed beyond the added key", path)
		}
	})
}

func TestCorpusFilesMeanWhatTheyMeanToKubectl(t *testing.T) {
	eachCorpusFile(t, func(path string, data []byte, objects []*manifest.Object) {
		sameObjects(t, path, objects, data)
	})
}
