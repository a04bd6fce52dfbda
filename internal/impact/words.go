package impact

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/internal/upgrade"
)

// longestQuote bounds a pattern or a rule of the CRD in a message.
const longestQuote = 120

// describe words an outcome from the CRDs alone. It reads the same for each object that one change hits, so reports can group by it.
func describe(k *kind, o upgrade.Outcome) (message, hint string) {
	switch o.Verdict {
	case upgrade.Pruned:
		message, hint = "the field is pruned, and its value is lost", "Before upgrading, save these values, or move them to a field that NEW has."
		if o.Change == "nullable" {
			message, hint = "the null is pruned, since the field is not nullable", "Before upgrading, see that no client tells a null from an absent field."
		}
	case upgrade.Defaulted:
		message = "the field gains its default"
	case upgrade.Unserved:
		message, hint = describeUnserved(k, o.Version)
	case upgrade.Managers:
		message = fmt.Sprintf("managedFields name %s, which NEW does not have, so server-side apply fails", o.Version)
		hint = fmt.Sprintf("Before upgrading, have each manager apply the object in a version that stays, and remove the entries of %s that are left.", o.Version)
	case upgrade.NotJudged:
		message = fmt.Sprintf("it takes the conversion webhook to tell what becomes of an object of %s", o.Version)
		hint = "Try the upgrade with `crdpatch verify --upgrade-from OLD --webhook-command ...`, and give these objects with --valid."
	default:
		message, hint = describeFault(o)
	}
	switch {
	case o.Existing && o.Verdict == upgrade.Pruned:
		return "OLD already pruned the field, so it was never stored", ""
	case o.Existing && o.Verdict.IsFault():
		cause, _ := causeOf(o)
		return cause + "; OLD did not take that either", ""
	case o.Existing:
		return message + "; that was so under OLD too", ""
	}
	return message, hint
}

func describeUnserved(k *kind, version string) (message, hint string) {
	switch {
	case k.next.Object == nil:
		return "NEW does not have this CRD", "If the upgrade deletes the CRD, it deletes these objects too. Move or back them up first."
	case len(k.next.Served()) == 0:
		return "NEW serves no version of this CRD", "Before upgrading, move or delete these objects: no client will reach them."
	}
	return version + " is not served, so the manifest cannot be applied", "Before upgrading, rewrite these manifests for " + strings.Join(k.next.Served(), " or ") + "."
}

func describeFault(o upgrade.Outcome) (message, hint string) {
	cause, mend := causeOf(o)
	switch {
	case o.Verdict == upgrade.Retyped:
		return cause + ", so a typed client cannot read the object", "Before upgrading, remove these values, or convert them if OLD takes the new type too."
	case o.Verdict == upgrade.Stuck:
		return cause + ", so every update is refused, even of a label", "Before upgrading, " + mend + "."
	case o.Verdict == upgrade.Frozen && o.Constraint != nil && o.Constraint.Rule != nil && o.Constraint.Rule.IsTransition() && o.Constraint.Rule.OptionalOldSelf == nil:
		return "the rule " + ruleText(o) + " refuses edits of fields that it does not name", "Before upgrading, make the edits that these objects still need."
	case o.Verdict == upgrade.Frozen && o.Edit.Status:
		return cause + ", so writes of the status are refused", "Before upgrading, " + mend + "."
	case o.Verdict == upgrade.Frozen:
		return cause + ", so edits of other fields in " + o.Path[:len(o.Edit.Within)].String() + " are refused", "Before upgrading, " + mend + "."
	case len(o.At) > 0 && o.At[0].Name == "status":
		return cause + ": updates pass, but this status cannot be written again", "Before you rely on a backup, " + mend + "."
	}
	return cause + ": updates pass, but the object cannot be created again", "Before you rely on a backup or apply these anew, " + mend + "."
}

// causeOf says what is wrong with a value, and how to mend it.
func causeOf(o upgrade.Outcome) (cause, mend string) {
	const change = "change these values so that NEW takes them"
	c := o.Constraint
	switch {
	case c == nil:
		return cmp.Or(map[string]string{
			"nullable":     "the value is null, and the field is not nullable",
			"subresources": "the value is no count of replicas, as the scale subresource needs",
			"cel":          "the object's rules cost more than a server spends on one write",
		}[o.Change], "the value fails a check of the server's own, such as that of an embedded resource"), change
	case o.EndsInError:
		return "the rule " + ruleText(o) + " ends in an error", "give these objects what the rule reads"
	case c.Rule != nil:
		return "the value breaks the rule " + ruleText(o), change
	case c.Keyword == "type" && o.Verdict != upgrade.Retyped:
		return "the value is null, and the field is not nullable", "remove these nulls"
	case c.Keyword == "type":
		return "the value is not of the type " + cmp.Or(c.Schema.Type, "int-or-string"), change
	case c.Keyword == "required":
		return "the required field is missing", "set the field if OLD has it; if not, set it right after the upgrade"
	case c.Keyword == crd.XListType || c.Keyword == "uniqueItems":
		return "the list has items that count as duplicates", "remove the duplicates"
	case c.Keyword == "enum":
		return "the value is not in the enum", change
	case c.Branches != nil:
		return "the value does not meet " + c.Keyword, change
	}
	return "the value breaks `" + c.Keyword + ": " + excerpt.Start(c.Node.Text(), longestQuote) + "`", change
}

// ruleText quotes a rule's fixed message, or else the rule. A messageExpression would quote the object.
func ruleText(o upgrade.Outcome) string {
	rule := o.Constraint.Rule
	if rule.Message != "" {
		return fmt.Sprintf("%q", excerpt.Start(strings.TrimSpace(rule.Message), longestQuote))
	}
	return "`" + excerpt.Start(strings.Join(strings.Fields(rule.Rule), " "), longestQuote) + "`"
}
