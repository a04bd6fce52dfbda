// Package lint finds the bugs of a CRD that installs cleanly. It reports only what it can prove:
// by an object that the server's own validators have judged, or by reasoning that errs towards silence.
//
// Take the rule `self.port > 0` on an object whose port is optional. Package logic cannot prove that the rule always
// has a value, so package sample looks for an object on which it ends in an error. It finds {}, and that object
// becomes the witness of a cel-error warning.
//
// Each warning is one method, named for its rule, and a row in one of three lists: of a field, a version or the CRD.
// A warning proposes its fixes as edits. The caller tries each before it is shown.
package lint

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/logic"
	"github.com/crdpatch/crdpatch/internal/regular"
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
	// Only, if set, keeps the check to that finding's rule, version and path, as when a fix is tried.
	Only *report.Finding
}

// check is one rule, and the method that looks for its bug.
type check[Method any] struct {
	rule string
	run  Method
}

type fieldCheck = check[func(*version, manifest.Path, *schema.Schema)]

func fieldChecks() []fieldCheck {
	return []fieldCheck{
		{finding.CELError, (*version).celError},
		{finding.CELBypass, (*version).celBypass},
		{finding.CELDead, (*version).celDead},
		{finding.DeadKeyword, (*version).deadKeyword},
		{finding.LooseAnchor, (*version).looseAnchor},
		{finding.PrunedMetadata, (*version).prunedMetadata},
		{finding.UntypedObject, (*version).untypedObject},
	}
}

func versionChecks() []check[func(*version)] {
	return []check[func(*version)]{
		{finding.DeadPath, (*version).deadPath},
		{finding.StatusUndeclared, (*version).statusUndeclared},
		{finding.VersionPrunes, (*version).versionPrunes},
	}
}

func crdChecks() []check[func(*review)] {
	return []check[func(*review)]{
		{finding.NameClash, (*review).nameClash},
		{finding.EmptyStatus, (*review).emptyStatus},
		{finding.OmittedZero, (*review).omittedZero},
		{finding.AmbiguousScalar, (*review).ambiguousScalar},
	}
}

// review gathers the warnings about one CRD.
type review struct {
	Subject
	ctx      context.Context
	compiler *compile.Compiler
	strings  regular.Memo
	findings []report.Finding
	// undecided has the fields with a rule that was neither proved sound nor shown to have a bug, for lack of work or of an object.
	undecided []string
}

// version is one served version of the CRD.
type version struct {
	*review
	*apiserver.Validator
	name   string
	search *sample.Search
	prover *logic.Prover
	// dead has the fields that are known to be impossible, below which nothing more is said.
	dead []manifest.Path
	// fieldsRead has the names that the rules of a field read.
	fieldsRead map[*schema.Schema]sets.Set[string]
	// atFault has the path of each field with a warning.
	atFault map[string]bool
}

// mostWork bounds the searches in one version, to a second or two.
const mostWork = 2_000_000

// splits keeps check quick. What takes a longer proof is no slip that a person would see.
const splits = 40

// Check returns the warnings about a CRD that some release accepts, and one note if it left any rule undecided.
// Once the context is cancelled it stops early, with a part of them.
func Check(ctx context.Context, s Subject) []report.Finding {
	r := &review{Subject: s, ctx: ctx, compiler: compile.New()}
	var done []*version
	for _, name := range s.Original.Served() {
		if s.Only != nil && s.Only.Version != name {
			continue
		}
		if v := r.newVersion(name); v != nil {
			v.check(done)
			done = append(done, v)
		}
	}
	for _, each := range crdChecks() {
		if r.wants(each.rule) {
			each.run(r)
		}
	}
	if len(r.undecided) > 0 && s.Only == nil {
		r.findings = append(r.findings, finding.NotTriedIn(s.Original.Root, s.Original.Name(), "the search for bugs was cut short, or found no object to try, for the rules at", r.undecided))
	}
	return r.findings
}

// newVersion returns nil for a schema that cannot be read. check says why no server takes it.
func (r *review) newVersion(name string) *version {
	validator, err := apiserver.New(r.Original, name)
	if err != nil {
		return nil
	}
	prover := logic.NewProver(validator.Schema, validator.Schema)
	prover.Splits = splits
	return &version{
		review: r, Validator: validator, name: name, prover: prover, search: sample.NewSearch(r.ctx, validator, sample.Options{MaxWork: mostWork}),
		fieldsRead: map[*schema.Schema]sets.Set[string]{}, atFault: map[string]bool{},
	}
}

func (r *review) wants(rule string) bool {
	return r.ctx.Err() == nil && (r.Only == nil || r.Only.Rule == rule)
}

func (v *version) check(earlier []*version) {
	// Versions often share a schema, and then only the fields that were at fault need another look.
	twin := slices.IndexFunc(earlier, func(other *version) bool {
		return other.HasStatus == v.HasStatus && v.Original.Schema(other.name).Equal(v.Original.Schema(v.name))
	})
	checks := slices.DeleteFunc(fieldChecks(), func(each fieldCheck) bool { return !v.wants(each.rule) })
	for path, field := range v.Schema.Paths() {
		if v.ctx.Err() != nil {
			return
		}
		if field.Implied || twin >= 0 && !earlier[twin].atFault[path.String()] || v.Only != nil && v.Only.Path != path.String() {
			continue
		}
		for _, each := range checks {
			each.run(v, path, field)
		}
	}
	for _, each := range versionChecks() {
		if v.wants(each.rule) {
			each.run(v)
		}
	}
	for _, untried := range v.search.Untried() {
		v.undecided = append(v.undecided, untried.Path.String())
	}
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
	v.atFault[f.Path] = true
	v.warn(at, f)
}

// safeFix is one after which the CRD accepts, refuses and stores what it did.
func safeFix(title string, edits ...report.Edit) report.Fix {
	return report.Fix{Title: title, Safe: true, Edits: edits}
}

func changingFix(title, changes string, edits ...report.Edit) report.Fix {
	return report.Fix{Title: title, Changes: changes, Edits: edits}
}

func spell(object map[string]any) json.RawMessage { return json.RawMessage(schema.Spell(object)) }
