package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     seconds `xml:"time,attr"`
}

// seconds is a duration as JUnit's readers take it.
type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, time.Duration(s).Seconds(), 'f', 3, 64), nil
}

type junitRun struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    seconds       `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// writeJUnit makes each CRD and each test a test case, in a suite for each server or else for the command.
func (r *Report) writeJUnit(w io.Writer) error {
	run := junitRun{Name: joinWords(" ", "crdpatch", r.Command)}
	rest := r.Findings
	for _, s := range r.Servers {
		var own []Finding
		own, rest = partition(rest, s.gave)
		run.add(s.suite(own))
	}
	if len(rest)+len(r.CRDs) > 0 || len(run.Suites) == 0 {
		names := distinct(r.CRDs, func(c CRD) string { return c.Name })
		run.add(newSuite(run.Name, cmp.Or(r.Command, "run"), names, rest))
	}
	text, err := xml.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}

func (s Server) gave(f Finding) bool {
	return f.Server != "" && f.Server == s.Version && (f.Output == "" || f.Output == s.Output)
}

func (s Server) suite(findings []Finding) junitSuite {
	name := joinWords(" ", "Kubernetes", s.Version, s.Output)
	// A finding about a test goes with that test alone.
	ofTests, others := partition(findings, func(f Finding) bool {
		return f.Test != "" && slices.ContainsFunc(s.Cases, func(c Case) bool { return c.Finding != nil && c.Name == f.Test })
	})
	suite := newSuite(name, "server", slices.Sorted(maps.Keys(s.CRDs)), others)
	suite.Time = seconds(s.Took)
	for at := range suite.Cases {
		c := &suite.Cases[at]
		switch result := cmp.Or(s.CRDs[c.Name], s.Result); {
		case c.Failure != nil || c.Error != nil:
		case slices.ContainsFunc(ofTests, func(f Finding) bool { return f.CRD == c.Name && isError(f) }):
		case result == NotTried:
			c.Skipped = &junitOutcome{Message: Printable(cmp.Or(s.Message, "not tried"))}
		case result == FailedResult && (s.CRDs[c.Name] != "" || len(suite.Cases) == 1):
			c.Failure = &junitOutcome{Message: Printable(cmp.Or(s.Message, "failed"))}
		}
	}
	for _, c := range s.Cases {
		test := junitCase{Name: oneLine(c.Suite + ": " + c.Name), Class: className(name) + "." + className(c.CRD), Time: seconds(c.Took)}
		if c.Finding != nil {
			// The report's own copy may have been given its Go line, or made an error.
			at := slices.IndexFunc(ofTests, func(f Finding) bool {
				return f.CRD == c.CRD && f.Line == c.Finding.Line && f.Test == c.Finding.Test
			})
			own := []Finding{*c.Finding}
			if at >= 0 {
				own = ofTests[at : at+1]
			}
			test.Skipped = outcomeOf(own)
			if isError(own[0]) {
				test.Failure, test.Skipped = test.Skipped, nil
			}
		}
		suite.Cases = append(suite.Cases, test)
	}
	return suite
}

// newSuite has a case for each CRD that is named or has findings. The case called other holds
// the findings of no CRD, and keeps the suite from being empty, which CI systems take for a fault.
func newSuite(name, other string, crds []string, findings []Finding) junitSuite {
	caseOf := func(f Finding) string { return cmp.Or(f.CRD, other) }
	own := map[string][]Finding{}
	for _, f := range findings {
		own[caseOf(f)] = append(own[caseOf(f)], f)
	}
	names := distinct(slices.Concat(crds, distinct(findings, caseOf)), func(n string) string { return n })
	if len(names) == 0 {
		names = []string{other}
	}
	suite := junitSuite{Name: oneLine(name)}
	for _, n := range names {
		failures, others := partition(own[n], isError)
		errs, failures := partition(failures, isFault)
		suite.Cases = append(suite.Cases, junitCase{
			Name: oneLine(n), Class: className(suite.Name),
			Failure: outcomeOf(failures), Error: outcomeOf(errs), Output: accountOf(others),
		})
	}
	return suite
}

// className has no dot, at which Jenkins would split it into a package and a class.
func className(name string) string { return strings.ReplaceAll(oneLine(name), ".", "_") }

func outcomeOf(findings []Finding) *junitOutcome {
	if len(findings) == 0 {
		return nil
	}
	first := findings[0]
	return &junitOutcome{Message: oneLine(joinWords(": ", first.Path, first.Message)), Type: first.Rule, Text: accountOf(findings)}
}

func accountOf(findings []Finding) string {
	var text strings.Builder
	for _, e := range merge(findings) {
		text.WriteString(joinWords(": ", e.place(), e.Rule, e.account()) + "\n")
	}
	return Printable(text.String())
}

func (run *junitRun) add(suite junitSuite) {
	for _, c := range suite.Cases {
		for _, counts := range []*junitCounts{&suite.junitCounts, &run.junitCounts} {
			counts.Tests++
			switch {
			case c.Error != nil:
				counts.Errors++
			case c.Failure != nil:
				counts.Failures++
			case c.Skipped != nil:
				counts.Skipped++
			}
		}
	}
	run.Time, run.Suites = run.Time+suite.Time, append(run.Suites, suite)
}
