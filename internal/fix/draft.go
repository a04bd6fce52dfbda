package fix

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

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
		level.Set("patches", manifest.NewList(patches.Clone(), patch))
	case patches.Is(manifest.Null):
		level.Set("patches", manifest.NewList(patch))
	case !slices.ContainsFunc(patches.Items(), patch.Equal):
		patches.Append(patch)
	}
}
