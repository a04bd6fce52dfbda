package regular_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/crdpatch/crdpatch/internal/regular"
)

func TestGoDurationMatchesWhatGoParsesAndNothingThatOverflows(t *testing.T) {
	pattern := regexp.MustCompile(regular.GoDuration)
	for _, text := range []string{
		"0", "-1s", "+5m", "1h0m0s", "1.5µs", "100000ms", "86400s", strings.Repeat("99999.9h", 6), strings.Repeat("9999999.9m", 6),
		"", "30", "30d", "1 hour", "9999999h", strings.Repeat("99999h", 30),
	} {
		if _, err := time.ParseDuration(text); pattern.MatchString(text) != (err == nil) {
			t.Errorf("%q: the pattern gives %v, and Go %v", text, pattern.MatchString(text), err)
		}
	}
}
