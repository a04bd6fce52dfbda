package suite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
)

// Refusal is a server's answer to an object.
type Refusal struct {
	*metav1.Status
	// Object is the one that was sent, with its defaults: an error may be about one of those.
	Object *manifest.Node
}

// Says reports whether the expected text is a part of the refusal, as this release words it or as another would.
// Only the wording may differ: each field, value and message must be one that the server gave.
func (r Refusal) Says(expected string) bool {
	expected = oneSpelling(expected)
	if strings.Contains(oneSpelling(r.Message), expected) {
		return true
	}
	head, _, found := strings.Cut(r.Message, isInvalid)
	if !found || r.Details == nil {
		return false
	}
	var causes [][]string
	for _, cause := range r.Details.Causes {
		causes = append(causes, r.wordings(cause))
	}
	// The text may start anywhere in one cause, or before the first. A server lists its causes in no fixed order.
	for at, wordings := range causes {
		others := slices.Delete(slices.Clone(causes), at, at+1)
		for _, wording := range wordings {
			for _, whole := range []string{head + isInvalid + wording, head + isInvalid + "[" + wording, ", " + wording} {
				if strings.Contains(whole, expected) {
					return true
				}
				for cut := range len(expected) {
					if strings.ContainsRune(",]", rune(expected[cut])) && strings.HasSuffix(whole, expected[:cut]) && goesOn(expected[cut:], others) {
						return true
					}
				}
			}
		}
	}
	return false
}

const isInvalid = " is invalid: "

// goesOn reports whether the rest of a text is the start of a list of some of the causes.
func goesOn(rest string, causes [][]string) bool {
	if rest == "]" || rest == "" {
		return true
	}
	for at, wordings := range causes {
		for _, wording := range wordings {
			after, isWhole := strings.CutPrefix(rest, ", "+wording)
			if strings.HasPrefix(", "+wording, rest) || isWhole && goesOn(after, slices.Delete(slices.Clone(causes), at, at+1)) {
				return true
			}
		}
	}
	return false
}

var (
	goMap        = regexp.MustCompile(`(map\[string\]|\[\])interface \{\}\{`)
	goCommas     = regexp.MustCompile(`Duplicate value: \{(?:"(?:\\.|[^"\\])*"|[^"{}])*`)
	goComma      = regexp.MustCompile(`("(?:\\.|[^"\\])*")|(,) `)
	tooLong      = regexp.MustCompile(`(may not be) (?:longer|more) than (\d+)(?: (?:byte|character)s?)?`)
	oneItem      = regexp.MustCompile(`^(Too many: \d+: must have at most 1 item)s?$`)
	null         = regexp.MustCompile(`^((?:Invalid|Unsupported) value: )(?:null|"null"):`)
	shownAs      = regexp.MustCompile(`^Invalid value: (?:("(?:\\.|[^"\\])*"|-?\d[\d.e+-]*|true|false|null): )?`)
	fraction     = regexp.MustCompile(`^Invalid value: "(?:number|float64)": (\S+) in body must be of type int(?:eger|32|64): "(?:number|float64)"$`)
	belowMinimum = regexp.MustCompile(`^Invalid value: (.*): \S+ in body should (?:be|have) at least (\d+) (chars long|items|properties)$`)
	tooLittle    = regexp.MustCompile(`^Too (?:short|few: (\d+)): must (?:be|have) at least (\d+) (?:character|item)s?$`)
	ofKeyword    = regexp.MustCompile(`^"?[^ ]*(?: in body |" must )`)
)

// oneSpelling evens out what releases print differently wherever it stands.
func oneSpelling(text string) string {
	text = goMap.ReplaceAllString(text, "{")
	return goCommas.ReplaceAllStringFunc(text, func(keys string) string { return goComma.ReplaceAllString(keys, "$1$2") })
}

// wordings returns a cause as each release would put it.
func (r Refusal) wordings(cause metav1.StatusCause) (all []string) {
	field := r.fieldFromRoot(cause.Field)
	message, newer := r.minimumWordings(field, oneSpelling(cause.Message))
	messages := []string{
		newer,
		message, oneItem.ReplaceAllString(message, "$1"), oneItem.ReplaceAllString(message, "${1}s"),
		null.ReplaceAllString(message, "${1}null:"), null.ReplaceAllString(message, `${1}"null":`),
	}
	for _, limit := range []string{"longer than $2", "more than $2 bytes", "more than $2 byte", "more than $2 characters", "more than $2 character"} {
		if strings.HasPrefix(message, "Too long: ") {
			messages = append(messages, tooLong.ReplaceAllString(message, "$1 "+limit))
		}
	}
	// From 1.36, a fraction is refused for an integer's format, in place of its type.
	if subject := fraction.FindStringSubmatch(message); subject != nil {
		for _, types := range [][2]string{{"number", "integer"}, {"float64", "int32"}, {"float64", "int64"}} {
			messages = append(messages, fmt.Sprintf("Invalid value: %[1]q: %[2]s in body must be of type %[3]s: %[1]q", types[0], subject[1], types[1]))
		}
	}
	fields := []string{cause.Field, field}
	if shown := shownAs.FindStringSubmatch(message); shown != nil {
		detail := message[len(shown[0]):]
		if !ofKeyword.MatchString(detail) {
			for _, value := range r.valuesFor(field, shown[1]) {
				messages = append(messages, "Invalid value: "+value+detail)
			}
		} else if strings.HasPrefix(field, "status") || strings.HasPrefix(detail, `"status.`) {
			// A write to the status subresource names its fields from the root on some releases, and from status on others.
			quote, name := detail[:len(detail)-len(strings.TrimPrefix(detail, `"`))], strings.TrimPrefix(strings.TrimPrefix(detail, `"`), "status.")
			messages = append(messages, shown[0]+quote+name, shown[0]+quote+"status."+name)
			if quote != "" {
				fields = []string{"status", "<nil>"}
			}
		}
	}
	for _, field := range fields {
		for _, message := range messages {
			if wording := field + ": " + message; !slices.Contains(all, wording) {
				all = append(all, wording)
			}
		}
	}
	return all
}

// fieldFromRoot returns the field of a cause. Until 1.29, a write to the status subresource left status out of a keyword's field.
func (r Refusal) fieldFromRoot(field string) string {
	_, absent := crd.Follow(r.Object, field)
	if absent != "" && absent != "spec" && r.Object.Get("status") != nil && r.Object.Get(absent) == nil && strings.HasPrefix(field, absent) {
		return "status." + field
	}
	return field
}

// minimumWordings returns the error of minLength, minItems or minProperties as it was until 1.37, and as it is since.
// For any other message, both are that message.
func (r Refusal) minimumWordings(field, message string) (older, newer string) {
	if found := belowMinimum.FindStringSubmatch(message); found != nil {
		newer = fmt.Sprintf("Too few: %s: must have at least %s item", found[1], found[2])
		if found[3] == "chars long" {
			newer = fmt.Sprintf("Too short: must be at least %s character", found[2])
		}
		if found[2] != "1" {
			newer += "s"
		}
		return message, newer
	}
	found := tooLittle.FindStringSubmatch(message)
	place, _ := crd.Follow(r.Object, field)
	switch value := place.End(); {
	case found == nil:
		return message, message
	case found[1] == "":
		return fmt.Sprintf("Invalid value: %q: %s in body should be at least %s chars long", value.Text(), field, found[2]), message
	case value.Is(manifest.List):
		return fmt.Sprintf("Invalid value: %s: %s in body should have at least %s items", found[1], field, found[2]), message
	}
	return fmt.Sprintf("Invalid value: %s: %s in body should have at least %s properties", found[1], field, found[2]), message
}

// valuesFor returns what may stand for the value in a CEL rule's refusal. Until 1.33 that is the type of the rule's field.
// Later it is the value, or nothing for an object or a list.
func (r Refusal) valuesFor(field, shown string) []string {
	place, absent := crd.Follow(r.Object, strings.TrimPrefix(field, "<nil>"))
	value := place.End()
	switch {
	case shown == "" && absent == "" && value.Is(manifest.List):
		// With a fieldPath, the rule may stand on an object above the list.
		return []string{`"array": `, `"object": `}
	case shown == "":
		return []string{`"object": `}
	case shown == `"object"` || shown == `"array"`:
		return []string{""}
	case absent != "" || shown != string(value.JSON()) && !slices.Contains([]string{`"string"`, `"integer"`, `"number"`, `"boolean"`, `""`}, shown):
		return nil
	}
	kinds := map[manifest.Kind][]string{manifest.String: {"string", ""}, manifest.Number: {"integer", "number", ""}, manifest.Bool: {"boolean"}}
	values := []string{string(value.JSON()) + ": "}
	for _, kind := range kinds[value.Kind] {
		values = append(values, `"`+kind+`": `)
	}
	return values
}
