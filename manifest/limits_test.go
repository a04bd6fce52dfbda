package manifest

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// bomb returns a few lines whose aliases stand for nine to the power of levels values.
func bomb(levels int) string {
	text := "l0: &l0 {a: b}\n"
	for level := 1; level <= levels; level++ {
		text += fmt.Sprintf("l%d: &l%d [%s]\n", level, level, strings.Repeat(fmt.Sprintf("*l%d,", level-1), 9))
	}
	return text
}

// The cap is on all that is ever allocated, which bounds the peak whenever the collector runs.
func TestInputOverALimitIsRefusedWithinAMemoryCap(t *testing.T) {
	const small, large = 32 << 20, 512 << 20
	chain := "c0: &c0 []\n"
	for level := range 12 {
		chain += fmt.Sprintf("c%d: &c%d %s*c%d%s\n", level+1, level+1, strings.Repeat("[", 100), level, strings.Repeat("]", 100))
	}
	wide := ""
	for key := range 100 {
		wide += fmt.Sprintf("k%d: v,", key)
	}
	for _, c := range []struct {
		name, text, want string
		limit            uint64
	}{
		{"size", strings.Repeat(" ", MaxFileSize), "64 MiB", small},
		{"flow nesting", "a: " + strings.Repeat("[", 1_000_000), "1000 levels", small},
		{"block nesting", "a:\n" + strings.Repeat("- ", 1_000_000), "1000 levels", small},
		{"nesting after rare syntax", "? a\nb: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "1000 levels", small},
		{"nesting by aliases", chain, "1000 levels", small},
		{"aliases", bomb(30), "aliases expand", small},
		{"aliases after rare syntax", "? a\n" + bomb(30), "aliases expand", small},
		{"merge keys", "a: &a {" + wide + "}\nb: [" + strings.Repeat("{<<: *a},", 100_000) + "]", "2000000 values", large},
		{"aliases in many documents", strings.Repeat(bomb(4)+"---\n"+identity, 500), "aliases expand", small},
		{"aliases of a long text", "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 100) + "]", "aliases expand", small},
		{"values", "a: [" + strings.Repeat("a,", 3*maxValues) + "]", "2000000 values", large},
		{"values after rare syntax", "? a\nb: [" + strings.Repeat("a,", 3*maxValues) + "]", "rare YAML", small},
		{"documents", strings.Repeat("---\na\n", 3*maxDocuments), "100000 documents", small},
	} {
		data := []byte(identity + c.text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse("in.yaml", data)
		runtime.ReadMemStats(&after)
		if !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: the error is %v", c.name, err)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > c.limit {
			t.Errorf("%s: took %d MiB", c.name, used>>20)
		}
	}
}

func TestALargeSetIsWithinTheLimits(t *testing.T) {
	text := largeCRD(150_000)
	objects := mustParse(t, text)
	objects[0].Root.Set("kind", NewString("Other"))
	if got := Write(objects); len(text) < 22<<20 || len(got) != len(text) {
		t.Errorf("%d bytes came back as %d", len(text), len(got))
	}
}
