package output

import (
	"bytes"
	"path/filepath"
	"strings"
)

// IsJSON reports whether a file's name asks for JSON.
func IsJSON(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }

// LooksLikeJSON reports whether a text opens as a JSON object does, in UTF-8 or UTF-16.
func LooksLikeJSON(text []byte) bool {
	const byteOrderMarksAndSpace = "\xef\xbb\xbf\xfe\xff\x00 \t\r\n"
	var opening []byte
	for _, c := range text {
		if strings.IndexByte(byteOrderMarksAndSpace, c) < 0 {
			if opening = append(opening, c); len(opening) == 2 {
				break
			}
		}
	}
	return bytes.Equal(opening, []byte(`{"`))
}
