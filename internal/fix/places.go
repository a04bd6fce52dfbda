package fix

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/inline"
	"github.com/crdpatch/crdpatch/internal/output"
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
	// Files has those that the CRD was read from, where they are edited in memory.
	Files output.Overlay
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
	if edits, ok := p.Origins.goEdits(p.CRD, f); ok {
		return pasteOfGo(p.Files, edits)
	}
	var lines []string
	patches, err := patchesFor(p.CRD, f)
	if err != nil {
		return ""
	}
	for _, patch := range patches[0] {
		if edited := patch.Get("editRule").Entries(); p.Outputs == nil && p.CRD.File() != "" && len(patches[0]) == 1 && edited != nil {
			key := edited[0].Children[1]
			return key.Key + ": " + inline.YAML(key)
		}
		lines = append(lines, "- "+inline.YAML(forConfig(patch)))
	}
	return strings.Join(lines, "\n")
}
