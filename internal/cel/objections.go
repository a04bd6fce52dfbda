package cel

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/cost"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// cause is why a rule cannot stay as it is, for the finding that says so.
type cause struct {
	// rule is the name of the finding.
	rule, why string
	// feature, call and column are set where one of those is at fault.
	feature compat.Feature
	call    string
	column  int
}

// lacks says which releases cannot take a use.
func lacks(u compile.Use) cause {
	c := cause{rule: finding.CELRuleOf(u.Feature), feature: u.Feature, call: u.Call}
	switch misjudged := compile.ReleasesWhere(u.Feature, compat.Misjudged); {
	case misjudged != 0:
		c.why = fmt.Sprintf("%s refuses good objects on Kubernetes %s", u.What, misjudged)
	case compile.ReleasesWith(u.Feature).Has(compat.Newest):
		c.why = fmt.Sprintf("%s needs Kubernetes %s", u.What, u.Feature.Since())
	default:
		c.why = fmt.Sprintf("%s is refused from Kubernetes %s on", u.What, slices.Max(compile.ReleasesWith(u.Feature).Versions())+1)
	}
	return c
}

// needs is the cause of a change that a newer feature forces.
func needs(what string, feature compat.Feature) cause {
	return cause{rule: finding.CELRuleOf(feature), feature: feature, why: fmt.Sprintf("%s needs Kubernetes %s", what, feature.Since())}
}

// at starts a finding about a key of an entry.
func (c cause) at(e compile.Entry, key, message string) report.Finding {
	f := findingAt(e.Field, c.rule, message, e.Node.Get(key), e.Node)
	f.Feature, f.Keyword, f.Subject = c.feature, crd.XValidations, e.Written
	if key == compile.RuleKey {
		f.Call, f.Column = c.call, c.column
	} else {
		f.Subject = key + " of " + e.Written
	}
	return f
}

// objection is one thing that some releases hold against an entry. Check reports objections, and Lower mends them.
type objection struct {
	cause
	// key is the part of the entry that is at fault.
	key     string
	outcome compat.Outcome
	on      compile.Releases
	hint    string
	// isOverCost is set where a cost is too high. The finding then gets a remedy, which takes a search.
	isOverCost bool
}

// finding makes the objection a finding about an entry.
func (o objection) finding(at compile.Entry) report.Finding {
	f := o.at(at, o.key, o.why)
	f.Hint = o.hint
	return f
}

func invalid(key string, on compile.Releases, why string) objection {
	return objection{cause: cause{rule: finding.CELInvalid, why: why}, key: key, outcome: compat.Rejected, on: on}
}

// reading is an expression as some releases read it. Those without optionalOldSelf read a plain oldSelf.
type reading struct {
	*compile.Expression
	on compile.Releases
}

func readingsOf(e compile.Entry) []reading {
	var readings []reading
	for _, key := range []string{compile.RuleKey, compile.MessageExpressionKey} {
		plain, optional := compile.ReleasesWith(keyFeatures[key]), compile.Releases(0)
		if e.OptionalOldSelf() {
			optional = compile.ReleasesWith(compat.CELOptionalOldSelf)
			if x := e.ExpressionWith(key, true); x != nil {
				readings = append(readings, reading{x, optional})
			}
		}
		if x := e.ExpressionWith(key, false); x != nil {
			readings = append(readings, reading{x, plain &^ optional})
		}
	}
	return readings
}

// accepting returns the releases that get as far as estimating the cost.
func (r reading) accepting() compile.Releases { return r.on & r.Compiles() }

func objectionsTo(e compile.Entry) []objection {
	objections := keyObjections(e)
	for _, r := range readingsOf(e) {
		switch {
		case r.Failure == "":
			objections = slices.Concat(objections, r.featureObjections(), costObjections(r.Key(), costsOf(e, r), false))
			if r.Key() == compile.RuleKey {
				objections = slices.Concat(objections, oldSelfObjections(e, r), defaultObjections(e, r))
			}
		case r.OptionalOldSelf == e.OptionalOldSelf():
			broken := invalid(r.Key(), r.on, fmt.Sprintf("the %s does not compile: %s", r.Key(), r.Failure))
			broken.column = r.Column
			if strings.Contains(r.Text, ".isMask(") {
				broken.hint = "No release has opened isMask() to new rules. In place of c.isMask(), write c == c.masked()."
			}
			objections = append(objections, broken)
		default:
			c := needs("the "+r.Key()+" does not compile without optionalOldSelf, which", compat.CELOptionalOldSelf)
			objections = append(objections, objection{cause: c, key: r.Key(), outcome: compat.Rejected, on: r.on, hint: lowerHint})
		}
	}
	return slices.DeleteFunc(objections, func(f objection) bool { return f.on == 0 })
}

const lowerHint = "Raise the target, or let `crdpatch build` lower it."

// featureObjections has one objection for each feature and outcome, named after its first use.
func (r reading) featureObjections() (objections []objection) {
	var seen []compat.Feature
	for _, u := range r.Uses {
		if slices.Contains(seen, u.Feature) {
			continue
		}
		seen = append(seen, u.Feature)
		c := lacks(u)
		if r.IsMessage {
			c.why = "in the messageExpression, " + c.why
		}
		add := func(outcome compat.Outcome, among compile.Releases) {
			objections = append(objections, objection{cause: c, key: r.Key(), outcome: outcome, on: compile.ReleasesWhere(u.Feature, outcome) & among, hint: lowerHint})
		}
		if u.Feature != compat.CELContainsCIDR { // the releases that lack it lack cidr() too
			add(compat.Rejected, r.on)
		}
		add(compat.Varies, r.on)
		if r.IsMessage { // a message that fails to evaluate only gives way to the plain one
			continue
		}
		add(compat.Misjudged, r.accepting())
		for _, patch := range u.Feature.EarlyPatches(compat.All()) {
			objections = append(objections, earlyObjection(r.Key(), c.rule, patch, r.accepting(), ""))
		}
	}
	return objections
}

func earlyObjection(key, rule string, patch compat.EarlyPatch, among compile.Releases, consequence string) objection {
	why := fmt.Sprintf("before %s.%d, %s%s", patch.Minor, patch.Fixed, patch.How, consequence)
	return objection{cause: cause{rule: rule, why: why}, key: key, outcome: compat.Works, on: compile.Release(patch.Minor) & among}
}

func oldSelfObjections(e compile.Entry, r reading) []objection {
	if !r.UsesOldSelf {
		if !e.Node.Get(compile.OptionalOldSelfKey).Is(manifest.Bool) {
			return nil
		}
		on := r.on & compile.ReleasesWith(compat.CELOptionalOldSelf)
		return []objection{invalid(compile.OptionalOldSelfKey, on, "optionalOldSelf is set, but the rule does not use oldSelf")}
	}
	list := e.Uncorrelatable()
	if list == nil {
		return nil
	}
	misplaced := invalid(compile.RuleKey, r.on, fmt.Sprintf("oldSelf cannot be used inside %s, whose old and new items cannot be paired", list.Path()))
	misplaced.hint = "Give the list `x-kubernetes-list-type: map`, or move the rule up to the list."
	return []objection{misplaced}
}

// costsOf returns what a reading costs under each pricing, and 0 where it does not compile.
func costsOf(e compile.Entry, r reading) []uint64 {
	costs, accepting := make([]uint64, len(cost.Pricings())), r.accepting()
	for column, p := range cost.Pricings() {
		if accepting.Has(p.Version) {
			costs[column] = cost.Of(e, r.Expression, p.Model)
		}
	}
	return costs
}

// totalObjections judges the sum of what is not refused by itself, and points at the entry that adds most to it.
func totalObjections(entries []compile.Entry) (dearest compile.Entry, objections []objection) {
	totals, highest := make([]uint64, len(cost.Pricings())), uint64(0)
	for _, at := range entries {
		for _, r := range readingsOf(at) {
			for column, amount := range costsOf(at, r) {
				if amount > cost.ExpressionLimit {
					continue
				}
				totals[column] += amount
				if amount > highest {
					dearest, highest = at, amount
				}
			}
		}
	}
	return dearest, costObjections(compile.RuleKey, totals, true)
}

// costObjections judges the costs, one for each pricing, of the expression at a key or of all the schema's rules.
func costObjections(key string, costs []uint64, isTotal bool) (objections []objection) {
	what, limit, consequence, hint := "the "+key, cost.ExpressionLimit, ", so the "+key+" is too costly", ""
	if isTotal {
		what, limit, consequence, hint = allRules, cost.SchemaLimit, ", so the schema's rules are too costly together", "This rule adds the most. "
	}
	over, least := compile.Releases(0), uint64(math.MaxUint64)
	for column, p := range cost.Pricings() {
		switch {
		case costs[column] <= limit:
		case p.Early == nil:
			over, least = over|compile.Release(p.Version), min(least, costs[column])
		case !over.Has(p.Version):
			objections = append(objections, earlyObjection(key, finding.CELCost, *p.Early, compile.EveryRelease(), consequence))
		}
	}
	if over == 0 {
		return objections
	}
	return append(objections, objection{cause: overLimit(what, least, limit, over), key: key, outcome: compat.Rejected, on: over, hint: hint, isOverCost: true})
}

const allRules = "all the schema's rules"

func overLimit(what string, cost, limit uint64, on compile.Releases) cause {
	// Unknown sizes make costs that are huge, and say nothing.
	const meaningless = 1e9
	amount := "has no bound"
	if factor := float64(cost) / float64(limit); factor < meaningless {
		amount = fmt.Sprintf("is %s, over the limit of %s,", grouped(cost), grouped(limit))
	}
	return cause{rule: finding.CELCost, why: fmt.Sprintf("the estimated cost of %s %s on Kubernetes %s", what, amount, on)}
}

func grouped(number uint64) string {
	digits := strconv.FormatUint(number, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// findingAt takes its line from the first of the nodes that has one, or else from the field.
func findingAt(field *manifest.Field, rule, message string, nodes ...*manifest.Node) report.Finding {
	f := report.Finding{Rule: rule, Path: field.Path().String(), Message: message}
	for above := field; above != nil; above = above.Parent {
		nodes = append(nodes, above.Schema)
	}
	for _, node := range nodes {
		f.File, f.Line = node.Position()
		if f.Line > 0 {
			break
		}
	}
	return f
}
