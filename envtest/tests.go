package envtest

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/internal/suite"
	"github.com/crdpatch/crdpatch/report"
)

// Test is one case of a suite, for a Go test or a Ginkgo spec of its own.
type Test struct {
	// Suite and Name are those in its file.
	Suite, Name string

	testCase *suite.Case
}

// ReadTests returns the cases of suites: of files, or of folders to any depth.
func ReadTests(paths ...string) (tests []Test, err error) {
	for _, path := range paths {
		suites, _, err := suite.Read(path, "")
		if err != nil {
			return nil, err
		}
		for _, s := range suites {
			file, _ := s.Source.Position()
			for _, c := range s.Cases {
				tests = append(tests, Test{Suite: cmp.Or(s.Name, filepath.Base(file)), Name: c.Name, testCase: c})
			}
		}
	}
	return tests, nil
}

// RunTests runs each case of the suites as a subtest.
func (s *Server) RunTests(t *testing.T, paths ...string) {
	t.Helper()
	tests, err := ReadTests(paths...)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range tests {
		t.Run(test.Suite+"/"+test.Name, func(t *testing.T) { s.Run(t, test) })
	}
}

// Skipper is the part of *testing.T and GinkgoT() that Server.Run uses.
type Skipper interface {
	T
	Skipf(format string, args ...any)
}

// Run runs one case on the CRDs that Setup or Install has installed, and fails the test where it fails.
// One that is excused, or is for other gates, is skipped with the cause. Cases of one CRD must not run side by side.
func (s *Server) Run(t Skipper, test Test) {
	t.Helper()
	findings, err := s.fixture.Run(t.Context(), test.testCase)
	if err != nil {
		t.Fatalf("%v", err)
	}
	for _, f := range findings {
		text := strings.TrimSpace(strings.Join([]string{f.Message, f.Detail, f.Hint}, "\n"))
		if f.Severity == report.SeverityError {
			t.Fatalf("%s:%d: %s", f.File, f.Line, text)
		}
		t.Skipf("%s", text)
	}
}
