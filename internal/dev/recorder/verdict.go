package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

const (
	keptRefusals  = 3
	messageLength = 300
)

const invalidValue = "Invalid value: "

var (
	structureStart = regexp.MustCompile(`^` + invalidValue + `(?:(?:\[\]|&)?\w+\.\w+[({]|\[?\{)`)
	bracketOrText  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[][(){}]`)
)

// withoutStructure cuts a Go or JSON structure out of a refusal, since it differs by release and by run.
func withoutStructure(message string) string {
	if !structureStart.MatchString(message) {
		return message
	}
	depth := 0
	for _, token := range bracketOrText.FindAllStringIndex(message, -1) {
		switch message[token[0]] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if rest, ok := strings.CutPrefix(message[token[1]:], ": "); ok && depth == 0 {
			return invalidValue + rest
		}
	}
	return message
}

// refusals reads the Status with which a server refused a CRD.
func refusals(body []byte) ([]refusal, error) {
	var status struct {
		Message string
		Details struct{ Causes []refusal }
	}
	if err := json.Unmarshal(body, &status); err != nil {
		return nil, err
	}
	causes := status.Details.Causes
	if len(causes) == 0 {
		causes = []refusal{{Message: status.Message}}
	}
	causes = causes[:min(len(causes), keptRefusals)]
	for at, cause := range causes {
		line, _, _ := strings.Cut(cause.Message, "\n")
		message := []rune(withoutStructure(line))
		causes[at].Message = string(message[:min(len(message), messageLength)])
	}
	return causes, nil
}

// warnings leaves out the one that every CRD of a deprecated apiVersion gets.
func warnings(header http.Header) []string {
	var texts []string
	for _, warning := range header.Values("Warning") {
		if _, text, _ := strings.Cut(warning, `"`); !strings.Contains(text, "CustomResourceDefinition is deprecated") {
			texts = append(texts, strings.TrimSuffix(text, `"`))
		}
	}
	return texts
}

// missing returns the paths in sent that stored lacks. A zero value, which the API omits, is not missing.
func missing(path string, sent, stored *manifest.Node) []string {
	if stored == nil {
		if isZero(sent) {
			return nil
		}
		return []string{path}
	}
	var paths []string
	for _, entry := range sent.Entries() {
		paths = append(paths, missing(path+"."+entry.Key, entry, stored.Get(entry.Key))...)
	}
	for at, item := range sent.Items() {
		var kept *manifest.Node
		if at < len(stored.Items()) {
			kept = stored.Items()[at]
		}
		paths = append(paths, missing(fmt.Sprintf("%s[%d]", path, at), item, kept)...)
	}
	return paths
}

func isZero(n *manifest.Node) bool {
	// The API keeps the zeros of these, as they differ from their absence.
	isKept := n.Key == "optionalOldSelf" || n.Key == "deprecationWarning"
	return !isKept && slices.Contains([]string{"null", "false", `""`, "0", "[]"}, string(n.JSON()))
}
