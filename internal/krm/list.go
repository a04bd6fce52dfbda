// Package krm reads and writes the ResourceList that kustomize and kpt exchange with a function such as `crdpatch fn`.
// The list's items are the objects, its functionConfig holds the settings, and the reply adds findings as results.
package krm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// FileName is what positions in the list are reported under.
const FileName = "<ResourceList>"

// List is a ResourceList.
type List struct {
	// Objects are the items to work on.
	Objects []*manifest.Object
	// Settings are the keys of the functionConfig's spec or data, or else its own.
	Settings *manifest.Node

	apiVersion string
	// local are the items that configure the build, and never reach a cluster.
	local []*manifest.Object
}

// Parse reads a ResourceList.
func Parse(data []byte) (*List, error) {
	root, err := manifest.ParseNode(FileName, data)
	items := root.Get("items")
	if err != nil || root.Get("kind").Text() != "ResourceList" || items != nil && !items.Is(manifest.List) && !items.Is(manifest.Null) {
		fault := &report.InputError{
			Message: "standard input is not a ResourceList",
			Hint:    "kustomize and kpt run `crdpatch fn`. For plain manifests, use `crdpatch build -`.",
		}
		if err != nil {
			fault.Message += ": " + err.Error()
		}
		return nil, fault
	}
	list := &List{apiVersion: cmp.Or(root.Get("apiVersion").Text(), "config.kubernetes.io/v1"), Settings: settingsOf(root.Get("functionConfig"))}
	if len(items.Items()) == 0 {
		return list, nil
	}
	// Read as manifests, the items keep their comments.
	objects, err := manifest.Parse(FileName, data)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		object.SetFile("", "")
		if local := object.Root.Get("metadata", "annotations", "config.kubernetes.io/local-config"); local != nil && local.Text() != "false" {
			list.local = append(list.local, object)
		} else {
			list.Objects = append(list.Objects, object)
		}
	}
	return list, nil
}

func settingsOf(functionConfig *manifest.Node) *manifest.Node {
	settings := manifest.NewMap()
	for _, entry := range functionConfig.Entries() {
		switch {
		case slices.Contains([]string{"apiVersion", "kind", "metadata"}, entry.Key), entry.Is(manifest.Null):
		case (entry.Key == "spec" || entry.Key == "data") && entry.Is(manifest.Map):
			settings.Children = append(settings.Children, entry.Children...)
		default:
			settings.Children = append(settings.Children, entry)
		}
	}
	return settings
}

// Reply returns the list with the objects in place of its own, and the findings as its results.
func (l *List) Reply(objects []*manifest.Object, findings []report.Finding) []byte {
	items := manifest.NewList()
	seen := map[string]bool{}
	for _, object := range slices.Concat(objects, l.local) {
		untrackCopy(object, seen)
		items.Append(object.Root)
	}
	root := manifest.NewMap().Set("apiVersion", manifest.NewString(l.apiVersion)).Set("kind", manifest.NewString("ResourceList"))
	items.Key = "items"
	root.Children = append(root.Children, items)
	for _, finding := range findings {
		if root.Get("results") == nil {
			root.Set("results", manifest.NewList())
		}
		root.Get("results").Append(result(finding, objects))
	}
	return manifest.WriteYAML([]*manifest.Object{{Root: root}})
}

// untrackCopy takes the runner's identity off an object that a patch copied from an earlier one.
func untrackCopy(object *manifest.Object, seen map[string]bool) {
	annotations := object.Root.Get("metadata", "annotations")
	var identity string
	for _, annotation := range annotations.Entries() {
		if isTracking(annotation) {
			identity += annotation.Key + "=" + annotation.Value + "\n"
		}
	}
	if seen[identity] {
		annotations.DeleteFunc(isTracking)
	}
	seen[identity] = true
}

func isTracking(annotation *manifest.Node) bool {
	return strings.HasPrefix(annotation.Key, "internal.config.kubernetes.io/") || slices.Contains([]string{
		"config.k8s.io/id", "config.kubernetes.io/index", "config.kubernetes.io/path", "kustomize.config.k8s.io/id",
	}, annotation.Key)
}

func result(f report.Finding, objects []*manifest.Object) *manifest.Node {
	text := func(into *manifest.Node, key, value string) {
		if value != "" {
			into.Set(key, manifest.NewString(value))
		}
	}
	entry := manifest.NewMap()
	text(entry, "message", f.Message)
	text(entry, "severity", string(f.Severity))
	if at := slices.IndexFunc(objects, func(o *manifest.Object) bool { return o.IsCRD() && o.Name() == f.CRD }); at >= 0 {
		ref := entry.Ensure("resourceRef")
		text(ref, "apiVersion", objects[at].APIVersion())
		text(ref, "kind", objects[at].Kind())
		text(ref, "name", f.CRD)
	}
	tags := entry.Ensure("tags")
	text(tags, "rule", f.Rule)
	text(tags, "effect", string(f.Effect))
	text(tags, "impact", string(f.Impact))
	text(tags, "version", f.Version)
	text(tags, "path", f.Path)
	return entry
}
