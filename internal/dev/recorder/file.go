package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/report"
)

// probe is one line of the file: a CRD of one feature, values for its spec.f, and the verdicts.
type probe struct {
	Name     string          `json:"name"`
	CRD      json.RawMessage `json:"crd"`
	Objects  json.RawMessage `json:"objects"`
	Verdicts []verdict       `json:"verdicts"`
}

type verdict struct {
	// On lists the minors that gave this verdict.
	On       string         `json:"on,omitempty"`
	Result   report.Verdict `json:"result"`
	Fields   []string       `json:"fields,omitempty"`
	Errors   []refusal      `json:"errors,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
	Kubectl  string         `json:"kubectl,omitempty"`
	// Objects maps each sample's name to its outcome, in the probe's order.
	Objects json.RawMessage `json:"objects,omitempty"`
}

type refusal struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

// String spells the verdict without its minors, so that equal verdicts read the same.
func (v verdict) String() string {
	v.On = ""
	return string(encode(v))
}

func (v verdict) sameButKubectl(other verdict) bool {
	v.Kubectl = other.Kubectl
	return v.String() == other.String()
}

func (p *probe) byMinor() (map[compat.Version]verdict, error) {
	verdicts := map[compat.Version]verdict{}
	for _, v := range p.Verdicts {
		for _, text := range strings.Fields(v.On) {
			minor, err := compat.ParseVersion(text)
			if err != nil {
				return nil, err
			}
			verdicts[minor] = v
		}
	}
	return verdicts, nil
}

func (p *probe) verdictOn(minor compat.Version) (verdict, bool) {
	verdicts, _ := p.byMinor() // checked on reading
	v, ok := verdicts[minor]
	return v, ok
}

// set gives the minor a verdict, and groups again the neighbours that agree.
func (p *probe) set(minor compat.Version, v verdict) {
	verdicts, _ := p.byMinor()
	verdicts[minor] = v
	p.Verdicts = nil
	for _, minor := range slices.Sorted(maps.Keys(verdicts)) {
		v := verdicts[minor]
		if last := len(p.Verdicts) - 1; last >= 0 && p.Verdicts[last].String() == v.String() {
			p.Verdicts[last].On += " " + minor.String()
		} else {
			v.On = minor.String()
			p.Verdicts = append(p.Verdicts, v)
		}
	}
}

func readProbes(file string) ([]*probe, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var probes []*probe
	var errs []error
	for at, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		p := &probe{Objects: json.RawMessage("{}")}
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields() // it would be lost on writing
		if err = decoder.Decode(p); err == nil {
			_, err = p.byMinor()
		}
		if err == nil && (p.Name == "" || p.CRD == nil) {
			err = errors.New("a probe needs a name and a crd")
		}
		if err != nil {
			errs = append(errs, &report.InputError{File: file, Line: at + 1, Message: err.Error()})
		}
		probes = append(probes, p)
	}
	return probes, errors.Join(errs...)
}

func writeProbes(file string, probes []*probe) error {
	var data []byte
	for _, p := range probes {
		data = append(append(data, encode(p)...), '\n')
	}
	_, err := output.Write(context.Background(), []output.File{{Path: file, Data: data}})
	return err
}

// encode writes the file's JSON: one line of ASCII, with a space after each comma and colon.
func encode(value any) []byte {
	var indented, line bytes.Buffer
	encoder := json.NewEncoder(&indented)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	_ = encoder.Encode(value) // all values here were read as JSON
	// A string holds no line break and no tab, so each of those is layout.
	for _, unit := range utf16.Encode([]rune(strings.NewReplacer(",\n", ", ", "\n", "", "\t", "").Replace(indented.String()))) {
		if unit > unicode.MaxASCII {
			fmt.Fprintf(&line, `\u%04x`, unit)
		} else {
			line.WriteByte(byte(unit))
		}
	}
	return line.Bytes()
}
