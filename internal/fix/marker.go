package fix

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/gosource"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const validationMarker = "kubebuilder:validation:"

// markerName returns the marker that gives a keyword, or "".
func markerName(keyword string) string {
	switch keyword {
	case "maxItems", "minItems", "maxLength", "minLength", "maxProperties", "minProperties", "maximum", "minimum",
		"exclusiveMaximum", "exclusiveMinimum", "multipleOf", "pattern", "format", "enum", "type":
		return validationMarker + strings.ToUpper(keyword[:1]) + keyword[1:]
	case "x-kubernetes-int-or-string":
		return validationMarker + "XIntOrString"
	case "default":
		return "kubebuilder:default"
	}
	return ""
}

// Origins returns the Go source behind a node of a CRD, where that is known.
type Origins func(*manifest.Node) (gosource.Origin, bool)

// goEdits spells a fix as changes to markers. ok is false where some edit has no such spelling, as inside a dependency's type.
func (origins Origins) goEdits(d crd.Definition, f report.Fix) (edits []report.GoEdit, ok bool) {
	steps, err := locate(d, f.Edits)
	if err != nil {
		return nil, false
	}
	// rewritten has the new text of each marker that some edit changes, and "" for one that goes.
	rewritten, markers := map[report.Source]string{}, []report.Source(nil)
	for _, s := range steps {
		source, isMarked := origins.markerOf(s)
		if !isMarked {
			added, ok := origins.newMarkers(s)
			if !ok && len(f.Go) == 0 {
				return nil, false
			}
			edits = append(edits, added...)
			continue
		}
		if _, isKnown := rewritten[source]; !isKnown {
			rewritten[source], markers = source.Text[source.From:], append(markers, source)
		}
		rewritten[source], ok = s.rewrite(rewritten[source])
		if !ok {
			return nil, false
		}
	}
	for _, m := range markers {
		switch text := rewritten[m]; text {
		case m.Text[m.From:]:
		case "":
			edits = append(edits, report.GoEdit{File: m.File, Line: m.Line, To: len(m.Text) + 1, Old: m.Text + "\n"})
		default:
			edits = append(edits, report.GoEdit{File: m.File, Line: m.Line, From: m.From, To: len(m.Text), Old: m.Text[m.From:], New: forLine(m.Text, text)})
		}
	}
	edits, ok = joinedGo(nil, append(edits, f.Go...))
	return edits, ok && len(edits) > 0
}

// markerOf returns the marker that made what an edit changes.
func (origins Origins) markerOf(s step) (_ report.Source, ok bool) {
	if s.Op == report.Append || s.removesField() || s.node() == nil && s.rule() == nil {
		return report.Source{}, false
	}
	origin, _ := origins(cmp.Or(s.rule(), s.node()))
	return origin.Source, origin.IsMarker
}

// newMarkers returns the lines to put above the field or type that a schema comes from.
func (origins Origins) newMarkers(s step) (edits []report.GoEdit, ok bool) {
	origin, _ := origins(s.schema)
	site := origin.Site
	var markers []string
	switch name := markerName(s.keyword()); {
	case site == nil:
		return nil, false
	case s.Op == report.Append && s.keyword() == crd.XValidations:
		text := validationMarker + "XValidation:"
		for _, key := range slices.SortedStableFunc(slices.Values(s.value.Children), ruleFirst) {
			text += key.Key + "=" + markerValue(key) + ","
		}
		markers = []string{strings.TrimSuffix(text, ",")}
	case s.Op != report.Set || name == "" || site.IsItems && !strings.HasPrefix(name, validationMarker):
		return nil, false
	default:
		// controller-gen checks a marker against the field's type, which it does not yet know behind a name.
		own, _ := origins(s.schema.Get("type"))
		if kind := s.schema.Get("type").Text(); site.IsNamed && !own.IsMarker && kind != "" && s.keyword() != "type" && s.keyword() != "default" {
			markers = append(markers, validationMarker+"Type="+kind)
		}
		markers = append(markers, name+"="+keywordValue(s))
	}
	indent := site.Text[:len(site.Text)-len(strings.TrimLeft(site.Text, " \t"))]
	for _, marker := range markers {
		if site.IsItems {
			marker = strings.Replace(marker, validationMarker, validationMarker+"items:", 1)
		}
		edits = append(edits, report.GoEdit{File: site.File, Line: site.Line, New: indent + "// +" + forLine(site.Text, marker) + "\n"})
	}
	return edits, true
}

func ruleFirst(a, b *manifest.Node) int {
	order := []string{"message", "rule"}
	return slices.Index(order, b.Key) - slices.Index(order, a.Key)
}

// rewrite returns a marker's text after the edit, which is "" if it goes.
func (s step) rewrite(marker string) (_ string, ok bool) {
	last := s.Keys[len(s.Keys)-1]
	holder := s.place[max(len(s.place)-2, 0)]
	switch {
	case s.isDone():
		return marker, true
	case s.Op == report.Respell || marker == "":
		return "", false
	case s.rule() != nil && !strings.Contains(marker, "XValidation"):
		// Markers such as ExactlyOneOf give a rule that they do not spell.
		return "", false
	case s.Op == report.Remove && s.schema == nil && holder.Key == "shortNames":
		return withArgument(marker, "shortName", strings.Join(s.rest().Texts(), ";")), true
	case s.Op == report.Remove && holder.Key == "enum":
		name, _, _ := strings.Cut(marker, "=")
		return name + "=" + strings.Join(markerValues(s.rest()), ";"), true
	case s.Op == report.Remove:
		// Only these have a marker to themselves.
		return "", s.keyword() != "" || holder.Is(manifest.List) && s.node().Is(manifest.Map) || holder.Key == "subresources"
	case s.keyword() != "":
		name, _, hasValue := strings.Cut(marker, "=")
		return name + "=" + keywordValue(s), hasValue && markerName(s.keyword()) != ""
	case s.rule() != nil:
		return withArgument(marker, last, markerValue(s.value)), len(s.Keys) == 3
	}
	argument := map[string]string{
		"type": "type", "jsonPath": "JSONPath", "specReplicasPath": "specpath", "statusReplicasPath": "statuspath", "labelSelectorPath": "selectorpath",
	}[last]
	return withArgument(marker, argument, markerValue(s.value)), argument != "" && s.schema == nil
}

// markerArgument matches name=value, where the value is quoted, in braces or bare.
var markerArgument = regexp.MustCompile("(\\w+)=\\s*(\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|\\{[^}]*\\}|[^,]*)")

// withArgument sets one argument of a marker, or with no value takes it out. The others keep their text.
func withArgument(marker, name, value string) string {
	for _, at := range markerArgument.FindAllStringSubmatchIndex(marker, -1) {
		switch before, after := marker[:at[0]], marker[at[1]:]; {
		case marker[at[2]:at[3]] != name:
		case value != "":
			return before + name + "=" + value + after
		case after != "":
			return before + strings.TrimLeft(after, ", ")
		case strings.HasSuffix(before, ":"):
			return ""
		default:
			return strings.TrimRight(before, ", ")
		}
	}
	return marker + "," + name + "=" + value
}

func keywordValue(s step) string {
	switch s.keyword() {
	case "type", "format":
		return s.value.Text()
	case "enum":
		return strings.Join(markerValues(s.value), ";")
	}
	return markerValue(s.value)
}

func markerValues(node *manifest.Node) (values []string) {
	for _, child := range node.Children {
		if node.Is(manifest.Map) {
			values = append(values, strconv.Quote(child.Key)+": "+markerValue(child))
		} else {
			values = append(values, markerValue(child))
		}
	}
	return values
}

func markerValue(node *manifest.Node) string {
	switch {
	case node.Is(manifest.Map) || node.Is(manifest.List):
		return "{" + strings.Join(markerValues(node), ", ") + "}"
	case node.Is(manifest.String):
		return quoted(node.Value)
	}
	return node.Value
}

func quoted(text string) string {
	if strings.ContainsAny(text, `"\`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

var emptyString = regexp.MustCompile(`(^|[^'\\])''($|[^'])`)

// forLine returns a marker as it can stand on or above a line. In the comment of a top-level
// type, gofmt turns two single quotes into one curly quote, which would break a rule.
func forLine(line, marker string) string {
	if strings.TrimLeft(line, " \t") != line {
		return marker
	}
	return markerArgument.ReplaceAllStringFunc(marker, func(argument string) string {
		name, value, _ := strings.Cut(argument, "=")
		text, err := strconv.Unquote(value)
		if err != nil || !strings.Contains(value, "''") {
			return argument
		}
		if name == "rule" && !strings.Contains(text, `"`) {
			text = emptyString.ReplaceAllString(text, `$1""$2`)
		}
		if !strings.Contains(text, "''") {
			return name + "=" + quoted(text)
		}
		return name + "=" + strings.ReplaceAll(strconv.Quote(text), "''", `'\x27`)
	})
}
