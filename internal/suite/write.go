package suite

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
)

// file and fileCase have OpenShift's keys, in the order in which one reads them.
type file struct {
	APIVersion   string                `yaml:"apiVersion"`
	Name         string                `yaml:"name"`
	CRDName      string                `yaml:"crdName"`
	Version      string                `yaml:"version"`
	FeatureGates []string              `yaml:"featureGates,omitempty"`
	Tests        map[string][]fileCase `yaml:"tests"`
}

type fileCase struct {
	Name                string `yaml:"name"`
	InitialCRDPatches   any    `yaml:"initialCRDPatches,omitempty"`
	Initial             string `yaml:"initial"`
	Updated             string `yaml:"updated,omitempty"`
	Expected            string `yaml:"expected,omitempty"`
	ExpectedFields      string `yaml:"expectedFields,omitempty"`
	ExpectedError       string `yaml:"expectedError,omitempty"`
	ExpectedStatusError string `yaml:"expectedStatusError,omitempty"`
}

const (
	header = "# Made from the CRD's schema by `crdpatch verify --write-tests`.\n"
	// A checksum of the rest follows this, on the second line.
	checksumNote = "# It is written anew only while it has this checksum: "
)

// YAML returns the suite as a file in OpenShift's form. A generated case holds on to its ExpectedFields alone,
// so that a new field with a default fails none.
func (s *Suite) YAML() ([]byte, error) {
	var errs []error
	text := func(object *manifest.Node) string {
		text, err := compact(object)
		errs = append(errs, err)
		return text
	}
	f := file{APIVersion: "apiextensions.k8s.io/v1", Name: s.Name, CRDName: s.CRDName, Version: s.Version, FeatureGates: s.FeatureGates, Tests: map[string][]fileCase{}}
	for _, c := range s.Cases {
		list, own := "onCreate", fileCase{c.Name, schema.ValueOf(c.CRDPatches), text(c.Initial), text(c.Updated), "", text(c.ExpectedFields), c.ExpectedError, c.ExpectedStatusError}
		if c.Updated != nil {
			list = "onUpdate"
		}
		if !c.IsGenerated() {
			own.Expected = text(c.Expected)
		}
		f.Tests[list] = append(f.Tests[list], own)
	}
	body, err := encode(f)
	return []byte(header + checksumNote + checksum(body) + "\n" + body), errors.Join(append(errs, err)...)
}

func checksum(body string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(body))) }

// State says how a file that --write-tests may have written stands to the one that it would write now.
type State uint8

// The states of a file. One without a checksum is Edited, unless it is Current.
const (
	Foreign State = iota
	Edited
	Outdated
	Current
)

// StateOf compares a file with what YAML has just returned. A checkout that changes line ends edits nothing.
func StateOf(file, fresh []byte) State {
	split := func(data []byte) (sum, body string) {
		body = strings.TrimPrefix(strings.ReplaceAll(string(data), "\r\n", "\n"), "\uFEFF")
		body = strings.TrimPrefix(body, header)
		if rest, hasSum := strings.CutPrefix(body, checksumNote); hasSum {
			sum, body, _ = strings.Cut(rest, "\n")
		}
		return sum, body
	}
	sum, body := split(file)
	_, freshBody := split(fresh)
	switch {
	case body == freshBody:
		return Current
	case sum == checksum(body):
		return Outdated
	case bytes.Contains(file, []byte(strings.TrimSpace(header))):
		return Edited
	}
	return Foreign
}

func encode(value any) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(value), encoder.Close())
	return text.String(), err
}

const (
	// A map or a list whose JSON is at most this long stands on one line.
	longestInline = 100
	// A longer string goes on in the next line. Cases for a large maxLength have such strings.
	longestLine = 400
)

// compact returns an object as YAML of few lines, none of them very long.
func compact(object *manifest.Node) (string, error) {
	if object == nil {
		return "", nil
	}
	// The package manifest knows which strings Kubernetes' YAML would take for something else, and the nodes keep its quotes.
	var document yaml.Node
	if err := yaml.Unmarshal(manifest.WriteYAML([]*manifest.Object{{Root: object}}), &document); err != nil {
		return "", err
	}
	setStyles(document.Content[0])
	document.Content[0].Style = 0
	text, err := encode(&document)
	var folded strings.Builder
	for line := range strings.Lines(text) {
		folded.WriteString(fold(line))
	}
	return folded.String(), err
}

// setStyles returns about how long a node is on one line.
func setStyles(node *yaml.Node) int {
	length := len(node.Value) + len(", ")
	for _, child := range node.Content {
		length += setStyles(child)
	}
	switch {
	case node.Kind == yaml.ScalarNode && length > longestInline && node.Tag == "!!str":
		node.Style = yaml.DoubleQuotedStyle
	case node.Kind != yaml.ScalarNode && length <= longestInline:
		node.Style = yaml.FlowStyle
	}
	return length
}

// fold breaks a line that ends in a long string between double quotes, where a backslash joins two lines.
func fold(line string) string {
	indent := strings.Repeat(" ", len(line)-len(strings.TrimLeft(line, " -?:"))+2)
	var parts []string
	for cut := longestLine; cut < len(line)-len("\"\n"); cut++ {
		// A line cannot start with a space or inside a character, nor end inside an escape, which has up to ten bytes.
		if line[cut] != ' ' && utf8.RuneStart(line[cut]) && !slices.Contains([]byte(line[cut-10:cut]), '\\') {
			parts, line, cut = append(parts, line[:cut]), line[cut:], longestLine-1
		}
	}
	return strings.Join(append(parts, line), "\\\n"+indent)
}
