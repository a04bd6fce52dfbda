package cel

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/manifest"
)

// objection is one thing that some releases hold against an entry. Check reports objections, and Lower mends them.
type objection struct {
	// key is the part of the entry that is at fault.
	key           string
	rule          string
	outcome       compat.Outcome
	on            releases
	message, hint string
	// outlivesLowering is set for a warning that Lower passes on.
	outlivesLowering bool
	// isOfLibrary is set where a release refuses the entry for a CEL library that it has yet to open.
	isOfLibrary bool
}

func invalid(key string, on releases, message string) objection {
	return objection{key: key, rule: invalidRule, outcome: compat.Rejected, on: on, message: message}
}

// reading is an expression as some releases read it. Those without optionalOldSelf read a plain oldSelf.
type reading struct {
	*expression
	key string
	on  releases
}

func (e entry) readings() []reading {
	var readings []reading
	for _, key := range []string{ruleKey, messageExpressionKey} {
		plain, optional := having(keyFeature(key)), releases(0)
		if e.optionalOldSelf() {
			optional = having(compat.CELOptionalOldSelf)
			if x := e.expression(key, true); x != nil {
				readings = append(readings, reading{x, key, optional})
			}
		}
		if x := e.expression(key, false); x != nil {
			readings = append(readings, reading{x, key, plain &^ optional})
		}
	}
	return readings
}

// compiles returns the releases that get as far as estimating the cost.
func (r reading) compiles() releases {
	if r.failure != "" {
		return 0
	}
	on := r.on
	for _, u := range r.uses {
		on &^= where(u.feature, compat.Rejected)
	}
	return on
}

func (e entry) objections() []objection {
	objections := e.keyObjections()
	for _, r := range e.readings() {
		switch {
		case r.failure == "":
			objections = slices.Concat(objections, r.featureObjections(), e.costObjections(r))
			if r.key == ruleKey {
				objections = slices.Concat(objections, e.oldSelfObjections(r), e.defaultObjections(r), r.nullEqualityObjections())
			}
		case r.optionalOldSelf == e.optionalOldSelf():
			objections = append(objections, invalid(r.key, r.on, fmt.Sprintf("the %s does not compile: %s", r.key, r.failure)))
		default:
			objections = append(objections, objection{
				key: r.key, rule: oldSelfRule, outcome: compat.Rejected, on: r.on, hint: lowerHint,
				message: fmt.Sprintf("the %s does not compile without optionalOldSelf, which needs Kubernetes %s",
					r.key, compat.CELOptionalOldSelf.Since()),
			})
		}
	}
	return slices.DeleteFunc(objections, func(f objection) bool { return f.on == 0 })
}

const lowerHint = "Raise the target, or let `crdpatch build` lower it."

// featureObjections has one objection for each feature and outcome, named after its first use.
func (r reading) featureObjections() []objection {
	var objections []objection
	var seen []compat.Feature
	for _, u := range r.uses {
		if slices.Contains(seen, u.feature) {
			continue
		}
		seen = append(seen, u.feature)
		add := func(outcome compat.Outcome, on releases, message string) {
			if r.isMessage {
				message = "in the messageExpression, " + message
			}
			objections = append(objections, objection{
				key: r.key, rule: ruleFor(u.feature), outcome: outcome, on: on, message: message, hint: lowerHint,
				isOfLibrary: outcome == compat.Rejected && u.feature.IsCELLibrary(),
			})
		}
		if on := where(u.feature, compat.Rejected) & r.on; on != 0 && u.feature != compat.CELContainsCIDR {
			add(compat.Rejected, on, u.refusal())
		}
		if on := where(u.feature, compat.Varies) & r.on; on != 0 {
			add(compat.Varies, on, u.refusal())
		}
		if r.isMessage { // a message that fails to evaluate only gives way to the plain one
			continue
		}
		if on := where(u.feature, compat.Misjudged) & r.compiles(); on != 0 {
			add(compat.Misjudged, on, u.refusal())
		}
		for _, patch := range u.feature.EarlyPatches(compat.All()) {
			objections = append(objections, earlyObjection(r.key, ruleFor(u.feature), patch, r.compiles(), ""))
		}
	}
	return objections
}

// refusal says which releases cannot take the use.
func (u use) refusal() string {
	switch misjudged := where(u.feature, compat.Misjudged); {
	case misjudged != 0:
		return fmt.Sprintf("%s refuses good objects on Kubernetes %s", u.what, misjudged)
	case having(u.feature).has(compat.Newest):
		return fmt.Sprintf("%s needs Kubernetes %s", u.what, u.feature.Since())
	}
	return fmt.Sprintf("%s is refused from Kubernetes %s on", u.what, where(u.feature, compat.Rejected).versions()[0])
}

func earlyObjection(key, rule string, patch compat.EarlyPatch, among releases, consequence string) objection {
	return objection{
		key: key, rule: rule, outcome: compat.Works, on: release(patch.Minor) & among,
		message: fmt.Sprintf("before %s.%d, %s%s", patch.Minor, patch.Fixed, patch.How, consequence),
	}
}

func (e entry) oldSelfObjections(r reading) []objection {
	if !r.usesOldSelf {
		if !e.node.Get(optionalOldSelfKey).Is(manifest.Bool) {
			return nil
		}
		on := r.on & having(compat.CELOptionalOldSelf)
		return []objection{invalid(optionalOldSelfKey, on, "optionalOldSelf is set, but the rule does not use oldSelf")}
	}
	list := e.uncorrelatable()
	if list == nil {
		return nil
	}
	misplaced := invalid(ruleKey, r.on, fmt.Sprintf("oldSelf cannot be used inside %s, whose old and new items cannot be paired", list.Path()))
	misplaced.hint = "Give the list `x-kubernetes-list-type: map`, or move the rule up to the list."
	return []objection{misplaced}
}

const costHint = "Add maxItems, maxProperties or maxLength to what it reads and to the lists around it, or simplify it. `crdpatch cost` gives bounds that fit."

func (e entry) costObjections(r reading) []objection {
	var objections []objection
	over, compiles, least := releases(0), r.compiles(), uint64(math.MaxUint64)
	for _, p := range e.scope.engine.pricings() {
		if !compiles.has(p.version) {
			continue
		}
		switch cost := e.cost(r.expression, p.model); {
		case cost <= expressionLimit:
		case p.early == nil:
			over, least = over|release(p.version), min(least, cost)
		default:
			objections = append(objections, earlyObjection(r.key, costRule, *p.early, compiles&^over, ", so the "+r.key+" is too costly"))
		}
	}
	if over != 0 {
		objections = append(objections, objection{
			key: r.key, rule: costRule, outcome: compat.Rejected, on: over, hint: costHint,
			message: overLimit("the "+r.key, least, expressionLimit, over),
		})
	}
	return objections
}

func overLimit(what string, cost, limit uint64, on releases) string {
	// Unknown sizes make costs that are huge, and say nothing.
	const meaningless = 1e9
	amount := "has no bound"
	if factor := float64(cost) / float64(limit); factor < meaningless {
		amount = fmt.Sprintf("is %s, over the limit of %s,", grouped(cost), grouped(limit))
	}
	return fmt.Sprintf("the estimated cost of %s %s on Kubernetes %s", what, amount, on)
}

func grouped(number uint64) string {
	digits := strconv.FormatUint(number, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
