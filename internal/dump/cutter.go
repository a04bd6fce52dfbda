package dump

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	// partSize keeps the nodes of a part, which take ten times its text, to a few megabytes.
	partSize = 256 << 10
	// largestObject is more than a server takes in a request, so a longer document can only be a List.
	largestObject = 4 << 20
)

// cutter finds where documents and items end, without parsing them.
type cutter struct {
	name string
	in   io.Reader
	// text has been read and not yet handed out. It starts with a document, or with an item of list.
	text         []byte
	read         int64
	skippedLines int
	isAtEnd      bool
	err          error
	// list is the text of a large List up to its first item, while its items are handed out.
	list []byte
}

// fill reads until the text has the size, or the dump ends.
func (c *cutter) fill(size int) {
	if len(c.text) >= size || c.isAtEnd {
		return
	}
	// The parts that were handed out keep the memory that they point into.
	text := bytes.NewBuffer(bytes.Clone(c.text))
	wanted := int64(max(size, partSize) - len(c.text))
	count, err := text.ReadFrom(io.LimitReader(c.in, wanted))
	c.text, c.read, c.isAtEnd = text.Bytes(), c.read+count, count < wanted
	if err != nil {
		c.err = &report.InputError{File: c.name, Message: err.Error()}
	} else if c.read > MaxSize {
		c.err = tooLarge(c.name)
	}
}

// take hands out the start of the text.
func (c *cutter) take(length int) manifest.Part {
	part := manifest.Part{File: c.name, Text: c.text[:length:length], SkippedLines: c.skippedLines}
	c.text, c.skippedLines = c.text[length:], c.skippedLines+countLines(part.Text)
	return part
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// next looks at more and more of the text, until it sees the end of a document or of an item.
func (c *cutter) next() manifest.Part {
	for size := partSize; size <= manifest.MaxFileSize; size *= 2 {
		c.fill(size)
		window := c.text[:min(size, len(c.text))]
		isLast := c.isAtEnd && len(window) == len(c.text)
		if c.list != nil {
			if end, isOver := endOfItems(c.list, window, isLast); end > 0 || isOver {
				return c.takeItems(end, isOver)
			}
		} else if isLast {
			return c.take(len(window))
		} else if end := endOfDocuments(window); end > 0 {
			return c.take(end)
		} else if size == largestObject {
			if start := startOfItems(window); start > 0 {
				c.list = c.take(start).Text
				return c.next()
			}
		}
	}
	c.err = &report.InputError{
		File: c.name, Line: c.skippedLines + 1,
		Message: fmt.Sprintf("the text from here on is larger than %d MiB, and cannot be cut into objects", manifest.MaxFileSize>>20),
		Hint:    "A List of that size must be JSON, or block YAML without anchors, as `kubectl get` writes it.",
	}
	return manifest.Part{}
}

// takeItems hands out items as a list by themselves. After the last, the List is put back without them, so that its own faults are found.
func (c *cutter) takeItems(length int, isOver bool) manifest.Part {
	part := c.take(length)
	part.ListHead = c.list
	if startsAsJSON(c.list) {
		part.ListHead = slices.Concat(c.list, []byte("]}"))
		part.Text = slices.Concat([]byte("["), part.Text, []byte("]"))
		if first := len(part.Text) - len(bytes.TrimLeft(part.Text[1:], jsonSpace)); part.Text[first] == ',' {
			part.Text[first] = ' '
		}
	}
	if isOver {
		c.text, c.skippedLines, c.list = slices.Concat(c.list, c.text), c.skippedLines-countLines(c.list), nil
	}
	return part
}

var (
	itemStart  = regexp.MustCompile(`^-(\s|$)`)
	anchorName = regexp.MustCompile(`[\w-]`)
)

func isBlankOrComment(line []byte) bool {
	line = bytes.TrimLeft(line, jsonSpace)
	return len(line) == 0 || line[0] == '#'
}

const jsonSpace = " \t\r\n"

func startsAsJSON(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(text, jsonSpace), []byte("{"))
}

// endOfDocuments returns the length of the documents that are whole in the text.
func endOfDocuments(text []byte) int {
	const marker = "\n---"
	for at := bytes.LastIndex(text, []byte(marker)); at >= 0; at = bytes.LastIndex(text[:at], []byte(marker)) {
		if after := at + len(marker); after < len(text) && strings.IndexByte(jsonSpace, text[after]) >= 0 {
			return at + 1
		}
	}
	if !startsAsJSON(text) {
		return 0
	}
	// In YAML's flow style, a quote or a comment may hide a bracket.
	end, _ := endOfJSONValues(text)
	if json.NewDecoder(bytes.NewReader(text[:end])).Decode(new(json.RawMessage)) != nil {
		return 0
	}
	return end
}

// endOfJSONValues returns where the last whole object or array ends, or else where the array that holds them is closed.
func endOfJSONValues(text []byte) (end int, isClosed bool) {
	depth := 0
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth < 0 {
				return at, true
			} else if depth == 0 {
				end = at + 1
			}
		}
	}
	return end, false
}

// startOfItems returns where the items of the first document start, or 0 where they cannot be read apart from it.
func startOfItems(text []byte) int {
	if startsAsJSON(text) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		for key, err := decoder.Token(); err == nil; key, err = decoder.Token() {
			if key == "items" {
				if bracket, _ := decoder.Token(); bracket == json.Delim('[') {
					return int(decoder.InputOffset())
				}
				break
			} else if key != json.Delim('{') && decoder.Decode(new(json.RawMessage)) != nil {
				break
			}
		}
		return 0
	}
	found := regexp.MustCompile(`(?m)^items:[ \t]*(?:#.*)?\r?\n((?:[ \t]*(?:#.*)?\r?\n)* *-\s)`).FindSubmatchIndex(text)
	if found == nil || mayHaveAnchor(text[:found[2]]) {
		return 0
	}
	return found[2]
}

// endOfItems returns the length of the items that are whole in the text, and whether they are the List's last.
func endOfItems(list, text []byte, isLast bool) (end int, isOver bool) {
	if startsAsJSON(list) {
		end, isClosed := endOfJSONValues(text)
		return end, isClosed || isLast
	}
	offset, dashColumn, hasAnchor := 0, -1, false
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		column := len(line) - len(content)
		switch {
		case !isLast && !bytes.HasSuffix(line, []byte("\n")):
			return end, false
		case dashColumn >= 0 && column > dashColumn || isBlankOrComment(content):
		case dashColumn < 0:
			dashColumn = column
		case column < dashColumn || !itemStart.Match(content):
			return offset, true
		case !hasAnchor:
			// Any later item may have an alias, so an item with an anchor stays with all of them.
			end = offset
		}
		offset, hasAnchor = offset+len(line), hasAnchor || mayHaveAnchor(line)
	}
	if isLast {
		return len(text), true
	}
	return end, false
}

// mayHaveAnchor reports whether an & and a name stand where a value could start.
func mayHaveAnchor(text []byte) bool {
	for at := bytes.LastIndexByte(text, '&'); at >= 0; at = bytes.LastIndexByte(text[:at], '&') {
		before := bytes.TrimRight(text[:at], " \t")
		if at+1 < len(text) && anchorName.Match(text[at+1:at+2]) && (len(before) == 0 || bytes.ContainsAny(before[len(before)-1:], ":-[{,\n")) {
			return true
		}
	}
	return false
}
