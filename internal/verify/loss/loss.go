// Package loss finds the reported loss that accounts for what a server did.
//
// Lowering a CRD for an old release gives things up, and the build reports each as a loss. A CRD for 1.24 has
// no CEL rules, so a server takes an object that the original refuses with `spec.low: its own double`. That is
// expected where the build reported the loss of the rule at spec.low, and a fault of lowering where it did not.
package loss

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// List holds what a build reported about one version of a CRD.
type List struct {
	losses []located
	// schema is that of the original CRD.
	schema *manifest.Node
}

type located struct {
	*report.Finding
	path manifest.Path
}

// Of returns those of a build's findings that are about a version of the original CRD.
func Of(findings []report.Finding, original crd.Definition, version string) List {
	list := List{schema: original.Schema(version)}
	for at, f := range findings {
		if f.CRD == original.Name() && (f.Version == "" || f.Version == version) {
			path, _ := manifest.ParsePath(f.Path) // a loss with no path is about the root
			list.losses = append(list.losses, located{&findings[at], path})
		}
	}
	return list
}

// Near returns a loss of one of the impacts that lies at, above or below a path; or nil.
func (l List) Near(path manifest.Path, impacts ...report.Impact) *report.Finding {
	for _, loss := range l.losses {
		if slices.Contains(impacts, loss.Impact) && overlap(loss.path, path) {
			return loss.Finding
		}
	}
	return nil
}

func overlap(a, b manifest.Path) bool { return a.Covers(b) || b.Covers(a) }

// Violation is a reason for which the original CRD refuses an object.
type Violation struct {
	apiserver.Refusal
	// Path is the field that the broken constraint is on.
	Path manifest.Path
	// IsKept is set where the lowered CRD still has the constraint, and the server did not act on it.
	IsKept bool
	// Loss is the one that best accounts for the violation, or nil.
	Loss *report.Finding
	// rule is the broken CEL rule, where it is known.
	rule *manifest.Node
}

// Behind finds the loss behind each of the original's refusals of an object. kept are the lowered CRD's refusals.
// With isReworded the server did refuse the object, so the loss of a message counts too.
func (l List) Behind(object *manifest.Node, refusals, kept []apiserver.Refusal, isReworded bool) (violations []Violation) {
	for _, refusal := range refusals {
		v, bestFit := l.locate(refusal, object), 0
		v.IsKept = slices.ContainsFunc(kept, refusal.Same)
		for _, loss := range l.losses {
			// A finding with an impact and no effect is about a constraint that the release does not enforce.
			applies := loss.Effect == report.Weakened || loss.Effect == "" && v.IsKept
			if fit := v.fit(loss); applies && (isReworded || loss.Impact != report.Display) && fit > bestFit {
				v.Loss, bestFit = loss.Finding, fit
			}
		}
		violations = append(violations, v)
	}
	return violations
}

func (l List) locate(refusal apiserver.Refusal, object *manifest.Node) Violation {
	place, absent := crd.Follow(object, refusal.Place())
	path, schemas := place.Field(l.schema)
	if absent != "" {
		path = path.Field(absent)
	}
	// With a fieldPath, the rule lies above the place that it names.
	for depth, schema := range slices.Backward(schemas) {
		for _, rule := range schema.Get(crd.XValidations).Items() {
			text := strings.TrimSpace(cmp.Or(rule.Get("message").Text(), rule.Get("rule").Text()))
			if refusal.Check == apiserver.RuleCheck && (refusal.Message() == text || strings.HasSuffix(refusal.Message(), "rule: "+text)) {
				return Violation{Refusal: refusal, Path: path[:depth], rule: rule}
			}
		}
	}
	return Violation{Refusal: refusal, Path: path}
}

// IsDuplicate reports whether a list's type refused a second item with the same key.
func (v Violation) IsDuplicate() bool {
	return v.Type == field.ErrorTypeDuplicate && v.Check != apiserver.RuleCheck
}

// isOtherRuleThan reports whether a loss is that of one rule, and not of the broken one.
func (v Violation) isOtherRuleThan(loss located) bool {
	return v.rule != nil && loss.Effect != "" && loss.Line != 0 && !slices.ContainsFunc(append(slices.Clone(v.rule.Entries()), v.rule), func(key *manifest.Node) bool {
		file, line := key.Position()
		return line == 0 || file == loss.File && line == loss.Line
	})
}

// fit says how well a loss accounts for the violation; 0 is not at all.
func (v Violation) fit(loss located) int {
	const exact = 1 << 16 // above the length of any path
	isOfRule, isByRule := loss.Keyword == crd.XValidations, v.Check == apiserver.RuleCheck
	switch {
	case loss.Impact == report.Merge && v.IsDuplicate() && slices.Equal(loss.path.Each(), v.Path):
		// A list type is also what refuses duplicates.
		return exact + 2
	case loss.Impact == report.Defaulting && overlap(loss.path, v.Path):
		// The violation may lie in a default, or in what a constraint above it made of it.
		return 1
	case loss.Impact != report.Validation && (loss.Impact != report.Display || !isOfRule), isOfRule && (!isByRule || v.isOtherRuleThan(loss)):
		return 0
	case slices.Equal(loss.path, v.Path) && isOfRule == isByRule:
		return exact + 1
	case slices.Equal(loss.path, v.Path):
		return exact
	case loss.path.Covers(v.Path) && (!isOfRule || v.rule == nil):
		return 2 + len(loss.path)
	case v.Path.Covers(loss.path) && !isOfRule && strings.Contains(v.Message(), "must validate"):
		// A junctor fails as a whole for what a branch says of a field below it.
		return 1
	}
	return 0
}
