package edit

import (
	"slices"

	"github.com/crdpatch/crdpatch/manifest"
)

func (s *step) renameGroup(crd *subject) {
	group := crd.Root.Get("spec", "group").Text()
	for _, rename := range s.RenameGroup {
		need := s.need(rename.Source, rename.Key, "renameGroup: %q matches no CRD's group", rename.Key)
		if newGroup := s.text(rename.Value); need.try(group == rename.Key || group == newGroup, group) && group == rename.Key {
			s.moveToGroup(crd, newGroup, rename.Source)
		}
	}
}

func (s *step) moveToGroup(crd *subject, group string, source *manifest.Node) {
	oldName, newName := crd.Name(), crd.Root.Get("spec", "names", "plural").Text()+"."+group
	if slices.ContainsFunc(s.subjects, func(other *subject) bool { return other.IsCRD() && other.Name() == newName }) {
		// With keepOld, the two CRDs are the result that was asked for.
		if !s.KeepOld {
			s.fail(source, "Drop one of them first.", "renameGroup: %s would become %s, which is already there", oldName, newName)
		}
		return
	}
	if s.KeepOld {
		twin := *crd
		twin.Object, twin.conditionals = crd.Clone(), slices.Clone(crd.conditionals)
		crd = &twin
		s.added = append(s.added, crd)
	}
	put(crd.Root.Ensure("spec"), "group", manifest.NewString(group))
	put(crd.Root.Ensure("metadata"), "name", manifest.NewString(newName))
	s.warn(site{object: crd.Object}, "Copy them to the new group, and update the RBAC rules and webhooks that name the old one.",
		"renamed from %s; stored objects do not move to the new group", oldName)
}
