package fix

import (
	"bytes"
	"cmp"
	"fmt"
	"go/format"
	"maps"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/report"
)

// joinedGo returns two lists of edits as one, each once. ok is false where two overlap, or give one marker two values.
func joinedGo(edits, more []report.GoEdit) (_ []report.GoEdit, ok bool) {
	joined := slices.Clone(edits)
	for _, e := range more {
		if slices.Contains(joined, e) {
			continue
		}
		name, _, _ := strings.Cut(e.New, "=")
		if slices.ContainsFunc(joined, func(other report.GoEdit) bool {
			setsTheSame := e.Old == "" && strings.HasPrefix(other.New, name+"=") && !strings.Contains(name, "XValidation")
			return other.File == e.File && other.Line == e.Line && (setsTheSame || e.From < other.To && other.From < e.To)
		}) {
			return edits, false
		}
		joined = append(joined, e)
	}
	return joined, true
}

func (d Draft) editGo(edits []report.GoEdit) error {
	byFile := map[string][]report.GoEdit{}
	for _, e := range edits {
		byFile[e.File] = append(byFile[e.File], e)
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		data, err := d.Files.Read(file)
		if err == nil {
			data, err = editedGo(data, byFile[file])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		d.Files.Set(file, data)
	}
	return nil
}

// editedGo runs gofmt on the result only where that would have left the file alone, so that other lines keep their text.
func editedGo(data []byte, edits []report.GoEdit) ([]byte, error) {
	lines, err := editedLines(data, edits)
	if err != nil {
		return nil, err
	}
	edited := []byte(strings.Join(lines, ""))
	formatted, err := format.Source(edited)
	if before, _ := format.Source(data); bytes.Equal(before, data) {
		return formatted, err
	}
	return edited, err
}

// editedLines returns what has become of each line of a file: several lines, or none.
func editedLines(data []byte, edits []report.GoEdit) ([]string, error) {
	lines := strings.SplitAfter(string(data), "\n")
	// From the end of each line, so that the columns of the other edits hold.
	edits = slices.SortedStableFunc(slices.Values(edits), func(a, b report.GoEdit) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	for _, e := range slices.Backward(edits) {
		if e.Line > len(lines) {
			return nil, fmt.Errorf("it has no line %d any more", e.Line)
		}
		line := lines[e.Line-1]
		if strings.HasSuffix(line, "\r\n") {
			e.Old, e.New = strings.ReplaceAll(e.Old, "\n", "\r\n"), strings.ReplaceAll(e.New, "\n", "\r\n")
		}
		if e.From > len(line) || !strings.HasPrefix(line[e.From:], e.Old) {
			return nil, fmt.Errorf("line %d has changed since it was read", e.Line)
		}
		lines[e.Line-1] = line[:e.From] + e.New + line[e.From+len(e.Old):]
	}
	return lines, nil
}

// pasteOfGo shows each line that the edits touch, as it will read. It is empty for a file that is not on disk, such as one of a git revision.
func pasteOfGo(files output.Overlay, edits []report.GoEdit) string {
	var paste []string
	for at, first := range edits {
		isElsewhere := func(e report.GoEdit) bool { return e.File != first.File || e.Line != first.Line }
		if slices.ContainsFunc(edits[:at], func(e report.GoEdit) bool { return !isElsewhere(e) }) {
			continue
		}
		data, _ := files.Read(first.File) // with no text, the edits fail
		after, err := editedLines(data, slices.DeleteFunc(slices.Clone(edits), isElsewhere))
		if err != nil {
			return ""
		}
		place, line := fmt.Sprintf("%s:%d", first.File, first.Line), after[first.Line-1]
		added, isAbove := strings.CutSuffix(line, strings.SplitAfter(string(data), "\n")[first.Line-1])
		switch {
		case line == "":
			paste = append(paste, "Remove the line "+place+".")
		case isAbove:
			paste, line = append(paste, "Above "+place+":"), added
		default:
			paste = append(paste, "In place of "+place+":")
		}
		for text := range strings.Lines(line) {
			paste = append(paste, "  "+strings.TrimSpace(text))
		}
	}
	return strings.Join(paste, "\n")
}
