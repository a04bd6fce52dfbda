//go:build integration

package agree_test

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/report"
)

func TestFixedRandomTypesCompileAndChangeOnlyWhatTheFixesSay(t *testing.T) {
	compareBeforeAndAfterFixes(t, 1, 30)
}

var (
	wholeNumber  = regexp.MustCompile(`\d+`)
	longDuration = regexp.MustCompile(`\d{6}h|\d{8}`)
)

func hasNumberAbove(value string, bound int64) bool {
	return slices.ContainsFunc(wholeNumber.FindAllString(value, -1), func(digits string) bool {
		number, _ := new(big.Int).SetString(digits, 10)
		return number.Cmp(big.NewInt(bound)) > 0
	})
}

func holdersOf(f report.Finding) (names []string) {
	for _, match := range holderName.FindAllStringSubmatch(f.Path+" "+f.Message+" "+f.Detail, -1) {
		names = append(names, match[1])
	}
	return names
}

// A real server and the compiled client judge each value before and after `check --fix=all`.
func compareBeforeAndAfterFixes(t *testing.T, seed uint64, count int) {
	p := newRandomProject(t, seed, count, "Oven", "fixed: {path: b, patches: [{renameGroup: {example.com: example.org}}]}")
	options := pipeline.Options{Dir: p.dir}
	built, client := p.build()
	before, warnings := p.install(built.Outputs[0].Variants[0].Objects, client), check(t, crdpatch.Options(options))
	r, files, err := pipeline.CheckAndEdit(t.Context(), options, pipeline.Edits{Fix: []string{pipeline.FixAll}})
	if err == nil {
		_, err = output.Write(t.Context(), files)
	}
	if err != nil {
		t.Fatal(err)
	}
	built, client = p.build()
	after := p.install(built.Outputs[1].Variants[0].Objects, client)

	// A finding may be about the fields of several holders, and a fix may bring the next finding to light.
	changes := map[string]string{}
	for _, f := range warnings {
		for _, name := range holdersOf(f) {
			changes[name] += append(f.Fixes, report.Fix{})[0].Changes
		}
	}
	for _, f := range r.Fixed {
		for _, name := range holdersOf(report.Finding{Path: f.Path}) {
			changes[name] += f.Changes
		}
	}
	says := func(name, phrase string) bool { return strings.Contains(changes[name], phrase) }
	isLeft := map[string]bool{}
	for _, f := range r.Findings {
		for _, name := range holdersOf(f) {
			isLeft[name] = true
		}
	}
	var refused, admitted, mended, left int
	for name, h := range p.holders {
		for _, value := range slices.Concat(h.values, h.declared) {
			faultBefore, wasStored := before.trip(before.object(name, value))
			faultAfter, isStored := after.trip(after.object(name, value))
			isAnnounced := true
			switch {
			case wasStored && !isStored:
				refused++
				isAnnounced = faultBefore == "go-undecodable" && says(name, "cannot decode") || says(name, "digits") && longDuration.MatchString(value) ||
					says(name, "above 2^53") && hasNumberAbove(value, 1<<53) || says(name, "larger ones on none") && hasNumberAbove(value, 1<<32-1)
			case !wasStored && isStored:
				admitted++
				isAnnounced = says(name, "are now let in") && (slices.Contains(h.declared, value) || strings.Contains(h.source, "uint32"))
			case faultBefore != "" && faultAfter == "":
				mended++
			case faultAfter != "" && !isLeft[name]:
				left++
				t.Logf("the client still meets %s for %s in\n%s", faultAfter, value, h.source)
			}
			if !isAnnounced {
				t.Errorf("%s was stored: %v, and now is: %v, though no fix says so\n%s\n%s", value, wasStored, isStored, h.source, changes[name])
			}
		}
	}
	t.Logf("%d fixes; %d values are now refused, %d let in, %d written back whole; %d still fail with no warning", len(r.Fixed), refused, admitted, mended, left)
	if refused == 0 || mended == 0 || 20*left > refused+mended {
		t.Error("the fixes did too little")
	}
}
