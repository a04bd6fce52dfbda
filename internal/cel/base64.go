package cel

import (
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/cost"
	"github.com/crdpatch/crdpatch/internal/cel/keywords"
	"github.com/crdpatch/crdpatch/internal/cel/rewrite"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// lowerBase64 turns each format: byte that a rule reads into a pattern.
// The field is then a string to CEL, so each expression that reads it is spelt again. It returns the findings about the formats.
func (l *ruleLowerer) lowerBase64(entries []compile.Entry) (findings []report.Finding) {
	var fields []*manifest.Field
	var why string
	for _, at := range entries {
		for _, key := range []string{compile.RuleKey, compile.MessageExpressionKey} {
			x := at.Expression(key)
			if base64Use(x) == nil || at.Node.Get(compile.RuleKey) == nil {
				continue
			}
			why = lacks(*base64Use(x)).why
			if !l.respellOverBase64(at, x) {
				continue
			}
			for t := range x.Root().All() {
				for _, read := range t.Base64Fields() {
					fields = append(fields, cost.FieldAt(at.Field, read.Path))
				}
			}
		}
	}
	for _, field := range fields {
		if format := field.Schema.Delete("format"); format != nil {
			crd.Constrain(field.Schema, manifest.NewMap().Set("pattern", manifest.NewString(keywords.Base64)))
			f := findingAt(field, finding.CELEvaluation, why+", so format: byte is spelt as a pattern", format)
			f.Effect, f.Severity, f.Feature, f.Keyword = report.Lossless, report.SeverityInfo, compat.CELByteFormat, "format"
			findings = append(findings, f)
		}
	}
	for _, at := range l.entries() {
		l.meanings[at.Node] = at.Rule()
		if at.Rule().Failure != "" {
			l.salvage(at, cause{rule: finding.CELEvaluation, feature: compat.CELByteFormat, why: why}, false)
		}
	}
	return findings
}

// base64Use returns the first place where an expression, which may be nil, reads a field of format: byte.
func base64Use(x *compile.Expression) *compile.Use {
	if x == nil {
		return nil
	}
	if at := slices.IndexFunc(x.Uses, func(u compile.Use) bool { return u.Feature == compat.CELByteFormat }); at >= 0 {
		return &x.Uses[at]
	}
	return nil
}

// respellOverBase64 reports whether anything is left of the expression.
func (l *ruleLowerer) respellOverBase64(at compile.Entry, x *compile.Expression) bool {
	c := lacks(*base64Use(x))
	text, unchecked := rewrite.OverBase64(x)
	switch {
	case text == "" && x.IsMessage:
		l.remove(at, x.Key(), c)
	case text == "":
		l.salvage(at, c, false)
	case len(unchecked) > 0:
		l.weaken(at, text, c, strings.Join(unchecked, ", "))
	case text != x.Text:
		l.respell(at, x.Key(), text, c)
	}
	return text != ""
}
