package patches

import (
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/report"
)

var celRule = rule{
	name:     "cel",
	inSchema: keyword(crd.XValidations, compat.CEL),
	lower: each(func(l *lowering, u use) {
		if u.isZero {
			l.remove(u, report.Validation, "")
		} else if broken := l.engine.cel.Broken(u.field); len(broken) > 0 {
			l.adopt(u.version, broken)
		} else {
			why := strings.TrimPrefix(l.because(u, ""), ": ")
			l.adopt(u.version, l.engine.cel.Replace(u.field, l.hasStatus(rootOf(u.field).Schema), l.rule.name, why))
		}
	}),
}
