package trial

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/crdpatch/crdpatch/report"
)

// Step says how far one server of a matrix is.
type Step struct {
	// Job is the server's place among Jobs.
	Job, Jobs int
	Server    string
	// Doing is what has just begun, or "" where only the counts have changed.
	Doing string
	// Done of Cases have run so far, and Failed of those.
	Done, Cases, Failed int
	// Result is set at the last step, when Finished of the jobs have ended.
	Result   report.Result
	Finished int
	Took     time.Duration
}

// Progress tells of one server's steps. A nil one tells nobody.
type Progress struct {
	mu    sync.Mutex
	Step  Step
	Watch func(Step)
}

// Change tells of a step.
func (p *Progress) Change(change func(*Step)) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Step.Doing = ""
	change(&p.Step)
	p.Watch(p.Step)
}

// Begin tells what has just begun.
func (p *Progress) Begin(doing string) { p.Change(func(s *Step) { s.Doing = doing }) }

func (p *Progress) expect(cases int) { p.Change(func(s *Step) { s.Cases += cases }) }

// Line returns the step as a line of a log, or "" for one that is not worth a line.
func (s Step) Line() string {
	switch {
	case s.Result != "":
		return fmt.Sprintf("[%d/%d] %s: %s (%.1fs)", s.Finished, s.Jobs, s.Server, s.Result, s.Took.Seconds())
	case strings.HasPrefix(s.Doing, "trying"):
		return s.Server + ": " + s.Doing
	}
	return ""
}
