package fix

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/format"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Change is a fix, and the place where it is to be written.
type Change struct {
	report.Fix
	CRD crd.Definition
	// InGo are its edits to Go source.
	InGo []report.GoEdit
	// InConfig names the outputs whose patches get it; "" is the top level.
	InConfig []string
	// InYAML is set where it goes into the file that the CRD was read from.
	InYAML bool
}

// Places says where a CRD's fixes can be written.
type Places struct {
	CRD     crd.Definition
	Origins Origins
	// Outputs are the config's outputs that have the finding, and nil where no patch applies to the CRD.
	Outputs []string
	// InEachOutput is set where they are all that the config has.
	InEachOutput bool
}

// Changes returns the ways to write a fix, the one that its author would take first: in Go source, in the config, in the YAML file.
func (p Places) Changes(f report.Fix) (changes []Change) {
	isOnDisk := p.CRD.File() != ""
	if edits, ok := p.Origins.goEdits(p.CRD, f); ok {
		// Where controller-gen's output is the input, that file gets what the next run of controller-gen would give it.
		changes = append(changes, Change{Fix: f, CRD: p.CRD, InGo: edits, InYAML: isOnDisk && len(f.Edits) > 0})
	}
	if len(f.Go) > 0 {
		return changes
	}
	if p.InEachOutput {
		changes = append(changes, Change{Fix: f, CRD: p.CRD, InConfig: []string{""}})
	}
	if p.Outputs != nil && !slices.Contains(p.Outputs, "") {
		changes = append(changes, Change{Fix: f, CRD: p.CRD, InConfig: p.Outputs})
	}
	if p.Outputs == nil && isOnDisk {
		changes = append(changes, Change{Fix: f, CRD: p.CRD, InYAML: true})
	}
	return changes
}

// Paste spells a fix for a person to make by hand: as markers, as the new line of a rule, or as patches.
func (p Places) Paste(f report.Fix) string {
	var lines []string
	if edits, ok := p.Origins.goEdits(p.CRD, f); ok {
		for at, e := range edits {
			place, text := e.File+":"+strconv.Itoa(e.Line), strings.TrimSpace(e.New)
			switch {
			case text == "":
				lines = append(lines, "Remove "+strings.TrimSpace(e.Old)+" at "+place)
			case e.Old != "" && text[0] == '+':
				lines = append(lines, "At "+place+":", "  // "+text)
			case e.Old != "" || e.From > 0:
				lines = append(lines, "At "+place+":", "  "+text)
			case at > 0 && edits[at-1].Line == e.Line && edits[at-1].File == e.File:
				lines = append(lines, "  "+text)
			default:
				lines = append(lines, "Above "+place+":", "  "+text)
			}
		}
		return strings.Join(lines, "\n")
	}
	patches, err := patchesFor(p.CRD, f)
	if err != nil {
		return ""
	}
	for _, patch := range patches[0] {
		if edited := patch.Get("editRule").Entries(); p.Outputs == nil && p.CRD.File() != "" && len(patches[0]) == 1 && edited != nil {
			key := edited[0].Children[1]
			return key.Key + ": " + flow(key)
		}
		lines = append(lines, "- "+flow(forConfig(patch)))
	}
	return strings.Join(lines, "\n")
}

// Draft is the user's files with some changes made, in memory.
type Draft struct {
	Files output.Overlay
	// Config is the path of crdpatch.yaml.
	Config string
}

// Compatible returns the changes that do not clash with one before them. The others must be proposed anew once these are made.
func Compatible(changes []Change) (indexes []int) {
	edits, inGo := map[string][]report.Edit{}, []report.GoEdit(nil)
	for at, c := range changes {
		joined, fitsCRD := Joined(edits[c.CRD.Name()], c.Edits)
		if joinedInGo, fitsGo := joinedGo(inGo, c.InGo); fitsCRD && fitsGo {
			edits[c.CRD.Name()], inGo, indexes = joined, joinedInGo, append(indexes, at)
		}
	}
	return indexes
}

// With returns the draft after compatible changes, and the files that each of them is in.
func (d Draft) With(changes []Change) (_ Draft, files [][]string, err error) {
	d.Files = d.Files.Clone()
	files = make([][]string, len(changes))
	var inGo []report.GoEdit
	inYAML := map[string][]yamlEdit{}
	for at, c := range changes {
		inGo, _ = joinedGo(inGo, c.InGo)
		for _, e := range c.InGo {
			files[at] = append(files[at], e.File)
		}
		if c.InConfig != nil {
			files[at] = append(files[at], d.Config)
		}
		if c.InYAML {
			edits, err := yamlEdits(c)
			if err != nil {
				return d, nil, err
			}
			for _, e := range edits {
				inYAML[e.file], files[at] = append(inYAML[e.file], e), append(files[at], e.file)
			}
		}
		slices.Sort(files[at])
		files[at] = slices.Compact(files[at])
	}
	errs := []error{d.editGo(inGo), d.editConfig(changes)}
	for _, file := range slices.Sorted(maps.Keys(inYAML)) {
		errs = append(errs, d.editYAML(file, inYAML[file]))
	}
	return d, files, errors.Join(errs...)
}

// Rewrite edits the documents of a YAML file, and keeps the text of all that stays the same.
func (d Draft) Rewrite(path string, edit func(documents []*manifest.Node) error) error {
	data, err := d.Files.Read(path)
	if err == nil {
		data, err = manifest.Rewrite(path, data, edit)
	}
	if err == nil {
		d.Files.Set(path, data)
	}
	return err
}

// yamlEdit is an edit with the file that has its place. A CRD may have been joined from several.
type yamlEdit struct {
	report.Edit
	file, crd string
	// version is the API version that has the place, or "".
	version string
}

func yamlEdits(c Change) (edits []yamlEdit, err error) {
	steps, err := locate(c.CRD, c.Edits)
	for _, s := range steps {
		e := yamlEdit{Edit: s.Edit, crd: c.CRD.Name(), version: s.Version}
		e.file, _ = s.place.Position()
		if s.schema == nil && len(s.place) > 3 && s.place[2] == c.CRD.Spec("versions") {
			e.version = s.place[3].Get("name").Text()
		}
		edits = append(edits, e)
	}
	return edits, err
}

func (d Draft) editYAML(file string, edits []yamlEdit) error {
	return d.Rewrite(file, func(documents []*manifest.Node) (err error) {
		for _, document := range documents {
			for _, root := range append(slices.Clip(document.Get("items").Items()), document) {
				written := crd.Of(&manifest.Object{Root: root})
				var own []report.Edit
				for _, e := range edits {
					version := slices.Index(written.VersionNames(), e.version)
					if e.crd != written.Name() || written.Spec("group") == nil || e.version != "" && version < 0 {
						continue
					}
					if e.Path == "" && e.version != "" {
						e.Keys = slices.Replace(slices.Clone(e.Keys), 2, 3, strconv.Itoa(version))
					}
					own, _ = Joined(own, []report.Edit{e.Edit})
				}
				err = errors.Join(err, apply(written, own))
			}
		}
		return err
	})
}

func (d Draft) editConfig(changes []Change) error {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.InConfig == nil })
	if len(changes) == 0 {
		return nil
	}
	return d.Rewrite(d.Config, func(documents []*manifest.Node) error {
		for len(changes) > 0 {
			// The patches of one CRD in one list are spelled together, since each sees what the last one left.
			first := changes[0]
			var fixes []report.Fix
			changes = slices.DeleteFunc(changes, func(c Change) bool {
				isKin := c.CRD.Name() == first.CRD.Name() && slices.Equal(c.InConfig, first.InConfig)
				if isKin {
					fixes = append(fixes, c.Fix)
				}
				return isKin
			})
			patches, err := patchesFor(first.CRD, fixes...)
			if err != nil {
				return err
			}
			for at, own := range patches {
				for _, patch := range own {
					forConfig(add(patch, "reason", manifest.NewString(fixes[at].Title+".")))
					for _, name := range first.InConfig {
						appendPatch(documents[0], name, patch.Clone())
					}
				}
			}
		}
		return nil
	})
}

func appendPatch(level *manifest.Node, output string, patch *manifest.Node) {
	if output != "" {
		level = level.Ensure("outputs", output)
	}
	switch patches := level.Get("patches"); {
	case patches == nil:
		add(level, "patches", manifest.NewList(patch))
	case patches.Is(manifest.Map): // the config takes one value for a list
		level.Set("patches", manifest.NewList(patches, patch))
	case patches.Is(manifest.Null):
		level.Set("patches", manifest.NewList(patch))
	case !slices.ContainsFunc(patches.Items(), patch.Equal):
		patches.Append(patch)
	}
}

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
	lines := strings.SplitAfter(string(data), "\n")
	// From the end of each line, so that the columns of the other edits hold.
	slices.SortStableFunc(edits, func(a, b report.GoEdit) int { return cmp.Or(a.From-b.From, a.To-b.To) })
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
	edited := []byte(strings.Join(lines, ""))
	formatted, err := format.Source(edited)
	if before, _ := format.Source(data); bytes.Equal(before, data) {
		return formatted, err
	}
	return edited, err
}
