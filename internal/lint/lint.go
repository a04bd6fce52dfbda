// Package lint finds the bugs of a CRD that installs cleanly. It reports only what it can prove:
// by an object that the server's own validators have judged, or by reasoning that errs towards silence.
package lint

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// rule is one kind of bug. It has one of the three ways to look.
type rule struct {
	name, doc string
	inVersion func(*version)
	inField   func(*version, manifest.Path, *apiserver.Schema)
	inFile    func(*run)
}

func rules() []rule {
	return []rule{celError, celBypass, celDead, deadPath, prunedMetadata, nameClash, laxDuration, untypedObject, emptyStatus, ambiguousScalar}
}

// Rules explains each of them.
func Rules() (explained []report.Rule) {
	for _, r := range rules() {
		explained = append(explained, report.Rule{Name: r.name, Commands: "check", Doc: r.doc})
	}
	return explained
}

// Subject is a CRD to look at.
type Subject struct {
	// Original is the CRD before lowering, and Written the one that users get. They may be one.
	Original, Written crd.Definition
	// Neighbours are the CRDs that are installed with it, itself included, in order.
	Neighbours []crd.Definition
	// Targets are the releases that it is for. The zero target is all.
	Targets []compat.Target
	// Origin returns the Go source behind a node, where the CRD was generated.
	Origin func(*manifest.Node) (gosource.Origin, bool)
}

type run struct {
	Subject
	rule     string
	findings []report.Finding
	// removals has, for each list or map, the entries that hints take out of it.
	removals map[*manifest.Node][]removed
}

// version is one served version of the CRD.
type version struct {
	*run
	*apiserver.Validator
	name   string
	search *sample.Search
	prover *logic.Prover
	// dead has the fields that are known to be impossible, below which nothing more is said.
	dead    []manifest.Path
	atFault []manifest.Path
}

// splits keeps check quick. What takes a longer proof is no slip that a person would see.
const splits = 40

// Check returns the warnings about a CRD that some release accepts.
func Check(s Subject) []report.Finding {
	r := &run{Subject: s, removals: map[*manifest.Node][]removed{}}
	var done []*version
	for _, name := range s.Original.Served() {
		validator, err := apiserver.New(s.Original, name)
		if err != nil {
			continue // check says why no server takes it
		}
		v := &version{run: r, Validator: validator, name: name, search: sample.New(validator), prover: logic.NewProver(validator.Schema, validator.Schema)}
		v.prover.Splits = splits
		v.check(done)
		done = append(done, v)
	}
	for _, each := range rules() {
		if r.rule = each.name; each.inFile != nil {
			each.inFile(r)
		}
	}
	r.spellRemovals()
	return r.findings
}

func (v *version) check(earlier []*version) {
	// Versions often share a schema, and then only the fields that were at fault need another look.
	twin := slices.IndexFunc(earlier, func(other *version) bool {
		return other.HasStatus == v.HasStatus && v.Original.Schema(other.name).Equal(v.Original.Schema(v.name))
	})
	all := rules()
	for path, schema := range v.Schema.Paths() {
		if schema.Implied || twin >= 0 && !slices.ContainsFunc(earlier[twin].atFault, func(other manifest.Path) bool { return slices.Equal(other, path) }) {
			continue
		}
		for _, each := range all {
			if v.rule = each.name; each.inField != nil {
				each.inField(v, path, schema)
			}
		}
	}
	for _, each := range all {
		if v.rule = each.name; each.inVersion != nil {
			each.inVersion(v)
		}
	}
}

func (r *run) warn(at *manifest.Node, f report.Finding) {
	f.Rule, f.Severity, f.CRD, f.Path = r.rule, report.SeverityWarning, r.Original.Name(), cmp.Or(f.Path, ".")
	if f.File, f.Line = at.Position(); f.Line == 0 {
		f.File, f.Line = r.Original.Root.Position()
	}
	r.findings = append(r.findings, f)
}

func (v *version) warnAt(path manifest.Path, at *manifest.Node, f report.Finding) {
	f.Version, f.Path = v.name, path.String()
	v.atFault = append(v.atFault, path)
	v.warn(at, f)
}

func (r *run) isGenerated(node *manifest.Node) bool {
	_, ok := r.Origin(node)
	return ok
}

func spell(object map[string]any) json.RawMessage { return json.RawMessage(apiserver.Spell(object)) }
