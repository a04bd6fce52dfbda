package patches

import (
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/report"
)

var celRule = Rule{
	Name: "cel",
	Doc: "Where there is no CEL, a rule becomes OpenAPI keywords: unions, patterns, bounds, enums and the like. It then loses only its message. " +
		"Of any other rule, the keywords keep the strongest part that they can. Nothing checks the rest there, unless a webhook of yours does.",
	Features: []compat.Feature{compat.CEL},
	inSchema: keyword(crd.XValidations, compat.CEL),
	lower: each(func(l *lowering, u use) {
		if u.isZero {
			l.remove(u, report.Validation, "")
		} else if broken := l.engine.cel.Broken(u.field); len(broken) > 0 {
			l.adopt(u.version, broken)
		} else {
			why := strings.TrimPrefix(l.because(u, ""), ": ")
			l.adopt(u.version, l.engine.cel.Replace(u.field, l.hasStatus(rootOf(u.field).Schema), l.rule.Name, why))
		}
	}),
}
