package report_test

import (
	"log"
	"os"

	"github.com/crdpatch/crdpatch/report"
)

func ExampleReport_Write() {
	r := report.Report{Command: "build", Findings: []report.Finding{{
		Rule: "default", Severity: report.SeverityWarning, Effect: report.Weakened, Impact: report.Defaulting,
		CRD: "widgets.example.com", Path: "spec.size", File: "widgets.yaml", Line: 31,
		Message: "removed the default", Target: "1.11..1.15",
	}}}
	if err := r.Write(os.Stdout, report.Text, report.Style{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Weakened defaulting:
	// widgets.yaml:31: spec.size: removed the default (default) on 1.11..1.15
	//
	// Changes: 1 weakened.
}
