package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"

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
	} else if c.read > MaxDumpSize {
		c.err = dumpTooLarge(c.name)
	}
}

// take hands out the start of the text.
func (c *cutter) take(length int) Part {
	part := Part{File: c.name, text: c.text[:length:length], skippedLines: c.skippedLines}
	c.text, c.skippedLines = c.text[length:], c.skippedLines+countLines(part.text)
	return part
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// next looks at more and more of the text, until it sees the end of a document or of an item.
func (c *cutter) next() Part {
	for size := partSize; size <= MaxFileSize; size *= 2 {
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
				c.list = c.take(start).text
				return c.next()
			}
		}
	}
	c.err = overLimit(&report.InputError{
		File: c.name, Line: c.skippedLines + 1,
		Message: fmt.Sprintf("the text from here on is larger than %d MiB, and cannot be cut into objects", MaxFileSize>>20),
		Hint:    "A List of that size must be JSON, or block YAML without anchors, as `kubectl get` writes it.",
	})
	return Part{}
}

// takeItems hands out items as a list by themselves. After the last, the List is put back without them, so that its own faults are found.
func (c *cutter) takeItems(length int, isOver bool) Part {
	part := c.take(length)
	part.listHead = c.list
	if startsAsJSON(c.list) {
		part.listHead = slices.Concat(c.list, []byte("]}"))
		part.text = slices.Concat([]byte("["), part.text, []byte("]"))
		if first := len(part.text) - len(bytes.TrimLeft(part.text[1:], jsonSpace)); part.text[first] == ',' {
			part.text[first] = ' '
		}
	}
	if isOver {
		c.text, c.skippedLines, c.list = slices.Concat(c.list, c.text), c.skippedLines-countLines(c.list), nil
	}
	return part
}

const jsonSpace = " \t\r\n"

func startsAsJSON(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(text, jsonSpace), []byte("{"))
}

// endOfDocuments returns the length of the documents that are whole in the text.
func endOfDocuments(text []byte) int {
	const marker = "\n---"
	for at := bytes.LastIndex(text, []byte(marker)); at >= 0; at = bytes.LastIndex(text[:at], []byte(marker)) {
		if after := at + len(marker); after < len(text) && isSpace(text[after]) {
			return at + 1
		}
	}
	if !startsAsJSON(text) {
		return 0
	}
	// In YAML's flow style, a quote or a comment may hide a bracket.
	end, _ := endOfJSONValues(text)
	if json.NewDecoder(bytes.NewReader(text[:end])).Decode(&anyJSON{}) != nil {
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
			} else if key != json.Delim('{') && decoder.Decode(&anyJSON{}) != nil {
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
		case dashColumn >= 0 && column > dashColumn || isTrivia(string(content)):
		case dashColumn < 0:
			dashColumn = column
		case column < dashColumn || !isMarker(string(content), "-"):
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
		if at+1 < len(text) && isNameByte(text[at+1]) && (len(before) == 0 || bytes.ContainsAny(before[len(before)-1:], ":-[{,\n")) {
			return true
		}
	}
	return false
}
