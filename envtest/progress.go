package envtest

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

// progress tells of one job's steps. A nil one tells nobody.
type progress struct {
	mu    sync.Mutex
	step  Step
	watch func(Step)
}

func (p *progress) change(change func(*Step)) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.step.Doing = ""
	change(&p.step)
	p.watch(p.step)
}

func (p *progress) begin(doing string) { p.change(func(s *Step) { s.Doing = doing }) }

func (p *progress) expect(cases int) { p.change(func(s *Step) { s.Cases += cases }) }

func (p *progress) finish(failed bool) {
	p.change(func(s *Step) {
		if s.Done++; failed {
			s.Failed++
		}
	})
}
