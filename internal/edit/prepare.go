package edit

import (
	"errors"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
)

// operation is what one key of a patch does.
type operation struct {
	name string
	// anyObject is set when it also sees objects that are not CRDs.
	anyObject bool
	// takes lists the keys that only this operation and its kin may have beside them.
	takes []string
	// check finds the faults that show without any input.
	check func(*Patch) error
	apply func(*step, *subject)
}

func operations() []operation {
	return []operation{
		{name: "schema", check: checkSchema, apply: (*step).mergeSchemas},
		{name: "addRule", check: checkRules, apply: (*step).addRules},
		{name: "editRule", check: checkRuleEdits, apply: (*step).editRules},
		{name: "removeRule", check: checkRuleEdits, apply: (*step).removeRules},
		{name: "remove", check: checkRemove, apply: (*step).removeFields},
		{name: "opaque", apply: (*step).makeOpaque},
		{name: "embeddedMeta", apply: (*step).embedMeta},
		{name: "decodable", apply: (*step).makeDecodable},
		{name: "descriptions", apply: (*step).cutDescriptions},
		{name: "versions", check: checkVersions, apply: (*step).editVersions},
		{name: "addVersion", apply: (*step).addVersion},
		{name: "useSchema", apply: (*step).useSchema},
		{name: "conversion", check: checkConversion, apply: (*step).setConversion},
		{name: "renameGroup", takes: []string{"keepOld"}, check: checkRenames, apply: (*step).renameGroup},
		{name: "drop", anyObject: true, check: checkDrop, apply: (*step).drop},
		{name: "respell", anyObject: true, apply: (*step).respell},
		{name: "labels", anyObject: true, takes: []string{"in", "if"}, apply: (*step).setLabels},
		{name: "annotations", anyObject: true, takes: []string{"in", "if"}, check: checkAnnotations, apply: (*step).setAnnotations},
		{name: "renameLabel", anyObject: true, check: checkRenames, apply: (*step).renameLabels},
		{name: "path", anyObject: true, takes: []string{"target", "options"}, apply: (*step).runKustomize},
		{name: "patch", anyObject: true, takes: []string{"target", "options"}, apply: (*step).runKustomize},
	}
}

// Operations returns the keys of which a patch has exactly one.
func Operations() []string {
	var names []string
	for _, operation := range operations() {
		names = append(names, operation.name)
	}
	return names
}

// Prepare checks a decoded patch, and reads the file that it names, relative to dir.
func (p *Patch) Prepare(dir string) error {
	if err := p.findOperation(); err != nil {
		return err
	}
	name := p.operation.name
	if value := p.Source.Get(name); name != "conversion" && len(value.Children) == 0 && value.Text() == "" {
		return manifest.ErrorAt(value, "%s is empty", name)
	}
	errs := []error{p.checkCompanions(), p.checkSelectors()}
	if (name == "drop" || name == "respell") && !p.Drop && !p.Respell {
		errs = append(errs, manifest.ErrorAt(p.Source.Get(name), "%s can only be true", name))
	}
	if p.operation.check != nil {
		errs = append(errs, p.operation.check(p))
	}
	if name == "path" || name == "patch" {
		errs = append(errs, p.loadKustomize(dir))
	}
	return errors.Join(errs...)
}

func (p *Patch) findOperation() error {
	var found []string
	for _, operation := range operations() {
		if p.Source.Get(operation.name) != nil {
			p.operation = operation
			found = append(found, operation.name)
		}
	}
	switch len(found) {
	case 0:
		return hinted(manifest.ErrorAt(p.Source, "the patch has no operation"), "Add one of "+strings.Join(Operations(), ", ")+".")
	case 1:
		return nil
	}
	return hinted(manifest.ErrorAt(p.Source, "a patch has one operation, and this one has %s", strings.Join(found, " and ")),
		"Give each its own entry under patches.")
}

func (p *Patch) checkCompanions() error {
	var errs []error
	for _, key := range p.Source.Entries() {
		var takers []string
		for _, operation := range operations() {
			if slices.Contains(operation.takes, key.Key) {
				takers = append(takers, operation.name)
			}
		}
		if takers != nil && !slices.Contains(takers, p.operation.name) {
			errs = append(errs, manifest.ErrorAt(key, "%q goes with %s, not with %s", key.Key, strings.Join(takers, " or "), p.operation.name))
		}
	}
	return errors.Join(errs...)
}

func (p *Patch) checkSelectors() error {
	var errs []error
	// An empty selector must not widen the patch to everything.
	for _, key := range []string{"crd", "version", "object", "in", "if", "before", "since"} {
		if value := p.Source.Get(key); value != nil && len(value.Children) == 0 && value.Text() == "" {
			errs = append(errs, manifest.ErrorAt(value, "%s is empty", key))
		}
	}
	if p.Before != nil && p.Since != nil && *p.Before <= *p.Since {
		errs = append(errs, manifest.ErrorAt(p.Source.Get("before"), "no version is both before %s and since %s",
			p.Source.Get("before").Literal(), p.Source.Get("since").Literal()))
	}
	return errors.Join(errs...)
}

func checkDrop(p *Patch) error {
	if p.Drop && p.CRD == nil && p.Object == nil {
		return manifest.ErrorAt(p.Source.Get("drop"), "drop needs crd or object, to say what to leave out")
	}
	return nil
}

func checkRenames(p *Patch) error {
	var errs []error
	for _, rename := range slices.Concat(p.RenameGroup, p.RenameLabel) {
		if rename.Value == "" || rename.Value == rename.Key {
			errs = append(errs, manifest.ErrorAt(rename.Source, "%s: %s needs a new name", p.operation.name, rename.Key))
		}
	}
	return errors.Join(errs...)
}
