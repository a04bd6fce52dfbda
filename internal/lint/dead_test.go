package lint

import "testing"

func TestAFieldIsDeadOnlyWhereTheServerRefusesEachValue(t *testing.T) {
	for field, isDead := range map[string]bool{
		// The server cuts the fraction off a bound before it compares an integer.
		"{type: number, minimum: 1.5, enum: [1, 2]}":                                   false,
		"{type: number, minimum: 1.5, maximum: 1.2}":                                   false,
		"{type: number, minimum: 1.5, x-kubernetes-validations: [{rule: self > 1.2}]}": false,
		"{type: number, minimum: 2, enum: [1, 2]}":                                     true,

		"{type: integer, minimum: 1, maximum: 2, exclusiveMinimum: true, exclusiveMaximum: true}": true,
		"{type: string, pattern: '^[a-z]{5}$', maxLength: 3}":                                     true,
		"{type: string, pattern: '^[a-z]{3,}$', maxLength: 3}":                                    false,
		"{type: string, format: uuid, maxLength: 20}":                                             true,
		"{type: object, minProperties: 2, properties: {a: {type: string}}}":                       true,
		"{type: object, minProperties: 2, x-kubernetes-preserve-unknown-fields: true}":            false,
	} {
		findings := warningsOn(t, "{type: object, properties: {f: "+field+"}}")
		if isDead != (len(findings) == 1 && findings[0].Rule == "cel-dead") || !isDead && len(findings) > 0 {
			t.Errorf("%s gives %+v", field, findings)
		}
	}
}
