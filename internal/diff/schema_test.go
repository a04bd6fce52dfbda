package diff_test

import (
	"testing"

	"github.com/crdpatch/crdpatch/patches"
)

func runSchemaEdits(t *testing.T, edits []edit) {
	engine := patches.NewEngine()
	for _, e := range edits {
		e.old, e.next = widgetsWith(e.old), widgetsWith(e.next)
		e.run(t, engine)
	}
}

const (
	fieldA  = "OBJ, properties: {a: {STR}}"
	fieldAB = "OBJ, properties: {a: {STR}, b: {STR}}"
	strs    = "LIST, maxItems: 99, items: {STR, maxLength: 9}"
	records = "LIST, maxItems: 99, items: {OBJ, required: [a, b], properties: {a: {STR, maxLength: 9}, b: {INT}}}"
)

func TestSpellingIsNoChange(t *testing.T) {
	runSchemaEdits(t, []edit{
		{"wrapping", `STR, description: "one two\nthree"`, `description: "one\n  two three ", STR`, "", ""},
		{"enum order", "STR, enum: [a, b]", "STR, enum: [b, a]", "", ""},
		{"required order", fieldAB + ", required: [a, b]", fieldAB + ", required: [b, a]", "", ""},
		{"branch order", fieldAB + ", oneOf: [{required: [a]}, {required: [b]}]", fieldAB + ", oneOf: [{required: [b]}, {required: [a]}]", "", ""},
		{"numbers", "INT, maximum: 1000", "INT, maximum: 1.0e+3, exclusiveMaximum: false", "", ""},
		{"defaults of a list", strs, strs + ", $list-type: atomic, minItems: 0, uniqueItems: false, nullable: false", "", ""},
		{"defaults of an object", fieldA, fieldA + ", $map-type: granular, required: []", "", ""},
		{"default below", "OBJ, default: {}, properties: {a: {INT, default: 1}}", "OBJ, default: {a: 1}, properties: {a: {INT, default: 1}}", "", ""},
		{"int-or-string", "$int-or-string: true", "$int-or-string: true, anyOf: [{INT}, {STR}]", "", ""},
		{"CEL spacing", `STR, $rules: [{rule: "self!='a'&&(self!='b')"}]`, `STR, $rules: [{rule: "self != \"a\"  &&  self != 'b'"}]`, "", ""},
		{"rule order", "INT, $rules: [{rule: self > 1}, {rule: self < 9}]", "INT, $rules: [{rule: self < 9}, {rule: self > 1}]", "", ""},
		{"implied fields", "OBJ, $keep, $embedded-resource: true", "OBJ, $keep, $embedded-resource: true, properties: {kind: {STR}, metadata: {OBJ}}", "", ""},
	})
}

func TestFieldsAreJudgedInBothDirections(t *testing.T) {
	runSchemaEdits(t, []edit{
		{"description", "STR, description: one", "STR, description: two", "description docs", "description docs"},
		{"optional field", fieldA, fieldAB, "field-added compatible", "field-removed breaking"},
		{"field named like a keyword", fieldA, "OBJ, properties: {a: {STR}, description: {STR}}", "field-added compatible", "field-removed breaking"},
		{"required field", fieldA, fieldAB + ", required: [b]", "required breaking+", "field-removed breaking"},
		{"newly required", fieldA, fieldA + ", required: [a]", "required breaking+", "required compatible"},
		{"required in a new object", fieldA, "OBJ, properties: {a: {STR}, b: {" + fieldA + ", required: [a]}}", "field-added compatible", "field-removed breaking"},
		{"required with a default", fieldA, "OBJ, required: [b], properties: {a: {STR}, b: {STR, default: x}}", "field-added compatible", "field-removed breaking"},
		{"default that passes a limit", fieldA + ", maxProperties: 1", "OBJ, maxProperties: 1, properties: {a: {STR}, b: {STR, default: x}}", "field-added breaking+", "field-removed breaking"},
		{"retyped", "STR", "INT", "type breaking+", "type breaking+"},
		{"integer to number", "INT", "type: number", "type compatible", "type breaking+"},
		{"string to int-or-string", "STR", "$int-or-string: true", "type compatible", "type breaking+"},
		{"widened under a rule", "STR, maxLength: 9, $rules: [{rule: size(self) < 5}]", "$int-or-string: true, maxLength: 9, $rules: [{rule: size(self) < 5}]", "type unknown", "type breaking"},
		{"nullable", "STR", "STR, nullable: true", "nullable compatible", "nullable breaking"},
		{"nullable with an enum", "STR, enum: [a]", "STR, enum: [a], nullable: true", "nullable breaking+", "nullable compatible"},
		{"nullable with a default", "STR, default: a", "STR, default: a, nullable: true", "nullable breaking", "nullable breaking"},
		{"nullable values with an enum", "OBJ, additionalProperties: {STR, enum: [a]}", "OBJ, additionalProperties: {STR, enum: [a], nullable: true}", "nullable breaking+", "nullable compatible"},
		{"nullable values under a rule", `OBJ, $rules: [{rule: "self.all(k, self[k].size() > 0)"}], additionalProperties: {STR}`,
			`OBJ, $rules: [{rule: "self.all(k, self[k].size() > 0)"}], additionalProperties: {STR, nullable: true}`, "nullable breaking+", "nullable breaking"},
		{"nullable in a choice", fieldAB + ", oneOf: [{required: [a]}, {required: [b]}]",
			"OBJ, properties: {a: {STR, nullable: true}, b: {STR}}, oneOf: [{required: [a]}, {required: [b]}]", "nullable breaking+", "nullable breaking+"},
		{"default of items", "LIST, items: {STR}", "LIST, items: {STR, default: a}", "default compatible", "default breaking"},
		{"new default spelt out above", fieldA + ", default: {a: q}", "OBJ, default: {a: q, b: x}, properties: {a: {STR}, b: {STR, default: x}}", "field-added compatible", "field-removed breaking"},
		{"count that a set's enum implies", "LIST, $list-type: set, items: {STR, enum: [a, b]}", "LIST, $list-type: set, items: {STR, enum: [a, b]}, maxItems: 2", "maxItems compatible", "maxItems compatible"},
		{"count below a set's enum", "LIST, $list-type: set, items: {STR, enum: [a, b]}", "LIST, $list-type: set, items: {STR, enum: [a, b]}, maxItems: 1", "maxItems breaking+", "maxItems compatible"},
		{"length that a format implies", "STR, format: uuid", "STR, format: uuid, maxLength: 36", "maxLength compatible", "maxLength compatible"},
		{"length of a uri", "STR, format: uri", "STR, format: uri, maxLength: 2048", "maxLength breaking+", "maxLength compatible"},
		{"length of bytes", "STR, format: byte", "STR, format: byte, maxLength: 100", "maxLength breaking+", "maxLength compatible"},
		{"nullable items", "LIST, items: {STR}", "LIST, items: {STR, nullable: true}", "nullable compatible", "nullable breaking+"},
		{"nullable and required", fieldA + ", required: [a]", "OBJ, required: [a], properties: {a: {STR, nullable: true}}", "nullable compatible", "nullable breaking+"},
		{"default added", "STR", "STR, default: a", "default breaking", "default breaking"},
		{"default changed", "STR, default: a", "STR, default: b", "default breaking", "default breaking"},
		{"default of a required field", fieldA + ", required: [a]", "OBJ, required: [a], properties: {a: {STR, default: x}}", "default compatible", "default breaking+"},
		{"pruning", fieldA, fieldA + ", $keep", "pruning compatible", "pruning breaking"},
		{"field among kept ones", fieldA + ", $keep", fieldAB + ", $keep", "field-declared breaking+", "field-removed compatible"},
		{"made opaque", "OBJ, properties: {a: {STR, default: x}}", "OBJ, $keep", "field-removed breaking, pruning compatible", "field-declared breaking+, pruning breaking"},
		{"embedded resource", "OBJ, $keep", "OBJ, $keep, $embedded-resource: true", "embedded-resource breaking+", "embedded-resource compatible"},
		{"set", strs, strs + ", $list-type: set", "list-type breaking+", "list-type breaking"},
		{"map list", records, records + ", $list-type: map, $list-map-keys: [a]", "list-type breaking+", "list-type breaking"},
		{"list keys", records + ", $list-type: map, $list-map-keys: [a, b]", records + ", $list-type: map, $list-map-keys: [a]", "list-type breaking+", "list-type breaking"},
		{"map type", fieldA, fieldA + ", $map-type: atomic", "map-type breaking", "map-type breaking"},
		{"map values", "OBJ, additionalProperties: {STR}", "OBJ, additionalProperties: {STR, maxLength: 3}", "maxLength breaking+", "maxLength compatible"},
		{"map values retyped", "OBJ, additionalProperties: {STR}", "OBJ, additionalProperties: {INT}", "type breaking+", "type breaking+"},
		{"fields to map", fieldA, "OBJ, additionalProperties: {STR}", "pruning compatible", "pruning breaking"},
		{"foreign keyword", "STR", "STR, x-other: 1", "keyword unknown", "keyword unknown"},
	})
}

func TestConstraintsAreJudgedByTheValuesTheyAccept(t *testing.T) {
	const name = `STR, pattern: '^[a-z]([-a-z0-9]*[a-z0-9])?$'`
	runSchemaEdits(t, []edit{
		{"enum", "STR", "STR, enum: [a]", "enum breaking+", "enum compatible"},
		{"enum value", "STR, enum: [a, b]", "STR, enum: [a]", "enum breaking+", "enum compatible"},
		{"minimum", "INT, minimum: 1", "INT, minimum: 2", "minimum breaking+", "minimum compatible"},
		{"maximum", "type: number", "type: number, maximum: 1.5", "maximum breaking+", "maximum compatible"},
		{"exclusive", "type: number, maximum: 5", "type: number, maximum: 5, exclusiveMaximum: true", "maximum breaking+", "maximum compatible"},
		{"exclusive respelt", "INT, minimum: 1", "INT, minimum: 0, exclusiveMinimum: true", "minimum compatible", "minimum compatible"},
		{"bound beyond its format", "INT, format: int32", "INT, format: int32, maximum: 4294967295", "maximum breaking+", "maximum compatible"},
		{"multipleOf", "INT, multipleOf: 2", "INT, multipleOf: 4", "multipleOf breaking+", "multipleOf compatible"},
		{"minLength", "STR", "STR, minLength: 1", "minLength breaking+", "minLength compatible"},
		{"maxLength under a pattern", name + ", maxLength: 253", name + ", maxLength: 63", "maxLength breaking+", "maxLength compatible"},
		{"a long maxLength", name, name + ", maxLength: 32768", "maxLength breaking+", "maxLength compatible"},
		{"minItems", strs, strs + ", minItems: 1", "minItems breaking+", "minItems compatible"},
		{"maxItems of a set", "LIST, $list-type: set, items: {" + name + "}", "LIST, $list-type: set, maxItems: 64, items: {" + name + "}", "maxItems breaking+", "maxItems compatible"},
		{"minProperties", fieldA, fieldA + ", minProperties: 1", "minProperties breaking+", "minProperties compatible"},
		{"maxProperties", "OBJ, additionalProperties: {STR}", "OBJ, additionalProperties: {STR}, maxProperties: 8", "maxProperties breaking+", "maxProperties compatible"},
		{"pattern", `STR, pattern: '^[a-z0-9]+$'`, `STR, pattern: '^[a-z]+$'`, "pattern breaking+", "pattern compatible"},
		{"pattern respelt", `STR, pattern: '^[0-9]+$'`, `STR, pattern: '^\d\d*$'`, "pattern compatible", "pattern compatible"},
		{"pattern too hard", `STR, pattern: 'a[ab]{15}$'`, `STR, pattern: 'a[ab]{14}(a|b)$'`, "pattern unknown", "pattern unknown"},
		{"format", "STR", "STR, format: uuid", "format breaking+", "format compatible"},
		{"format changed", "STR, format: ipv4", "STR, format: ipv6", "format breaking+", "format breaking+"},
		{"format of an integer", "INT, format: int64", "INT, format: int32", "format breaking+", "format compatible"},
		{"format that no server checks", "STR", "STR, format: colour", "format compatible", "format compatible"},
		{"implied by an enum", "INT, enum: [1, 2]", "INT, enum: [1, 2], maximum: 5", "maximum compatible", "maximum compatible"},
		{"implied by a pattern", `STR, pattern: '^[a-z]{1,5}$'`, `STR, pattern: '^[a-z]{1,5}$', maxLength: 5`, "maxLength compatible", "maxLength compatible"},
		{"implied by bounds", "INT, minimum: 0, maximum: 65535", "INT, minimum: 0, maximum: 65535, format: int32", "format compatible", "format compatible"},
		{"implied by the fields", fieldAB, fieldAB + ", maxProperties: 2", "maxProperties compatible", "maxProperties compatible"},
		{"allOf", "STR", "STR, allOf: [{minLength: 2}]", "allOf breaking+", "allOf compatible"},
		{"moved into allOf", "STR, minLength: 2", "STR, allOf: [{minLength: 2}]", "minLength compatible, allOf compatible", "minLength compatible, allOf compatible"},
		{"anyOf", fieldAB + ", anyOf: [{required: [a]}, {required: [b]}]", fieldAB + ", anyOf: [{required: [a]}]", "anyOf breaking+", "anyOf compatible"},
		{"oneOf", fieldAB, fieldAB + ", oneOf: [{required: [a]}, {required: [b]}]", "oneOf breaking+", "oneOf compatible"},
		{"oneOf branch that overlaps", fieldAB + ", oneOf: [{required: [a]}]", fieldAB + ", oneOf: [{required: [a]}, {required: [b]}]", "oneOf breaking+", "oneOf breaking+"},
		{"oneOf branch for a new field", fieldA + ", oneOf: [{required: [a]}]", fieldAB + ", oneOf: [{required: [a]}, {required: [b]}]", "oneOf compatible, field-added compatible", "oneOf breaking+, field-removed breaking"},
		{"not", "STR", "STR, not: {enum: [none]}", "not breaking+", "not compatible"},
		{"not, implied", "STR, enum: [aa]", "STR, enum: [aa], not: {enum: [none]}", "not compatible", "not compatible"},
	})
}

func TestRulesAreProvedOrRefuted(t *testing.T) {
	const numbers = "OBJ, properties: {a: {INT}, b: {INT}, kind: {STR, enum: [X, Z]}}"
	const keyed, unique = records + ", $list-type: map, $list-map-keys: ", "self.all(x, self.exists_one(y, x.a == y.a))"
	rule := func(schema, text string) string { return schema + `, $rules: [{rule: "` + text + `"}]` }
	runSchemaEdits(t, []edit{
		{"added", "INT", rule("INT", "self != 1234"), "cel breaking+", "cel compatible"},
		{"message", "INT, $rules: [{rule: self > 1, message: a}]", "INT, $rules: [{rule: self > 1, message: b}]", "cel-message docs", "cel-message docs"},
		{"space in a string", rule("STR", "self != 'a b'"), rule("STR", "self != 'a  b'"), "cel breaking+", "cel breaking+"},
		{"bound", rule("INT", "self < 10"), rule("INT", "self < 5"), "cel breaking+", "cel compatible"},
		{"guarded bound", rule(numbers, "!has(self.a) || self.a < 10"), rule(numbers, "!has(self.a) || self.a < 5"), "cel breaking+", "cel compatible"},
		{"unguarded field", numbers, rule(numbers, "self.kind != 'W'"), "cel breaking+", "cel compatible"},
		{"two fields", numbers, rule(numbers, "!has(self.a) || !has(self.b) || self.a <= self.b"), "cel breaking+", "cel compatible"},
		{"three fields", numbers, rule(numbers, "!(has(self.kind) && self.kind == 'Z' && has(self.a) && has(self.b) && self.a > 70)"), "cel breaking+", "cel compatible"},
		{"alternative", rule(numbers, "has(self.a) || has(self.b)"), rule(numbers, "has(self.a)"), "cel breaking+", "cel compatible"},
		{"looser fraction", rule("type: number", "self < 1.0"), rule("type: number", "2.0 >= self"), "cel compatible", "cel breaking+"},
		{"looser duration", rule("STR, format: duration", "self < duration('1h')"), rule("STR, format: duration", "self < duration('2h')"), "cel compatible", "cel breaking+"},
		{"wider list", rule("STR", "self in ['a', 'b']"), rule("STR", "self in ['c', 'b', 'a']"), "cel compatible", "cel breaking+"},
		{"respelt", rule(strs, "self.all(x, size(x) % 2 == 0)"), rule(strs, "self.all(y, 0 == y.size() % 2)"), "cel compatible", "cel compatible"},
		{"variables swapped", rule(strs, "self.all(x, self.exists(y, x <= y && y != 'a'))"), rule(strs, "self.all(y, self.exists(x, x <= y && y != 'a'))"), "cel breaking+", "cel compatible"},
		{"sides swapped", rule("STR", "self == oldSelf"), rule("STR", "oldSelf == self"), "cel compatible", "cel compatible"},
		{"new member of a counted union", rule(fieldA, "[has(self.a)].filter(x, x == true).size() == 1"), rule(fieldAB, "[has(self.a), has(self.b)].filter(x, x == true).size() == 1"),
			"cel compatible, field-added compatible", "cel breaking+, field-removed breaking"},
		{"old member joins a counted union", rule(fieldAB, "[has(self.a)].exists_one(x, x)"), rule(fieldAB, "[has(self.a), has(self.b)].exists_one(x, x)"), "cel breaking+", "cel breaking+"},
		{"split", rule("INT", "self % 2 == 0 && self % 3 == 0"), "INT, $rules: [{rule: self % 2 == 0}, {rule: self % 3 == 0}]", "cel compatible, cel compatible, cel compatible", "cel compatible, cel compatible, cel compatible"},
		{"each item", rule(records, "self.all(x, x.b < 9)"), rule(records, "self.all(x, x.b < 3)"), "cel breaking+", "cel compatible"},
		{"unique items", records, rule(records, unique), "cel breaking+", "cel compatible"},
		{"unique by the list's keys", keyed + "[a]", rule(keyed+"[a]", unique), "cel compatible", "cel compatible"},
		{"unique by half of its keys", keyed + "[a, b]", rule(keyed+"[a, b]", unique), "cel breaking+", "cel compatible"},
		{"map keys", "OBJ, maxProperties: 9, additionalProperties: {INT}", rule("OBJ, maxProperties: 9, additionalProperties: {INT}", "!('secret' in self)"), "cel breaking+", "cel compatible"},
		{"matches", "STR, maxLength: 9", rule("STR, maxLength: 9", "!self.matches('^x[0-9]y')"), "cel breaking+", "cel compatible"},
		{"implied by an enum", "STR, enum: [aa, bb]", rule("STR, enum: [aa, bb]", "self.lowerAscii() == self"), "cel compatible", "cel compatible"},
		{"about a new field", fieldA, rule(fieldAB, "!has(self.b) || has(self.a)"), "cel compatible, field-added compatible", "cel compatible, field-removed breaking"},
		{"about a new default", fieldA, rule("OBJ, properties: {a: {STR}, b: {STR, default: x}}", "!has(self.b) || has(self.a)"), "cel breaking+, field-added compatible", "cel compatible, field-removed breaking"},
		{"immutable", "STR", rule("STR", "self == oldSelf"), "cel breaking^", "cel compatible"},
		{"immutable object", fieldA, rule(fieldA, "self == oldSelf"), "cel breaking^", "cel compatible"},
		{"union respelt", rule(fieldAB, "[has(self.a),has(self.b)].filter(x,x==true).size() == 1"), rule(fieldAB, "(has(self.b)?1:0)+(has(self.a)?1:0) == 1"), "cel compatible", "cel compatible"},
		{"union as logic", rule(fieldAB, "[has(self.a),has(self.b)].exists_one(x,x)"), rule(fieldAB, "has(self.a) != has(self.b)"), "cel compatible", "cel compatible"},
		{"optional respelt", rule(numbers, "self.?b.orValue(1) > 0"), rule(numbers, "(has(self.b) ? self.b : 1) > 0"), "cel compatible, min-version compatible", "cel compatible, min-version breaking"},
		{"moved to the field", rule("OBJ, properties: {b: {INT}}", "!has(self.b) || self.b > 0"), "OBJ, properties: {b: {" + rule("INT", "self > 0") + "}}", "cel compatible, cel compatible", "cel compatible, cel compatible"},
		{"moved to the items", rule("LIST, maxItems: 9, items: {INT}", "self.all(x, x % 2 == 0)"), "LIST, maxItems: 9, items: {" + rule("INT", "self % 2 == 0") + "}", "cel compatible, cel compatible", "cel compatible, cel compatible"},
		{"transition moved to the field", rule("OBJ, properties: {b: {INT}}", "!has(self.b) || !has(oldSelf.b) || self.b == oldSelf.b"), "OBJ, properties: {b: {" + rule("INT", "self == oldSelf") + "}}",
			"cel compatible, cel compatible", "cel compatible, cel compatible"},
		{"moved up without its guard", "OBJ, properties: {b: {" + rule("INT", "self > 0") + "}}", rule("OBJ, properties: {b: {INT}}", "self.b > 0"), "cel breaking+, cel compatible", "cel compatible, cel compatible"},
		{"transition on a new field", fieldA, rule(fieldAB, "has(self.b) == has(oldSelf.b)"), "cel compatible, field-added compatible", "cel compatible, field-removed breaking"},
		{"count of a new enum value", "LIST, maxItems: 9, items: {STR, enum: [aa]}", rule("LIST, maxItems: 9, items: {STR, enum: [aa, bb]}", "self.filter(x, x == 'bb').size() <= 1"),
			"cel compatible, enum compatible", "cel compatible, enum breaking+"},
		{"default seen through dyn, from above", rule("OBJ, required: [a, b], properties: {a: {"+fieldA+"}, b: {"+fieldA+"}}", "dyn(self.a) == dyn(self.b)"),
			rule("OBJ, required: [a, b], properties: {a: {OBJ, properties: {a: {STR}, z: {INT, default: 1}}}, b: {"+fieldA+"}}", "dyn(self.a) == dyn(self.b)"), "field-added breaking+", "field-removed breaking"},
		{"turned into keywords", rule(fieldAB, "has(self.a) != has(self.b)"), fieldAB + ", anyOf: [{required: [a], not: {required: [b]}}, {not: {required: [a]}, required: [b]}]", "anyOf compatible, cel compatible", "anyOf compatible, cel unknown"},
		{"out of reach", "INT", rule("INT", "self % 1009 * (self % 1013) != 123456"), "cel unknown", "cel compatible"},
	})
}
