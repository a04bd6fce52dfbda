package servers

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/internal/excerpt"
)

const (
	keptBytes  = 64 << 10
	shownLines = 12
	shownWidth = 400
)

// logTail keeps the end of what a process prints. Reading it is safe while the process runs.
type logTail struct {
	mu   sync.Mutex
	data []byte
}

func (l *logTail) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.data = append(l.data, p...)
	if len(l.data) > 2*keptBytes {
		l.data = slices.Clone(l.data[len(l.data)-keptBytes:])
	}
	return len(p), nil
}

func (l *logTail) String() string {
	l.mu.Lock()
	text := strings.TrimSpace(string(l.data))
	l.mu.Unlock()

	lines := strings.Split(text, "\n")
	shown := lines[max(0, len(lines)-shownLines):]
	// The cause comes before a page of usage or a stack trace, which would push it out of view.
	cause := slices.IndexFunc(lines[:len(lines)-len(shown)], func(line string) bool {
		return strings.HasPrefix(line, "Error: ") || strings.HasPrefix(line, "panic: ")
	})
	if cause >= 0 {
		shown = append([]string{lines[cause], "..."}, shown...)
	}
	for i, line := range shown {
		shown[i] = excerpt.Start(line, shownWidth)
	}
	return strings.Join(shown, "\n")
}

func (l *logTail) has(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Contains(l.data, []byte(text))
}
