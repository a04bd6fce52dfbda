// Package baseline lets a project with old findings fail on new ones.
//
// A baseline is a file that lists findings by what they are about, never by line or message:
//
//	version: 1
//	findings:
//	- rule: cel-error
//	  crd: widgets.example.com
//	  version: v1
//	  path: spec
//	  subject: self.min <= self.max
//
// Unlike an entry of check.allow, which is a pattern with a reason, an entry here stands for one
// finding, or for count of them. One more of the same kind is new.
package baseline

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// DefaultName is the file that --write-baseline makes beside a config that names none.
const DefaultName = "crdpatch-baseline.yaml"

const empty = `# The findings that ` + "`crdpatch check`" + ` accepts for now. Any other can fail it.
# ` + "`crdpatch check --write-baseline`" + ` writes this file, and keeps your comments.
version: 1
`

// keys are those of an entry, in the order in which entries are sorted and spelled.
var keys = [...]string{"crd", "version", "path", "file", "rule", "keyword", "subject"}

// identity has the value of each key.
type identity [len(keys)]string

// Baseline is the content of a baseline file.
type Baseline struct {
	path string
	data []byte
	// entries are by identity, and counts say how many findings each stands for.
	entries map[identity]*manifest.Node
	counts  map[identity]int
}

// Parse reads a baseline. With no data, it is a new one.
func Parse(path string, data []byte) (*Baseline, error) {
	root, err := manifest.ParseNode(path, data)
	if err != nil {
		return nil, err
	}
	if root.Is(manifest.Null) {
		return Parse(path, append(data[:len(data):len(data)], "\n"[:min(len(data), 1)]+empty...))
	}
	isOther := func(entry *manifest.Node) bool {
		return entry.Key != "version" && (entry.Key != "findings" || !entry.Is(manifest.List) && !entry.Is(manifest.Null))
	}
	if root.Get("version").Text() != "1" || slices.ContainsFunc(root.Entries(), isOther) {
		return nil, manifest.ErrorAt(root, "this is not a baseline that this crdpatch reads: that has version: 1 and a list of findings")
	}
	b := &Baseline{path: path, data: data, entries: map[identity]*manifest.Node{}, counts: map[identity]int{}}
	var errs []error
	for _, entry := range root.Get("findings").Items() {
		count, err := strconv.Atoi(cmp.Or(entry.Get("count").Text(), "1"))
		if err != nil || count < 1 || entry.Get("rule").Text() == "" {
			errs = append(errs, manifest.ErrorAt(entry, "an entry needs a rule, and any count must be 1 or more"))
		}
		for _, key := range entry.Entries() {
			if key.Key != "count" && !slices.Contains(keys[:], key.Key) {
				errs = append(errs, manifest.ErrorAt(key, "unknown key %q; an entry has %s and count", key.Key, strings.Join(keys[:], ", ")))
			}
		}
		id := identityIn(entry)
		b.entries[id], b.counts[id] = entry, b.counts[id]+count
	}
	return b, errors.Join(errs...)
}

func identityIn(entry *manifest.Node) (id identity) {
	for at, key := range keys {
		id[at] = entry.Get(key).Literal()
	}
	return id
}

// identityOf takes in the file only where no CRD says what the finding is about. Rewrapping a rule leaves it the same.
func (b *Baseline) identityOf(f report.Finding) identity {
	file := ""
	if f.CRD == "" && f.File != "" {
		file, _ = filepath.Rel(filepath.Dir(output.Resolve(b.path)), output.Resolve(f.File)) // both are absolute
	}
	return identity{f.CRD, f.Version, f.Path, filepath.ToSlash(file), f.Rule, f.Keyword, strings.Join(strings.Fields(f.Subject), " ")}
}

// number gives each finding that a baseline can hold its identity, and its rank among the places that
// have that identity. The outputs, variants and releases that show one place share its rank.
// A finding that lists several fields counts for each, so that it is new when it gains one.
func (b *Baseline) number(findings []report.Finding, visit func(f *report.Finding, id identity, rank int)) {
	type group struct {
		identity
		output string
	}
	type place struct {
		file string
		line int
	}
	places := map[group][]place{}
	for at := range findings {
		f := &findings[at]
		if f.Severity == report.SeverityInfo || f.Allowed || f.Rule == finding.Input {
			continue
		}
		g, own := group{b.identityOf(*f), f.Output}, place{f.File, f.Line}
		if !slices.Contains(places[g], own) {
			places[g] = append(places[g], own)
		}
		visit(f, g.identity, slices.Index(places[g], own)+1+f.MoreFields)
	}
}

// Apply marks the findings that the baseline lists, so that they fail nothing.
// It returns a note for each entry that is no longer needed, which only a run on the whole project can tell.
func (b *Baseline) Apply(findings []report.Finding, isWhole bool) (notes []report.Finding) {
	found := map[identity]int{}
	b.number(findings, func(f *report.Finding, id identity, rank int) {
		found[id] = max(found[id], rank)
		if rank <= b.counts[id] {
			f.Severity, f.Allowed, f.Baselined, f.Reason = report.SeverityWarning, true, true, "It is in the baseline."
		}
	})
	for _, id := range sorted(b.entries) {
		if isWhole && found[id] < b.counts[id] {
			note := report.Finding{Rule: finding.UnusedBaseline, Severity: report.SeverityInfo, Subject: strings.Join(strings.Fields(strings.Join(id[:5], " ")), " ")}
			note.File, note.Line = b.entries[id].Position()
			note.Message, note.Hint = "the entry for "+note.Subject+" is no longer needed", "`crdpatch check --write-baseline` removes it."
			if found[id] > 0 {
				note.Message = "the entry for " + note.Subject + " counts more findings than are left"
			}
			notes = append(notes, note)
		}
	}
	return notes
}

// Updated returns the file's text with the findings as its entries. One that stays keeps its text and comments.
// After a run on a part of the project, the other entries stay too.
func (b *Baseline) Updated(findings []report.Finding, isWhole bool) ([]byte, error) {
	counts := map[identity]int{}
	if !isWhole {
		maps.Copy(counts, b.counts)
	}
	b.number(findings, func(_ *report.Finding, id identity, rank int) { counts[id] = max(counts[id], rank) })
	// The old entries go in a pass of their own. Otherwise the writer would give their comments to new ones.
	kept, err := manifest.Rewrite(b.path, b.data, func(documents []*manifest.Node) error {
		documents[0].Get("findings").DeleteFunc(func(entry *manifest.Node) bool { return counts[identityIn(entry)] == 0 })
		return nil
	})
	if err != nil {
		return nil, err
	}
	return manifest.Rewrite(b.path, kept, func(documents []*manifest.Node) error {
		list := documents[0].Get("findings")
		if !list.Is(manifest.List) || len(list.Children) == 0 {
			// A list that was written as [] would keep all entries on its line.
			documents[0].Delete("findings")
			list = &manifest.Node{Kind: manifest.List, Key: "findings"}
			documents[0].Children = append(documents[0].Children, list)
		}
		written := map[identity]*manifest.Node{}
		for _, entry := range list.Children {
			written[identityIn(entry)] = entry
		}
		list.Children = nil
		for _, id := range sorted(counts) {
			entry := cmp.Or(written[id], id.entry())
			if counts[id] > 1 {
				entry.Set("count", manifest.NewInt(int64(counts[id])))
			} else {
				entry.Delete("count")
			}
			list.Append(entry)
		}
		if len(counts) == 0 {
			documents[0].Delete("findings")
		}
		return nil
	})
}

func (id identity) entry() *manifest.Node {
	entry := manifest.NewMap()
	for at, key := range keys {
		if id[at] != "" {
			entry.Children = append(entry.Children, &manifest.Node{Kind: manifest.String, Key: key, Value: id[at]})
		}
	}
	return entry
}

func sorted[V any](byIdentity map[identity]V) []identity {
	return slices.SortedFunc(maps.Keys(byIdentity), func(a, b identity) int { return slices.Compare(a[:], b[:]) })
}
