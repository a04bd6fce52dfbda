package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/glob"
	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/manifest"
)

// need is one thing that a patch must match somewhere in an output.
type need struct {
	source *manifest.Node
	// missing is the error's text when nothing matches.
	missing string
	met     bool
	// wanted and known give the nearest names. A walk for field paths waits until they are needed.
	wanted string
	known  []func() []string
}

// needs lists a patch's needs in the order in which they came up.
type needs []*need

// need returns the need with that line and text, which is new when nothing has asked for it yet.
func (s *step) need(source *manifest.Node, wanted, format string, args ...any) *need {
	missing := fmt.Sprintf(format, args...)
	for _, need := range *s.needs {
		if need.source == source && need.missing == missing {
			return need
		}
	}
	added := &need{source: source, missing: missing, wanted: wanted}
	*s.needs = append(*s.needs, added)
	return added
}

// try notes one attempt to match, among some names, and returns matched.
func (n *need) try(matched bool, known ...string) bool {
	return n.tryLazily(matched, func() []string { return known })
}

func (n *need) tryLazily(matched bool, known func() []string) bool {
	n.met = n.met || matched
	if n.met {
		n.known = nil
	} else {
		n.known = append(n.known, known)
	}
	return matched
}

// Unmatched returns an error for each part of a patch that matched nothing in any call of Apply.
func (r *Run) Unmatched() error {
	var errs []error
	for at, needs := range r.needs {
		for _, need := range needs {
			if need.met || r.patches[at].Optional {
				continue
			}
			var known []string
			for _, names := range need.known {
				known = append(known, names()...)
			}
			hint := Suggest(need.wanted, known) + " If the patch may match nothing, add optional: true."
			errs = append(errs, hinted(manifest.ErrorAt(need.source, "%s", r.actions.spell(need.missing)), strings.TrimSpace(hint)))
		}
	}
	return errors.Join(errs...)
}

// Suggest returns a sentence that offers the known name nearest to a wrong one, or lists them.
func Suggest(wrong string, known []string) string {
	const listed = 12
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	known = slices.DeleteFunc(known, func(name string) bool { return name == "" || name == wrong })
	switch nearest := typo.Nearest(wrong, known); {
	case len(known) == 0:
		return ""
	case nearest != "":
		return fmt.Sprintf("Did you mean %q?", nearest)
	case len(known) > listed:
		slices.SortStableFunc(known, func(a, b string) int { return sharedPrefix(b, wrong) - sharedPrefix(a, wrong) })
		return fmt.Sprintf("The choices are %s, and %d more.", strings.Join(known[:listed], ", "), len(known)-listed)
	}
	return "The choices are " + strings.Join(known, ", ") + "."
}

func sharedPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// choose returns the objects for which all of the patch's selectors hold.
func (s *step) choose() []*subject {
	chosen := slices.DeleteFunc(s.candidates(), func(candidate *subject) bool {
		return candidate.dropped || !candidate.IsCRD() && (!s.operation.anyObject || s.CRD != nil || s.Version != nil)
	})
	what := "CRD"
	if s.operation.anyObject && s.CRD == nil && s.Version == nil {
		what = "object"
	}
	if s.Object == nil && s.CRD == nil && s.Version == nil {
		s.need(s.Source, "", "%s matches nothing: the inputs hold no %s", s.operation.name, what).try(len(chosen) > 0)
	}
	// A selector that leaves nothing is the one fault: those after it are not blamed too.
	_ = s.narrow(&chosen, "object", s.Object, what, func(o *manifest.Object) []string { return []string{kindAndName(o)} }) &&
		s.narrow(&chosen, "crd", s.CRD, "CRD", CRDNames) &&
		s.narrow(&chosen, "version", s.Version, "version of the selected CRDs", (*manifest.Object).VersionNames)
	return chosen
}

// candidates returns the objects that the patch may select. One CRD, as most patches name, is
// looked up: a project may have a patch for each of thousands.
func (s *step) candidates() []*subject {
	if len(s.CRD) != 1 || s.Object != nil {
		return slices.Clone(s.subjects)
	}
	if s.byName == nil {
		s.byName = map[string][]*subject{}
		for _, subject := range s.subjects {
			for _, name := range slices.Compact(CRDNames(subject.Object)) {
				s.byName[name] = append(s.byName[name], subject)
			}
		}
	}
	if named := s.byName[string(s.CRD[0])]; named != nil {
		return slices.Clone(named)
	}
	return slices.Clone(s.subjects)
}

// narrow keeps the objects that one selector matches, and reports whether to go on.
func (s *step) narrow(chosen *[]*subject, key string, globs []glob.Pattern, what string, names func(*manifest.Object) []string) bool {
	if globs == nil {
		return true
	}
	kept := map[*subject]bool{}
	for at, pattern := range globs {
		need := s.need(s.item(key, at), string(pattern), "%s %q matches no %s", key, pattern, what)
		for _, subject := range *chosen {
			if names := names(subject.Object); need.try(pattern.Match(names...), names...) {
				kept[subject] = true
			}
		}
	}
	*chosen = slices.DeleteFunc(*chosen, func(subject *subject) bool { return !kept[subject] })
	return len(*chosen) > 0
}

// item returns the source of one entry of a key that takes a value or a list of them.
func (p *Patch) item(key string, at int) *manifest.Node {
	if items := p.Source.Get(key).Items(); at < len(items) {
		return items[at]
	}
	return p.Source.Get(key)
}

func (p *Patch) selectsVersion(name string) bool {
	return glob.Selects(p.Version, name)
}

func kindAndName(object *manifest.Object) string { return object.Kind() + "/" + object.Name() }
