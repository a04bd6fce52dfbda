package servers

import (
	"context"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/report"
)

// List describes every installed server, oldest first. Unless onlyInstalled is set, it also says
// where each other known minor can come from, and which sources could not be asked.
func (s *Store) List(ctx context.Context, onlyInstalled bool) (list []report.ListedServer, failures []error) {
	all := s.Installed(ctx)
	if !onlyInstalled {
		var offers []Installation
		offers, failures = s.Available(ctx)
		for _, minor := range compat.All().Versions() {
			at := slices.IndexFunc(offers, func(offer Installation) bool { return offer.Release.Minor == minor })
			if at < 0 {
				all = append(all, Installation{Release: Minor(minor)})
			} else if offers[at].Dir == "" {
				all = append(all, offers[at])
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Installation) int { return newestFirst(b.Release, a.Release) })
	if embedded, err := s.Install(ctx, Embedded()); err == nil {
		all = append(all, embedded)
	}
	for _, server := range all {
		list = append(list, server.Listed())
	}
	return list, failures
}

// Listed returns the server's line in a list.
func (i Installation) Listed() report.ListedServer {
	listed := report.ListedServer{Version: i.Release.String(), Status: report.Installed, Source: i.Source, Path: i.Dir}
	switch {
	case i.Source == "":
		listed.Status = report.Unobtainable
	case i.Dir == "" && !i.Release.Embedded:
		listed.Status = report.Obtainable
	}
	return listed
}
