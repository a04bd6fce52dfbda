package report

import "testing"

func TestTheOfferOfFixesCountsWhatTheSummaryCounts(t *testing.T) {
	safe, other := []Fix{{Safe: true}}, []Fix{{}}
	entries := merge([]Finding{
		{Path: "a", Severity: SeverityWarning, Fixes: safe}, {Path: "b", Severity: SeverityError, Fixes: other}, {Path: "c", Severity: SeverityWarning},
		{Path: "d", Severity: SeverityInfo, Fixes: safe},
	})
	if got, want := problemCount(entries)+" "+fixOffer(entries), "1 error, 2 warnings. --fix mends 1 safely, and --fix=all 1 more."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
