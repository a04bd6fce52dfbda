package source

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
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
func (o Options) Key() string { return fmt.Sprintf("%s %q", o.ControllerGen.JSON(), o.Gates) }

// remember computes a key's value once for the cache, which may be nil.
func remember[T any](c *Cache, key any, compute func() (T, error)) (T, error) {
	if c == nil {
		return compute()
	}
	result, _ := c.results.LoadOrStore(key, sync.OnceValues(compute))
	return result.(func() (T, error))()
}
