package cel

import (
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/keywords"
	"github.com/crdpatch/crdpatch/internal/dev/schematest"
	"github.com/crdpatch/crdpatch/report"
)

func TestRulesAreLoweredToTheExpectedSpelling(t *testing.T) {
	engine, self := New(), selfSchema(t)
	for _, s := range samples(t) {
		for to, want := range s.lowered {
			schema := withRule(self, s.rule)
			findings := lowerFor(engine, below(schema), target(t, to))
			if got := firstRule(schema); got != want && (!strings.HasSuffix(want, "...") || !strings.HasPrefix(got, strings.TrimSuffix(want, "..."))) {
				t.Errorf("%s for %s\n got: %s\nwant: %s\n%v", s.rule, to, got, want, findings)
			}
		}
	}
}

func TestARewrittenRuleGivesTheSameVerdictOnGeneratedValues(t *testing.T) {
	engine, self := New(), selfSchema(t)
	scope, generated := scopeOf(engine, self), values(t, self, 200)
	for at, s := range schematest.Some(samples(t)) {
		var wants []string
		tried := map[string]bool{s.rule: true, "dropped": true}
		for _, to := range someTargets(at) {
			schema := withRule(self, s.rule)
			expectSoundLowering(t, engine, s.rule, below(schema), to)
			text := firstRule(schema)
			if tried[text] {
				continue
			}
			tried[text] = true
			isWeaker := slices.ContainsFunc(lowerFor(engine, below(withRule(self, s.rule)), to), func(f report.Finding) bool { return f.Effect == report.Weakened })
			original, rewritten := scope.Compile(compile.Source{Text: s.rule}), scope.Compile(compile.Source{Text: text})
			mayNotFail := original.Root().Contains(func(t *compile.Term) bool {
				return t.IsMacro("all") && t.Target.IsMacro("filter") || keywords.ParserOf(t) != "" || t.Calls("ip.isCanonical")
			})
			if wants == nil {
				for _, value := range generated {
					wants = append(wants, verdict(original, value))
				}
			}
			for at, value := range generated {
				// A fused filter, or a pattern in the place of a parser, may refuse an object by being false where it used to fail.
				want, got := wants[at], verdict(rewritten, value)
				if want == "true" && got != want || !isWeaker && got != want && (!mayNotFail || got == "true") {
					t.Errorf("%s %s, and %s %s, on %s", s.rule, want, text, got, value.JSON())
					break
				}
			}
		}
	}
}
