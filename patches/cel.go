package patches

import (
	"strconv"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/report"
)

var celRule = Rule{
	Name:     "cel",
	Doc:      "x-kubernetes-validations is removed where there is no CEL. Nothing checks those rules there, unless a webhook of yours does.",
	Features: []compat.Feature{compat.CEL},
	inSchema: keyword(crd.XValidations, compat.CEL),
	lower: each(func(l *lowering, u use) {
		rules := "its rule is"
		if count := len(u.node.Items()); count != 1 {
			rules = "its " + strconv.Itoa(count) + " rules are"
		}
		l.remove(u, report.Validation, rules+" not checked")
	}),
}
