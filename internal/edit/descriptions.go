package edit

import (
	"strings"
	"unicode"

	"github.com/crdpatch/crdpatch/manifest"
)

func (s *step) cutDescriptions(crd *subject) {
	anywhere := func(*manifest.Field) bool { return true }
	for _, entry := range s.Descriptions {
		s.eachField(crd, target{entry.Key, entry.Source, "field", anywhere}, func(in versionSchema, fields []*manifest.Field) {
			var cut []*manifest.Field
			for _, field := range fields {
				if cutDescription(field.Schema, int(entry.Value)) {
					cut = append(cut, field)
				}
			}
			// One finding for them all: a big CRD has thousands.
			switch {
			case cut == nil:
			case entry.Value == 0:
				s.did(in.at(commonParent(cut)), "removed %s", counted(len(cut), "description"))
			default:
				s.did(in.at(commonParent(cut)), "cut %s to %s", counted(len(cut), "description"), counted(int(entry.Value), "character"))
			}
		})
	}
}

// commonParent returns the deepest field that is, or holds, each of the fields. They are in a walk's order.
func commonParent(fields []*manifest.Field) *manifest.Field {
	first, common := fields[0], fields[len(fields)-1]
	for !common.Path().Covers(first.Path()) {
		common = common.Parent
	}
	return common
}

func cutDescription(schema *manifest.Node, limit int) bool {
	description := schema.Get("description")
	if !description.Is(manifest.String) {
		return false
	}
	switch short := withWholeStandIns(shorten(description.Value, limit), description.Value); short {
	case "":
		schema.Delete("description")
	case description.Value:
		return false
	default:
		description.Value = short
	}
	return true
}

// shorten cuts a text to a number of characters, at the last sentence's end within them if there is one.
func shorten(text string, limit int) string {
	count, sentenceEnd := 0, 0
	for at, r := range text {
		if unicode.IsSpace(r) && endsSentence(text[:at]) || strings.HasSuffix(text[:at], "。") {
			sentenceEnd = at
		}
		count++
		if count <= limit {
			continue
		}
		if sentenceEnd > 0 {
			return text[:sentenceEnd]
		}
		return strings.TrimRightFunc(text[:at], unicode.IsSpace)
	}
	return text
}

func endsSentence(text string) bool {
	text = strings.TrimRight(text, `)"'`)
	if text == "" || !strings.ContainsRune(".!?", rune(text[len(text)-1])) {
		return false
	}
	switch strings.ToLower(text[strings.LastIndexAny(text, " \n(")+1:]) {
	case "e.g.", "i.e.", "eg.", "ie.", "vs.", "cf.":
		return false
	}
	return true
}
