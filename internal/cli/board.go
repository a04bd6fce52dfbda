package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/report"
)

// board is lines at the bottom of a terminal that are drawn again as they change.
type board struct {
	rows  []string
	shown int
	drawn time.Time
}

// ShowsBoard reports whether progress goes to a terminal that can redraw lines.
func (in *Invocation) ShowsBoard() bool {
	file, isFile := in.stderr.(*os.File)
	return isFile && !in.quiet && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Board sets one of the board's rows. Unless it is urgent, it may wait for a later call to be drawn.
func (in *Invocation) Board(row int, text string, isUrgent bool) {
	const frame = 100 * time.Millisecond
	in.printing.Lock()
	defer in.printing.Unlock()
	for len(in.board.rows) <= row {
		in.board.rows = append(in.board.rows, "")
	}
	in.board.rows[row] = text
	if isUrgent || time.Since(in.board.drawn) > frame {
		in.redraw("")
	}
}

// ClearBoard takes the board off the terminal.
func (in *Invocation) ClearBoard() {
	in.printing.Lock()
	defer in.printing.Unlock()
	in.board.rows = nil
	in.redraw("")
}

// redraw prints a text in the board's place, and the board below it. A row that wrapped or scrolled away could not be erased.
func (in *Invocation) redraw(above string) {
	var text strings.Builder
	if in.board.shown > 0 {
		fmt.Fprintf(&text, "\x1b[%dA\x1b[J", in.board.shown)
	}
	text.WriteString(above)
	width, height := 80, 24
	if file, ok := in.stderr.(*os.File); ok && len(in.board.rows) > 0 {
		if w, h, err := term.GetSize(int(file.Fd())); err == nil && w > 10 && h > 1 {
			width, height = w, h
		}
	}
	rows := in.board.rows[:min(len(in.board.rows), height-1)]
	for _, row := range rows {
		text.WriteString(excerpt.Start(report.Printable(row), width-1) + "\n")
	}
	in.board.shown, in.board.drawn = len(rows), time.Now()
	_, _ = io.WriteString(in.stderr, text.String())
}
