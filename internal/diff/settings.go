package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func (p *pair) subresourceChanges(version string) []change {
	old, next := p.old.Setting(version, "subresources"), p.next.Setting(version, "subresources")
	var changes []change
	add := func(message, hint string) {
		changes = append(changes, change{rule: "subresources", effect: report.Breaking, impact: report.Serving, message: message, hint: hint, at: cmp.Or(next, p.next.Version(version))})
	}
	switch before, after := p.old.HasStatus(version), p.next.HasStatus(version); {
	case after && !before:
		add("status subresource added", "Write status through /status, and grant that in RBAC: other writes now ignore it.")
	case before && !after:
		add("status subresource removed", "Write status with the rest of the object: /status is gone.")
	}
	switch before, after := old.Get("scale"), next.Get("scale"); {
	case before.Is(manifest.Map) && after.Is(manifest.Map):
		for _, key := range []string{"specReplicasPath", "statusReplicasPath", "labelSelectorPath"} {
			if was, is := before.Get(key).Text(), after.Get(key).Text(); was == "" && is != "" {
				changes = append(changes, change{rule: "subresources", effect: report.Compatible, message: fromTo("scale's "+key, was, is), at: after.Get(key)})
			} else if was != is {
				add(fromTo("scale's "+key, was, is), "Check the autoscalers that use /scale: it now works on another field, or none.")
			}
		}
	case before.Is(manifest.Map):
		add("scale subresource removed", "Remove the autoscalers and scripts that use /scale.")
	case after.Is(manifest.Map):
		changes = append(changes, p.whereWitnessed(version, scaleAdded(after)))
	}
	for _, read := range []scalePath{{"statusReplicasPath", "an integer", schema.Integer}, {"labelSelectorPath", "a string", schema.String}} {
		if path := next.Get("scale", read.key); path != nil && old.Get("scale", read.key) == nil {
			changes = append(changes, p.misfits(version, path, read)...)
		}
	}
	return changes
}

// scalePath is a key of the scale subresource, and what the server demands of the field that it names.
type scalePath struct {
	key, wants string
	kinds      schema.Kinds
}

func scaleField(jsonPath *manifest.Node) manifest.Path {
	return manifest.PathOf(strings.Split(strings.TrimPrefix(jsonPath.Text(), "."), ".")...)
}

// misfits finds a field whose stored values the scale subresource now refuses, on every update.
func (p *pair) misfits(version string, path *manifest.Node, read scalePath) []change {
	validator := p.validator(p.old, version)
	if validator == nil {
		return nil
	}
	field := validator.Schema.At(scaleField(path))
	if field == nil {
		return nil
	}
	ch := change{
		rule: "subresources", effect: report.Breaking, impact: report.Validation, path: strings.TrimPrefix(path.Text(), "."), at: path,
		message: fmt.Sprintf("must now be %s, as scale's %s names it", read.wants, read.key),
		hint:    "Point it at another field: an object with any other value there can no longer be updated.",
	}
	switch {
	case field.Kinds()&^read.kinds == 0:
		return nil
	case field.Kinds()&read.kinds != 0:
		ch.effect = report.Unknown
	}
	return []change{ch}
}

// scaleAdded is harmless, unless the replicas field took values that the subresource refuses.
func scaleAdded(scale *manifest.Node) change {
	path := scaleField(scale.Get("specReplicasPath"))
	return change{
		rule: "subresources", effect: report.Compatible, at: scale,
		message: fmt.Sprintf("scale subresource added: %s must be a non-negative integer of 32 bits", path),
		hint:    beforeUpgrading("mend each object whose %s is not", path),
		goals: []sample.Goal{{Path: path, Values: []any{int64(-1), int64(math.MaxInt32 + 1)}, Shows: func(value any) bool {
			count, whole := value.(int64)
			return !whole || count < 0 || count > math.MaxInt32
		}}},
	}
}

// column is a printer column, in v1 and v1beta1 alike.
type column struct {
	name, shows, description string
	at                       *manifest.Node
}

func columnsOf(d crd.Definition, version string) []column {
	var columns []column
	for _, entry := range d.Columns(version) {
		shows := []string{crd.ColumnPath(entry).Text(), "as", entry.Get("type").Text(), entry.Get("format").Text()}
		if priority := entry.Get("priority").Text(); priority != "" && priority != "0" {
			shows = append(shows, "at priority", priority)
		}
		columns = append(columns, column{entry.Get("name").Text(), unwrapped(strings.Join(shows, " ")), prose(entry.Get("description")), entry})
	}
	if len(columns) == 0 {
		return []column{{name: "Age", shows: ".metadata.creationTimestamp as date"}}
	}
	return columns
}

func (p *pair) columnChanges(version string) []change {
	old, next := columnsOf(p.old, version), columnsOf(p.next, version)
	var changes []change
	add := func(effect report.Effect, message string, at *manifest.Node) {
		changes = append(changes, change{rule: "columns", effect: effect, impact: report.Display, message: message, at: cmp.Or(at, p.next.Version(version))})
	}
	var order []int
	for _, is := range next {
		at := slices.IndexFunc(old, func(was column) bool { return was.name == is.name })
		if at >= 0 && slices.Contains(order, at) {
			at = slices.IndexFunc(old, func(was column) bool { return was.name == is.name && was.shows == is.shows })
		}
		switch {
		case at < 0:
			add(report.Compatible, fmt.Sprintf("column %q added", is.name), is.at)
			continue
		case old[at].shows != is.shows:
			add(report.Compatible, fromTo(fmt.Sprintf("column %q", is.name), old[at].shows, is.shows), is.at)
		case old[at].description != is.description:
			add(report.Docs, fmt.Sprintf("description of the column %q changed", is.name), is.at)
		}
		order = append(order, at)
	}
	for at, was := range old {
		if !slices.Contains(order, at) {
			add(report.Compatible, fmt.Sprintf("column %q removed", was.name), nil)
		}
	}
	if !slices.IsSorted(order) {
		add(report.Compatible, "columns reordered", next[0].at)
	}
	return changes
}

func (p *pair) selectableChanges(version string) []change {
	fields := func(d crd.Definition) (paths []string) {
		for _, entry := range d.Setting(version, "selectableFields").Items() {
			paths = append(paths, strings.TrimPrefix(entry.Get("jsonPath").Text(), "."))
		}
		return paths
	}
	old, next := fields(p.old), fields(p.next)
	at := cmp.Or(p.next.Setting(version, "selectableFields"), p.next.Version(version))
	var changes []change
	for _, path := range missing(old, next) {
		changes = append(changes, change{
			rule: "selectable-fields", effect: report.Breaking, impact: report.Serving, path: path, at: at,
			message: "is no longer a selectable field", hint: beforeUpgrading("take it out of each field selector"),
		})
	}
	for _, path := range missing(next, old) {
		changes = append(changes, change{rule: "selectable-fields", effect: report.Compatible, path: path, at: at, message: "is now a selectable field"})
	}
	return changes
}
