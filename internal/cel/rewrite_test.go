package cel

import (
	"testing"
)

func TestRulesAreLoweredToTheExpectedSpelling(t *testing.T) {
	engine, self := New(), selfSchema(t)
	for _, s := range samples(t) {
		for to, want := range s.lowered {
			schema := withRule(self, s.rule)
			findings := lowerFor(engine, below(schema), target(t, to))
			if got := firstRule(schema); got != want {
				t.Errorf("%s for %s\n got: %s\nwant: %s\n%v", s.rule, to, got, want, findings)
			}
		}
	}
}

func TestARewrittenRuleGivesTheSameVerdictOnGeneratedValues(t *testing.T) {
	engine, self := New(), selfSchema(t)
	scope, generated := scopeOf(engine, self), values(t, self, 400)
	for _, s := range samples(t) {
		tried := map[string]bool{s.rule: true, "dropped": true}
		for _, to := range everyTarget() {
			schema := withRule(self, s.rule)
			expectSoundLowering(t, engine, s.rule, below(schema), to)
			text := firstRule(schema)
			if tried[text] {
				continue
			}
			tried[text] = true
			t.Logf("%s\n%8s: %s", s.rule, to, text)
			original, rewritten := scope.compile(source{text: s.rule}), scope.compile(source{text: text})
			fused := original.terms().contains(func(t *term) bool { return len(fuseFilter(t)) > 0 })
			for _, value := range generated {
				// A fused filter may refuse an object by being false where it used to fail.
				if want, got := verdict(original, value), verdict(rewritten, value); got != want && (!fused || got == "true" || want == "true") {
					t.Errorf("%s %s, and %s %s, on %s", s.rule, want, text, got, value.JSON())
					break
				}
			}
		}
	}
}
