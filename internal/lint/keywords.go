package lint

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// checkedKinds returns the types of the values that a keyword checks. It passes a value of any other.
func checkedKinds(keyword string) schema.Kinds {
	switch keyword {
	case "minLength", "maxLength", "pattern":
		return schema.String
	case "minimum", "maximum", "multipleOf":
		return schema.Number
	case "minItems", "maxItems":
		return schema.List
	case "minProperties", "maxProperties", "required":
		return schema.Object
	}
	return schema.AnyKind
}

// deadKeyword finds a keyword that checks nothing or refuses everything.
func (v *version) deadKeyword(path manifest.Path, field *schema.Schema) {
	for _, keyword := range field.Source.Entries() {
		var message string
		var fixes []report.Fix
		removal := safeFix("Remove "+keyword.Key, finding.RemoveKeyword(path, keyword.Key))
		switch {
		case isEmpty(keyword) && !keyword.Is(manifest.Number), keyword.Is(manifest.Null):
			continue // omitted-zero says it
		case checkedKinds(keyword.Key)&field.Kinds() == 0:
			message = fmt.Sprintf("%s checks nothing on a field of the type %s", keyword.Key, typeOf(field))
			if exclusive := crd.ExclusiveOf(keyword.Key); checkedKinds(keyword.Key) == schema.Number && field.Source.Get(exclusive) != nil {
				removal.Edits = append(removal.Edits, finding.RemoveKeyword(path, exclusive))
			}
			fixes = append(meantKeyword(path, field, keyword, removal.Edits), removal)
		case keyword.Key == "exclusiveMinimum" && field.Minimum == nil, keyword.Key == "exclusiveMaximum" && field.Maximum == nil:
			message = fmt.Sprintf("%s checks nothing without a %s", keyword.Key, strings.ToLower(strings.TrimPrefix(keyword.Key, "exclusive")))
			fixes = []report.Fix{removal}
		case keyword.Key == "format" && field.Type == "string" && field.CheckedFormat() == "":
			message, fixes = unknownFormat(path, field, removal)
		case keyword.Key == "pattern":
			message, fixes = v.deadPattern(path, field.Pattern, removal)
		}
		if message != "" {
			v.warnAt(path, keyword, report.Finding{Rule: finding.DeadKeyword, Keyword: keyword.Key, Message: message, Hint: "Correct the keyword, or remove it.", Fixes: fixes})
		}
	}
}

func typeOf(field *schema.Schema) string {
	if field.Type == "" {
		return "int-or-string"
	}
	return field.Type
}

// meantKeyword returns the fixes that put a keyword of the wrong type where it does check something.
func meantKeyword(path manifest.Path, field *schema.Schema, keyword *manifest.Node, removal []report.Edit) (fixes []report.Fix) {
	set := func(at manifest.Path, name string) []report.Edit {
		return append(slices.Clip(removal), finding.SetKeyword(at, name, keyword))
	}
	member := field.At(manifest.Path{{Each: true}})
	isCollection := field.Item != nil || field.Value != nil
	if isCollection && len(removal) == 1 && member.Type != "" && checkedKinds(keyword.Key)&member.Kinds() != 0 && member.Source.Get(keyword.Key) == nil {
		changes := fmt.Sprintf("An entry that does not meet %s %s is now refused.", keyword.Key, keyword.Value)
		fixes = append(fixes, changingFix("Move "+keyword.Key+" to the entries", changes, set(path.Each(), keyword.Key)...))
	}
	noun := map[schema.Kinds]string{schema.String: "Length", schema.List: "Items", schema.Object: "Properties"}[field.Kinds()]
	size, isWhole := schema.ValueOf(keyword).(int64)
	if name := keyword.Key[:len("min")] + noun; noun != "" && isWhole && size > 0 && checkedKinds(name) == field.Kinds() && field.Source.Get(name) == nil {
		fixes = append(fixes, changingFix("Write it as "+name, fmt.Sprintf("A value that does not meet %s %d is now refused.", name, size), set(path, name)...))
	}
	return fixes
}

// unknownFormat speaks only of a slip. Any other format that servers ignore, such as binary, may be there for clients.
func unknownFormat(path manifest.Path, field *schema.Schema, removal report.Fix) (message string, fixes []report.Fix) {
	if strings.ContainsAny(field.Format, `^$[]()|*+?\`) {
		if _, err := regexp.Compile(field.Format); err == nil && field.Pattern == "" {
			move := finding.SetKeyword(path, "pattern", manifest.NewString(field.Format))
			fixes = append(fixes, changingFix("Write it as a pattern", "A string that does not match it is now refused.", removal.Edits[0], move))
		}
		return "the format is unknown, so it checks nothing, and it looks like a pattern", append(fixes, removal)
	}
	known := strings.Fields("uri email hostname ipv4 ipv6 cidr mac uuid byte date date-time duration k8s-short-name k8s-long-name")
	meant := suggest(strings.ToLower(field.Format), known)
	if slices.Contains(known, strings.ToLower(field.Format)) {
		meant = strings.ToLower(field.Format)
	}
	if meant == "" {
		return "", nil
	}
	changes := "A string that is not of the format " + meant + " is now refused."
	return fmt.Sprintf("the format %s is unknown, so it checks nothing; did you mean %s?", field.Format, meant),
		[]report.Fix{changingFix("Use the format "+meant, changes, finding.SetKeyword(path, "format", manifest.NewString(meant))), removal}
}

func (v *version) deadPattern(path manifest.Path, pattern string, removal report.Fix) (message string, fixes []report.Fix) {
	replacement := func(title, changes, text string) report.Fix {
		return changingFix(title, changes, finding.SetKeyword(path, "pattern", manifest.NewString(text)))
	}
	switch {
	case v.matchesNothing(pattern):
		message = "no string matches the pattern"
		if bare := strings.Trim(pattern, "'\"`/ "); !v.matchesNothing(bare) {
			message += fmt.Sprintf(", since the %c around it is part of it", strings.Replace(pattern, bare, "", 1)[0])
			fixes = append(fixes, replacement("Take the quotes out of the pattern", "A string that matches the rest of the pattern was refused, and is now let in.", bare))
		}
		return message, append(fixes, changingFix(removal.Title, "Each string was refused by the pattern, and is now let in.", removal.Edits...))
	case !strings.HasPrefix(pattern, "^") && pattern != ".*" && v.noString(regular.Query{Miss: []string{pattern}}):
		// An author who writes .* means any string.
		anchored := replacement("Anchor the pattern", "A string of which only a part matches is now refused.", anchor(pattern))
		return "each string matches the pattern, since it may match any part of one, even an empty part", []report.Fix{anchored, removal}
	}
	return "", nil
}

func (v *version) matchesNothing(pattern string) bool {
	return pattern != "" && v.noString(regular.Query{Match: []string{pattern}})
}

func (v *version) noString(query regular.Query) bool {
	query.MaxLength = math.MaxInt64
	_, outcome := v.strings.Find(query)
	return outcome == regular.None
}
