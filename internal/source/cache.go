package source

import (
	"path/filepath"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/manifest"
)

// Cache remembers what each input gave. Its zero value is ready, and safe for concurrent use.
type Cache struct {
	results sync.Map
}

type cacheKey struct {
	input, dir, generatorOptions string
	samples                      bool
}

func (r reader) key(input string) cacheKey {
	key := cacheKey{input: input, samples: r.Samples}
	switch {
	case input == "-":
		return key
	case strings.HasPrefix(input, gitPrefix):
		key.dir = filepath.Clean(r.Dir)
	case input != "":
		key.input = r.path(input)
	}
	key.generatorOptions = r.Key()
	return key
}

// Key is equal for options under which Go packages give the same CRDs.
func (o Options) Key() string { return string(o.ControllerGen.JSON()) }

func (c *Cache) load(key cacheKey, read func() ([]*manifest.Object, error)) ([]*manifest.Object, error) {
	if c == nil {
		return read()
	}
	result, _ := c.results.LoadOrStore(key, sync.OnceValues(read))
	return result.(func() ([]*manifest.Object, error))()
}
