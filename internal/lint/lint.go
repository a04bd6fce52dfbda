// Package lint finds the bugs of a CRD that installs cleanly. It reports only what it can prove:
// by an object that the server's own validators have judged, or by reasoning that errs towards silence.
//
// Take the rule `self.port > 0` on an object whose port is optional. Package logic cannot prove that the rule always
// has a value, so package sample looks for an object on which it ends in an error. It finds {}, and that object
// becomes the witness of a cel-error warning.
//
// Each warning is one method, named for its rule. [Check] calls them for each field, version or CRD.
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
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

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

// review gathers the warnings about one CRD.
type review struct {
	Subject
	findings []report.Finding
	// removals has, for each list or map, the entries that hints take out of it.
	removals map[*manifest.Node][]removed
}

// version is one served version of the CRD.
type version struct {
	*review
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
	r := &review{Subject: s, removals: map[*manifest.Node][]removed{}}
	var done []*version
	for _, name := range s.Original.Served() {
		validator, err := apiserver.New(s.Original, name)
		if err != nil {
			continue // check says why no server takes it
		}
		v := &version{review: r, Validator: validator, name: name, search: sample.New(validator), prover: logic.NewProver(validator.Schema, validator.Schema)}
		v.prover.Splits = splits
		v.check(done)
		done = append(done, v)
	}
	r.nameClash()
	r.emptyStatus()
	r.ambiguousScalar()
	r.spellRemovals()
	return r.findings
}

func (v *version) check(earlier []*version) {
	// Versions often share a schema, and then only the fields that were at fault need another look.
	twin := slices.IndexFunc(earlier, func(other *version) bool {
		return other.HasStatus == v.HasStatus && v.Original.Schema(other.name).Equal(v.Original.Schema(v.name))
	})
	for path, field := range v.Schema.Paths() {
		if field.Implied || twin >= 0 && !slices.ContainsFunc(earlier[twin].atFault, func(other manifest.Path) bool { return slices.Equal(other, path) }) {
			continue
		}
		v.celError(path, field)
		v.celBypass(path, field)
		v.celDead(path, field)
		v.prunedMetadata(path, field)
		v.laxDuration(path, field)
		v.untypedObject(path, field)
	}
	v.deadPath()
}

func (r *review) warn(at *manifest.Node, f report.Finding) {
	f.Severity, f.CRD, f.Path = report.SeverityWarning, r.Original.Name(), cmp.Or(f.Path, ".")
	f.File, f.Line = at.Position()
	if f.Line == 0 {
		f.File, f.Line = r.Original.Root.Position()
	}
	r.findings = append(r.findings, f)
}

func (v *version) warnAt(path manifest.Path, at *manifest.Node, f report.Finding) {
	f.Version, f.Path = v.name, path.String()
	v.atFault = append(v.atFault, path)
	v.warn(at, f)
}

func (r *review) isGenerated(node *manifest.Node) bool {
	_, ok := r.Origin(node)
	return ok
}

func spell(object map[string]any) json.RawMessage { return json.RawMessage(schema.Spell(object)) }
