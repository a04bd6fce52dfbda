package manifest

import (
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/manifest/internal/scalar"
)

// maxFaults keeps the errors of a document that is wrong throughout to a screenful.
const maxFaults = 20

func (d *document) fault(err error) {
	if count := len(d.faults); count == 0 || count < maxFaults && d.faults[count-1].Error() != err.Error() {
		d.faults = append(d.faults, err)
	}
}

// resolve gives an unquoted scalar the meaning that kubectl's YAML 1.1 reader gives it.
// Infinity and NaN are numbers with no value.
func resolve(text string) (Kind, string) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null, ""
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return Bool, "true"
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return Bool, "false"
	case ".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF":
		return Number, ""
	}
	if c := text[0]; c >= '0' && c <= '9' || c == '-' || c == '+' || c == '.' {
		if literal, ok := scalar.NumberAsJSON(text); ok {
			return Number, literal
		}
	}
	return String, text
}

func (d *document) setPlain(o *origin, text string) {
	o.kind, o.value = resolve(text)
	if o.kind == Number && o.value == "" {
		err := d.file.errorf(int(o.line), "%s is a number that Kubernetes cannot hold", text)
		err.Hint = "Quote it if it is text."
		d.fault(err)
	}
}

// setKey names an entry. As for kubectl, a bare `on` or `0x10` is the key "true" or "16".
func (d *document) setKey(o *origin, kind Kind, value string) {
	o.key = sharedKey(value)
	switch kind {
	case Number:
		if _, err := strconv.ParseInt(value, 10, 64); err != nil {
			number, _ := strconv.ParseFloat(value, 64)
			o.key = strconv.FormatFloat(number, 'g', -1, 32)
		}
	case Null, Map, List:
		d.fault(d.file.errorf(int(o.line), "a key must be text, but this one is %s", kind))
	case Bool, String:
	}
}

// sharedKey returns the one copy of a keyword that nearly each schema has. A walk compares each key
// with such keywords, and would otherwise wait for memory all over the file's text.
func sharedKey(key string) string {
	for _, common := range [...]string{"description", "type", "properties", "items", "required", "format", "default", "additionalProperties"} {
		if key == common {
			return common
		}
	}
	return key
}

// closeMap refuses repeated keys, and resolves merge keys.
func (d *document) closeMap(o *origin) {
	merges := false
	var seen keyIndex
	for at, entry := range o.children {
		if entry.isMerge() {
			merges = true
		} else if first := seen.find(o.children[:at], entry.key); first >= 0 {
			err := d.file.errorf(int(entry.line), "duplicate key %q, first set on line %d", entry.key, o.children[first].line)
			if entry.key == "true" || entry.key == "false" {
				err.Hint = "Quote keys such as y, n, on and off: kubectl reads them as true and false."
			}
			if d.file.takesRepeats {
				merges, d.repeats = true, append(d.repeats, err)
			} else {
				d.fault(err)
			}
		}
	}
	if merges {
		d.merge(o)
	}
}

// merge follows kubectl, for which a later entry wins even if it comes from a merge key.
func (d *document) merge(o *origin) {
	var all, winners []*origin
	for _, written := range o.children {
		if written.isMerge() {
			all = append(all, d.mergedEntries(written)...)
		} else {
			all = append(all, written)
		}
	}
	var seen keyIndex
	for _, entry := range slices.Backward(all) {
		if seen.find(winners, entry.key) < 0 {
			winners = append(winners, entry)
		}
	}
	slices.Reverse(winners)
	o.link().written, o.children = o.children, winners
}

// mergeSources returns the maps that a merge key names.
func (o *origin) mergeSources() []*origin {
	if o.kind == List && o.style != aliasStyle {
		return o.children
	}
	return []*origin{o}
}

func (d *document) mergedEntries(merge *origin) []*origin {
	var entries []*origin
	var seen keyIndex
	for _, source := range merge.mergeSources() {
		if source.kind != Map {
			d.fault(d.file.errorf(int(merge.line), "<< merges a map or a list of maps, not %s", source.kind))
			return nil
		}
		if d.file.values.Add(int64(len(source.children))) > maxValues {
			d.fault(d.file.tooMany(int(merge.line)))
			return nil
		}
		for _, entry := range source.children {
			if seen.find(entries, entry.key) < 0 {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// keyIndex finds keys in a list of entries that only grows, in constant time once it is long.
type keyIndex struct {
	positions map[string]int
	indexed   int
}

func (k *keyIndex) find(entries []*origin, key string) int {
	const short = 16
	if len(entries) <= short {
		for at, entry := range entries {
			if entry.key == key && !entry.isMerge() {
				return at
			}
		}
		return -1
	}
	if k.positions == nil {
		k.positions = map[string]int{}
	}
	for ; k.indexed < len(entries); k.indexed++ {
		if entry := entries[k.indexed]; !entry.isMerge() {
			k.positions[entry.key] = k.indexed
		}
	}
	if at, ok := k.positions[key]; ok {
		return at
	}
	return -1
}

// String names the kind for a message: "a map".
func (k Kind) String() string {
	return [...]string{Null: "null", Bool: "a boolean", Number: "a number", String: "a string", Map: "a map", List: "a list"}[k]
}
