package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAFindingSaysWhereWhatAndWhatToDo(t *testing.T) {
	r := &Report{Findings: []Finding{{
		Rule: "cel-function", Severity: SeverityError, CRD: "widgets.example.com", Path: "spec.address",
		File: "widgets.yaml", Line: 88, Message: "isIP() is too new", Hint: "Raise the target.",
	}}}
	wantText(t, render(t, r, Text, Style{Quiet: true}), `
widgets.yaml:88: spec.address: isIP() is too new (cel-function)
  Raise the target.
`)
}

func TestThousandsOfChangesFitAScreen(t *testing.T) {
	wantText(t, render(t, largeBuild(), Text, Style{}), `
Weakened:
  default  defaulting  500 places in 5 CRDs  1.11..1.15
    such as spec.f0: changed the default
  cel      validation  500 places in 5 CRDs  1.11..1.15
    such as spec.f0: changed the cel

Lossless:
  int-or-string  500 places in 5 CRDs  1.11..1.15

Changes: 1000 weakened, 500 lossless. --verbose lists each change.
`)
}

func TestVerboseListsEachChangeOnceForAllVariants(t *testing.T) {
	got := render(t, largeBuild(), Text, Style{Verbose: true})
	if n := strings.Count(got, ") on 1.11..1.15\n"); n != 1500 {
		t.Errorf("%d lines, want 1500", n)
	}
}

func TestARareErrorIsNotBuriedByLosses(t *testing.T) {
	r := largeBuild()
	for at, f := range r.Findings {
		if f.Effect == Weakened {
			r.Findings[at].Severity = SeverityError
		}
	}
	r.Findings = append(r.Findings, Finding{Rule: "size", Severity: SeverityError, CRD: "kind0s.example.com", Message: "too large"})
	got := render(t, r, Text, Style{})
	wantParts(t, got, "kind0s.example.com: too large (size)", "... and 497 more cel findings", "1001 errors.")
	if lines := strings.Count(got, "\n"); lines > 24 {
		t.Errorf("%d lines:\n%s", lines, got)
	}
}

func TestAnAllowedLossKeepsItsReason(t *testing.T) {
	r := largeBuild()
	r.Findings[1].Allowed, r.Findings[1].Reason = true, "The webhook sets it."
	for _, format := range []Format{Text, Markdown, GitHub, JUnit} {
		wantParts(t, render(t, r, format, Style{}), "Allowed: The webhook sets it.")
	}
}

func TestABuildWithNothingToSayIsSilent(t *testing.T) {
	wantText(t, render(t, &Report{Command: "build"}, Text, Style{}), "")
}

func TestCheckShowsRangesAndWhatSetsTheMinimum(t *testing.T) {
	wantText(t, render(t, checkOfTwo(), Text, Style{}), `
CRD                  needs  1.11..1.15  1.16..1.24  1.25..1.37
gadgets.example.com  1.16   not-served  accepted    accepted
widgets.example.com  1.25   not-served  dropped     accepted

widgets.yaml:31: spec.size: needs more

Kubernetes 1.25..1.37 accepts both CRDs as they are.
`)
}

func TestAGridOf25ServersFits100Columns(t *testing.T) {
	wantText(t, render(t, matrix(), Text, Style{}), `
Errors:
routes.gateway.example.com: the server refused it (refused) on 1.16.4

Kubernetes 1.x    13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37
gateway.example.com
  referencegrants  ✓  -  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓
  routes           ✓  -  ✓  ✗  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓  ✓

passed     1.13, 1.15, 1.17..1.37  download  samples: 3 valid, 2 invalid, 0 skipped
not-tried  1.14
  no source has it
failed     1.16.4                  download  samples: 3 valid, 2 invalid, 0 skipped

Servers: 23 passed, 1 failed, 1 not tried. 1 error.
`)
}

func TestColourIsOnlyInAColouredStyle(t *testing.T) {
	for _, r := range []*Report{largeBuild(), checkOfTwo(), matrix()} {
		coloured, bare := render(t, r, Text, Style{Colour: true}), render(t, r, Text, Style{})
		if !strings.Contains(coloured, "\x1b[") || strings.Contains(bare, "\x1b") {
			t.Errorf("%s: colour does not follow the style", r.Command)
		}
		for _, format := range []Format{JSON, Markdown, GitHub, JUnit} {
			if strings.Contains(render(t, r, format, Style{Colour: true}), "\x1b") {
				t.Errorf("%s as %s has colour", r.Command, format)
			}
		}
	}
}

func TestJoinedErrorsArePrintedOnceEach(t *testing.T) {
	input := &InputError{File: "a.yaml", Line: 3, Message: "duplicate key", Hint: "Remove one."}
	both := fmt.Errorf("first %w, then %w", errors.New("this"), errors.New("that"))
	var out strings.Builder
	if err := WriteErrors(&out, Split(errors.Join(input, errors.Join(both, input))), Style{}); err != nil {
		t.Fatal(err)
	}
	wantText(t, out.String(), `
a.yaml:3: duplicate key
  Remove one.
crdpatch: first this, then that
`)
}

func TestAHintThatRepeatsIsSaidOnce(t *testing.T) {
	r := &Report{}
	for line, hint := range []string{"Raise it.", "Raise it.", "Drop it."} {
		r.Findings = append(r.Findings, Finding{Rule: "cel", Severity: SeverityError, File: "a.yaml", Line: line + 1, Path: "spec", Message: "no", Hint: hint})
	}
	wantText(t, render(t, r, Text, Style{Quiet: true}), `
a.yaml:1: spec: no (cel)
a.yaml:2: spec: no (cel)
  Raise it.
a.yaml:3: spec: no (cel)
  Drop it.
`)
}

func TestAServerSaysWhichUpgradesItTried(t *testing.T) {
	r := &Report{Command: "verify", Servers: []Server{{Version: "1.34.3", Result: Passed, Upgrades: []Upgrade{{From: "old", CRDs: 6, Objects: 1}}}}}
	for _, format := range []Format{Text, Markdown} {
		wantParts(t, render(t, r, format, Style{}), "upgrade from old: 6 CRDs, 1 object")
	}
}

func TestAFindingNamesItsCRDWhereItsLineDoesNot(t *testing.T) {
	at := Finding{Severity: SeverityError, CRD: "widgets.example.com", Version: "v1", Line: 3, Message: "no"}
	inConfig, atRoot := at, at
	inConfig.Rule, inConfig.File, inConfig.Path = patchRule, "crdpatch.yaml", "spec.size"
	atRoot.Rule, atRoot.File, atRoot.Path = "pruning", "widgets.yaml", "."
	wantText(t, render(t, &Report{Findings: []Finding{inConfig, atRoot}}, Text, Style{Quiet: true}), `
crdpatch.yaml:3: widgets.example.com v1 spec.size: no (patch)
widgets.yaml:3: widgets.example.com v1: no (pruning)
`)
}
