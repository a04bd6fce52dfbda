package pipeline

import (
	"slices"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// keepSharedMarkers takes the way through Go source from each job that would remove something from a marker which other
// fields need. A rule or an enum value on a shared type may be dead in one field, and at work in the next.
func (f *fixing) keepSharedMarkers(jobs []job) {
	removes := func(j job) bool {
		return len(j.ways) > 0 && j.ways[0].InGo != nil && slices.ContainsFunc(j.ways[0].Edits, func(e report.Edit) bool { return e.Op == report.Remove && e.Path != "" })
	}
	if !slices.ContainsFunc(jobs, removes) {
		return
	}
	wanted := map[report.GoEdit][]fieldOfCRD{}
	for _, j := range jobs {
		if removes(j) {
			for _, e := range j.ways[0].InGo {
				wanted[e] = append(wanted[e], fieldOfCRD{j.CRD, j.Version, j.Path})
			}
		}
	}
	users := f.current.markerUsers()
	for at, j := range jobs {
		if removes(j) && slices.ContainsFunc(j.ways[0].InGo, func(e report.GoEdit) bool {
			return e.Old != "" && slices.ContainsFunc(users[goLine{e.File, e.Line}], func(user fieldOfCRD) bool { return !slices.Contains(wanted[e], user) })
		}) {
			jobs[at].ways, jobs[at].why = j.ways[1:], "other fields need that marker, and no patch of a crdpatch.yaml applies"
		}
	}
}

type fieldOfCRD struct{ crd, version, path string }

type goLine struct {
	file string
	line int
}

// markerUsers returns the fields of served versions to which each marker gives a keyword or a rule.
func (c *checking) markerUsers() map[goLine][]fieldOfCRD {
	users := map[goLine][]fieldOfCRD{}
	for _, s := range c.subjects {
		if s.original.Object == nil || !s.original.IsCRD() {
			continue
		}
		for _, version := range s.original.Served() {
			manifest.Walk(s.original.Schema(version), func(field *manifest.Field) bool {
				for _, node := range slices.Concat(field.Schema.Entries(), field.Schema.Get(crd.XValidations).Items()) {
					if origin, _ := c.origins(s.output)(node); origin.IsMarker {
						at := goLine{origin.Source.File, origin.Source.Line}
						users[at] = append(users[at], fieldOfCRD{s.original.Name(), version, field.Path().String()})
					}
				}
				return true
			})
		}
	}
	return users
}
