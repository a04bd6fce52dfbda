package edit

import (
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

// podTemplate returns the keys that lead to an object's pod template, or nil.
// A kind from outside Kubernetes has one when it has containers in the usual place.
func podTemplate(object *manifest.Object) []string {
	path := []string{"spec", "template"}
	switch object.Kind() {
	case "CronJob":
		path = []string{"spec", "jobTemplate", "spec", "template"}
	case "PodTemplate":
		path = []string{"template"}
	case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job":
	default:
		if object.Root.Get("spec", "template", "spec", "containers") == nil {
			return nil
		}
	}
	if !object.Root.Get(path...).Is(manifest.Map) {
		return nil
	}
	return path
}

// selector is a workload's or Service's own selector.
type selector struct {
	node *manifest.Node
	// labels holds the keys that lead to its map of labels.
	labels []string
	// template holds the keys that lead to the pod template, and is nil for a Service.
	template []string
}

// ownSelector returns nil for an object that has none. Giving a Service or a Job its first
// selector would change what it is.
func ownSelector(object *manifest.Object) *selector {
	own := &selector{labels: []string{"spec", "selector"}, template: podTemplate(object)}
	if own.template == nil && object.Kind() != "Service" {
		return nil
	}
	if object.Kind() == "CronJob" {
		own.labels = []string{"spec", "jobTemplate", "spec", "selector"}
	}
	own.node = object.Root.Get(own.labels...)
	if len(own.node.Entries()) == 0 {
		return nil
	}
	if own.node.Get("matchLabels") != nil || own.node.Get("matchExpressions") != nil {
		own.labels = append(own.labels, "matchLabels")
	}
	return own
}

// guardSelector runs edit, and then says what it did to the object's own selector.
func (s *step) guardSelector(target *subject, edit func()) {
	own := ownSelector(target.Object)
	if own == nil {
		edit()
		return
	}
	before, matched := own.node.Clone(), own.matchesPods(target.Object)
	edit()
	at, after := site{object: target.Object}, ownSelector(target.Object)
	if after == nil || len(target.Root.Get(after.labels...).Entries())+len(after.node.Get("matchExpressions").Items()) == 0 {
		s.fail(s.Source, "Set another label in the same patch, or use renameLabel.",
			"this %s would leave the selector of %s empty", s.title(), kindAndName(target.Object))
		return
	}
	if own.template != nil && !before.Equal(after.node) && target.Kind() != "ReplicationController" {
		s.warn(at, "Delete it before the upgrade; kubectl delete --cascade=orphan leaves its pods running.",
			"its selector changes, which a cluster refuses on update")
	}
	if matched && !after.matchesPods(target.Object) {
		s.warn(at, "Edit both, with in: [templates, selectors].", "its selector no longer matches its pod template, so a cluster refuses it")
	}
}

// matchesPods reports whether the pod template has each label that the selector asks for.
func (s *selector) matchesPods(object *manifest.Object) bool {
	pods := object.Root.Get(s.template...).Get("metadata", "labels")
	return s.template != nil && !slices.ContainsFunc(object.Root.Get(s.labels...).Entries(), func(label *manifest.Node) bool {
		return !label.Equal(pods.Get(label.Key))
	})
}
