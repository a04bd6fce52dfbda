# Each case is a field's schema, or a whole `root`. `check` lists the releases on which it does not
# work, and `lowered` what a target makes of it: its findings, and the keys that change.
- name: a message with a line break
  field: {type: string, x-kubernetes-validations: [{rule: "true", message: "a\nb"}]}
  check: {rejected: 1.25..1.38}
  lowered: {"1.25": {findings: [error cel-invalid]}}
- name: a rule with a line break and no message
  field: {type: string, x-kubernetes-validations: [{rule: "true ||\ntrue", messageExpression: "'a'"}]}
  check: {rejected: 1.25..1.38}
- name: a rule that ends in a line break
  field: {type: string, x-kubernetes-validations: [{rule: "true\n", message: "a\n"}]}
- name: a blank rule
  field: {type: string, x-kubernetes-validations: [{rule: " "}]}
  check: {rejected: 1.25..1.38}
- name: a blank message
  field: {type: string, x-kubernetes-validations: [{rule: "true", message: " "}]}
  check: {rejected: 1.25..1.38}
- name: a misspelt key
  field: {type: string, x-kubernetes-validations: [{rule: "true", mesage: a}]}
  check: {dropped: 1.25..1.38}
  lowered: {"1.37": {findings: [error cel-invalid]}}
- name: an unknown reason
  field: {type: string, x-kubernetes-validations: [{rule: "true", reason: Because}]}
  check: {dropped: 1.25..1.27, rejected: 1.28..1.38}
  lowered:
    "1.27": {findings: [display cel-message], x-kubernetes-validations: [{rule: "true"}]}
    "1.27..": {findings: [error cel-invalid]}
- name: keys that say nothing
  field:
    type: string
    x-kubernetes-validations: [{rule: self == oldSelf, messageExpression: "", reason: FieldValueInvalid, optionalOldSelf: false}]
  check: {dropped: 1.25..1.29}
  lowered:
    "1.25":
      findings: [lossless cel-optional-old-self, lossless cel-message, lossless cel-message]
      x-kubernetes-validations: [{rule: self == oldSelf}]
- name: a fieldPath to no field
  field: {type: object, properties: {a: {type: string}}, x-kubernetes-validations: [{rule: "true", fieldPath: .b}]}
  check: {dropped: 1.25..1.27, rejected: 1.28..1.38}
- name: a fieldPath to a key of a map
  field: {type: object, additionalProperties: {type: string}, x-kubernetes-validations: [{rule: "true", fieldPath: "['a.b']"}]}
  check: {dropped: 1.25..1.27}
- name: a messageExpression that gives no string
  field: {type: integer, x-kubernetes-validations: [{rule: "true", messageExpression: self}]}
  check: {dropped: 1.25..1.26, rejected: 1.27..1.38}
  lowered: {"1.30": {findings: [error cel-invalid]}}
- name: a messageExpression with a newer function
  field: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self != '', messageExpression: "string(ip(self))"}]}
  check: {dropped: 1.25..1.26, rejected: 1.27..1.30}
  lowered: {"1.29": {findings: [display cel-function], x-kubernetes-validations: [{rule: self != ''}]}}
- name: a messageExpression with format
  field: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self != '', messageExpression: "'bad: %s'.format([self])"}]}
  check: {dropped: 1.25..1.26, rejected: 1.27..1.29}
  lowered:
    "1.27": {findings: [lossless cel-function], x-kubernetes-validations: [{rule: self != '', messageExpression: "'bad: ' + self"}]}
- name: a messageExpression whose older spelling is too costly
  field: {type: integer, x-kubernetes-validations: [{rule: self != 1, messageExpression: "'bad: %d'.format([self])"}]}
  check: {dropped: 1.25..1.26, rejected: 1.27..1.29}
  lowered: {"1.29": {findings: [display cel-function], x-kubernetes-validations: [{rule: self != 1}]}}
- name: a messageExpression is not charged for each item
  field: {type: array, items: {type: string, x-kubernetes-validations: [{rule: "true", messageExpression: "'a' + self"}]}}
  check: {dropped: 1.25..1.26}

- name: a rule in a branch
  field: {type: string, allOf: [{x-kubernetes-validations: [{rule: "true"}]}]}
  check: {rejected: 1.25..1.38}
- name: a rule on metadata
  root: {type: object, properties: {metadata: {type: object, x-kubernetes-validations: [{rule: "true"}]}}}
  check: {rejected: 1.25..1.38}
- name: a rule on the name
  root:
    type: object
    properties: {metadata: {type: object, properties: {name: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self.contains(self)}]}}}}
- name: a rule on the name, under a rule on the root
  root:
    type: object
    x-kubernetes-validations: [{rule: "true"}]
    properties: {metadata: {type: object, properties: {name: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self.contains(self)}]}}}}
  check: {rejected: 1.25..1.36}
  lowered: {"1.25..": {findings: [lossless cel-cost]}}
- name: a root rule that reads a name with no bound
  root: {type: object, x-kubernetes-validations: [{rule: self.metadata.name.contains(self.metadata.name)}]}
  check: {rejected: 1.25..1.36}
  lowered: {"1.36": {findings: [validation cel-cost]}}
- name: a root rule that reads labels
  root: {type: object, x-kubernetes-validations: [{rule: has(self.metadata.labels)}]}
  check: {rejected: 1.25..1.38}
- name: a rule on an embedded resource
  field: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: self.kind == 'A'}]}
- name: a rule on an untyped field
  field: {x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: "true"}]}
  check: {rejected: 1.25..1.38}
- name: a rule below an untyped field
  field: {x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string, x-kubernetes-validations: [{rule: "true"}]}}}
- name: rules above and below an untyped field
  field:
    type: object
    x-kubernetes-validations: [{rule: "true"}]
    properties:
      b: {x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string, x-kubernetes-validations: [{rule: "true"}]}}}
  check: {rejected: 1.25..1.38}
- name: a rule on a field whose name CEL cannot spell
  field:
    type: object
    x-kubernetes-validations: [{rule: "true"}]
    properties: {"1 a": {type: string, x-kubernetes-validations: [{rule: self != ''}]}}

- name: oldSelf in an atomic list
  field: {type: array, maxItems: 3, items: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}
  check: {rejected: 1.25..1.38}
- name: oldSelf in a list with keys, and in a map
  field:
    type: array
    maxItems: 3
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [k]
    items:
      type: object
      required: [k]
      properties:
        k: {type: integer}
        m: {type: object, maxProperties: 3, additionalProperties: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}}
- name: optionalOldSelf with no oldSelf
  field: {type: integer, x-kubernetes-validations: [{rule: self > 0, optionalOldSelf: true}]}
  check: {dropped: 1.25..1.29, rejected: 1.30..1.38}
  lowered:
    "1.29": {findings: [lossless cel-optional-old-self], x-kubernetes-validations: [{rule: self > 0}]}
    "1.30": {findings: [error cel-invalid]}
- name: optionalOldSelf in a rule that passes new objects
  field:
    type: string
    maxLength: 9
    x-kubernetes-validations:
    - {rule: "!oldSelf.hasValue() || oldSelf.value() == self", optionalOldSelf: true, messageExpression: "oldSelf.orValue('') == '' ? 'unset' : 'set'"}
    - {rule: "oldSelf.optMap(o, o <= self).orValue(true)", optionalOldSelf: true}
    - {rule: "oldSelf.hasValue() ? self >= oldSelf.value() : true", optionalOldSelf: true}
  check: {rejected: 1.25..1.29}
  lowered:
    "1.27":
      x-kubernetes-validations:
      - {rule: oldSelf == self, messageExpression: "oldSelf == '' ? 'unset' : 'set'"}
      - {rule: oldSelf <= self}
      - {rule: self >= oldSelf}
- name: optionalOldSelf in a rule that judges new objects
  field:
    type: integer
    x-kubernetes-validations:
    - {rule: "oldSelf.hasValue() ? self >= oldSelf.value() : self < 100", optionalOldSelf: true}
    - {rule: "!oldSelf.hasValue() || self > 0", optionalOldSelf: true}
    - {rule: self < 1000}
  check: {rejected: 1.25..1.29}
  lowered:
    "1.28":
      findings: [validation cel-optional-old-self, lossless cel-optional-old-self]
      x-kubernetes-validations: [{rule: self >= oldSelf}, {rule: "self > 0 || size([oldSelf]) == 0"}, {rule: self < 1000}]
- name: optionalOldSelf in a rule that also compiles without it
  field:
    type: object
    properties: {a: {type: integer}}
    x-kubernetes-validations: [{rule: "oldSelf.?a.orValue(0) <= self.a", optionalOldSelf: true}]
  check: {rejected: 1.25..1.28, dropped: "1.29"}
  lowered: {"1.29": {findings: [validation cel-optional-old-self]}}
- name: optionalOldSelf in a rule that compiles only without it
  field: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf, optionalOldSelf: true}]}
  check: {dropped: 1.25..1.29, rejected: 1.30..1.38}
  lowered: {"1.25": {findings: [error cel-invalid]}}

- name: a default that breaks its rule
  field: {type: integer, default: 0, x-kubernetes-validations: [{rule: self > 0}]}
  check: {rejected: 1.25..1.38}
  lowered: {"1.25": {findings: [error cel-invalid]}}
- name: a default that breaks a rule inside it
  field:
    type: array
    maxItems: 3
    default: [{a: 1}, {a: 0}]
    items: {type: object, properties: {a: {type: integer, x-kubernetes-validations: [{rule: self > 0}]}}}
  check: {rejected: 1.25..1.38}
- name: a default that leans on the default inside it
  field: {type: object, default: {}, properties: {a: {type: integer, default: 1}}, x-kubernetes-validations: [{rule: self.a > 0}]}
  check: {rejected: 1.25..1.38}
- name: a default that breaks a transition rule
  field: {type: integer, default: 1, x-kubernetes-validations: [{rule: self > oldSelf}]}
  check: {rejected: 1.25..1.38}
- name: a default that is no good new value
  field: {type: integer, default: 1, x-kubernetes-validations: [{rule: oldSelf.hasValue(), optionalOldSelf: true}]}
  check: {rejected: 1.25..1.38}
- name: a default of a map's values
  field: {type: object, maxProperties: 3, additionalProperties: {type: integer, default: 0, x-kubernetes-validations: [{rule: self > 0}]}}
- name: a default that an old release cannot join
  field: {type: array, maxItems: 3, default: [a], items: {type: string, maxLength: 3}, x-kubernetes-validations: [{rule: self.join() != ''}]}
  check: {rejected: 1.25..1.26}
  lowered: {"1.25": {findings: [validation cel-evaluation]}}
- name: a default that does not reach the join
  field: {type: array, maxItems: 3, default: [], items: {type: string, maxLength: 3}, x-kubernetes-validations: [{rule: size(self) == 0 || self.join() != ''}]}
  check: {refuses good objects: 1.25..1.26}

- name: an enum that bounds the cost
  field:
    type: array
    maxItems: 48
    items: {type: string, enum: [früh, spät]}
    x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a == b))"}]
  check: {rejected: 1.25..1.28}
  lowered: {"1.25..": {findings: [lossless cel-cost], items: {type: string, enum: [früh, spät], maxLength: 4}}}
- name: an enum that does not help
  field:
    type: object
    properties: {a: {type: string, enum: [a]}, b: {type: string, maxLength: 5}}
    x-kubernetes-validations: [{rule: self.a.contains(self.b.trim())}, {rule: self.a != self.b}]
  check: {rejected: "1.25"}
  lowered: {"1.25": {findings: [validation cel-cost], properties: {a: {type: string, enum: [a]}, b: {type: string, maxLength: 5}}}}
- name: rules that are too costly together
  field:
    type: array
    maxItems: 15
    items:
      x-kubernetes-int-or-string: true
      maxLength: 8
      x-kubernetes-validations:
      - {rule: self.matches('^aaaa')}
      - {rule: self.matches('^bbbb')}
      - {rule: self.matches('^cccc')}
      - {rule: self.matches('^dddd')}
      - {rule: self.matches('^eeee')}
      - {rule: self.matches('^ffff')}
      - {rule: self.matches('^gggg')}
      - {rule: self.matches('^hhhh')}
      - {rule: self.matches('^iiii')}
      - {rule: self.matches('^jjjj')}
      - {rule: self.matches('^kkkk')}
      - {rule: self.matches('^l')}
  check: {rejected: 1.25..1.33}
  lowered: {"1.33": {findings: [validation cel-cost]}}
- name: a rule in a list with no bound
  field: {type: array, items: {type: string, maxLength: 60, x-kubernetes-validations: [{rule: self.matches('^a')}]}}
  check: {rejected: 1.25..1.38}
  lowered: {"1.25": {findings: [error cel-cost]}}
- name: a rule in a list with no bound, of items that take room
  field:
    type: array
    items:
      type: object
      required: [averylongnamethatfillstherequest]
      properties: {averylongnamethatfillstherequest: {type: string}, a: {type: string, maxLength: 60}}
      x-kubernetes-validations: [{rule: self.a.matches('^a')}]

- name: distinct on a list that macros could not finish
  field: {type: array, maxItems: 900, items: {type: integer}, x-kubernetes-validations: [{rule: size(self.distinct()) == size(self)}]}
  check: {rejected: 1.25..1.34}
  lowered: {"1.34": {findings: [validation cel-function]}}
- name: rewrites that would fail on a null item
  field:
    type: object
    properties:
      rows: {type: array, maxItems: 3, items: {type: array, nullable: true, maxItems: 3, items: {type: integer}}}
      names: {type: array, maxItems: 3, items: {type: string, nullable: true, maxLength: 3}}
    x-kubernetes-validations:
    - {rule: "self.rows.all(row, row[?0].orValue(1) > 0)"}
    - {rule: "self.names.all(name, '%s'.format([name]) != 'a')"}
    - {rule: "self.rows[?0].hasValue()"}
  check: {rejected: 1.25..1.29}
  lowered: {"1.28": {findings: [validation cel-syntax, validation cel-function, lossless cel-syntax]}}
- name: two fields that may be null or absent
  field:
    type: object
    properties: {a: {type: integer, nullable: true}, b: {type: integer, nullable: true}}
    x-kubernetes-validations: [{rule: self == oldSelf}]
  check: {refuses good objects: 1.25..1.33}
  lowered:
    "1.33":
      findings: [validation cel-evaluation]
      x-kubernetes-validations:
      - rule: self == oldSelf || self != self && size(dyn(self)) - size(dyn(oldSelf)) == 0 && (!has(self.a) || has(oldSelf.a) && self.a == oldSelf.a) && (!has(self.b) || has(oldSelf.b) && self.b == oldSelf.b)
    "1.34": {findings: []}
- name: a comparison of nulls that is too costly by parts
  field:
    type: object
    properties:
      l:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name]
        items: {type: object, required: [name], properties: {name: {type: string}, v: {type: integer, nullable: true}}}
    x-kubernetes-validations: [{rule: "!has(oldSelf.l) || self.l == oldSelf.l"}]
  check: {refuses good objects: 1.25..1.33}
  lowered:
    "1.25":
      findings: [validation cel-evaluation]
      x-kubernetes-validations: [{rule: "has(self.l) && self.l != self.l || !has(oldSelf.l) || self.l == oldSelf.l"}]
- name: a default with a null, under a comparison
  field: {type: object, default: {a: null}, properties: {a: {type: integer, nullable: true}}, x-kubernetes-validations: [{rule: self == oldSelf}]}
  check: {rejected: 1.25..1.33}
  lowered: {"1.25": {findings: [lossless cel-evaluation]}}
- name: a set of date-times
  field: {type: array, maxItems: 4, x-kubernetes-list-type: set, items: {type: string, format: date-time}, x-kubernetes-validations: [{rule: self == oldSelf}]}
  check: {refuses good objects: 1.25..1.36}
  lowered: {"1.36": {findings: [lossless cel-evaluation]}}
- name: an older spelling that runs out of time a little sooner
  field:
    type: object
    required: [a, b]
    properties:
      a: {type: array, maxItems: 2000, items: {type: string, maxLength: 20}}
      b: {type: array, maxItems: 2000, items: {type: string, maxLength: 20}}
    x-kubernetes-validations: [{rule: "!sets.intersects(self.a, self.b)"}]
  check: {rejected: 1.25..1.29}
  lowered: {"1.29": {findings: [validation cel-function]}}
- name: older spellings that run out of time together
  field:
    type: object
    properties:
      a: {type: array, maxItems: 12000, items: {type: string, maxLength: 45, x-kubernetes-validations: [{rule: isIP(self)}]}}
      b: {type: array, maxItems: 100, items: {type: string, maxLength: 45, x-kubernetes-validations: [{rule: isIP(self)}]}}
      c: {type: array, maxItems: 11000, items: {type: string, maxLength: 45, x-kubernetes-validations: [{rule: isIP(self)}]}}
  check: {rejected: 1.25..1.30}
  lowered: {"1.30": {findings: [display cel-function, lossless cel-function, display cel-function]}}
- name: a rule on bytes
  field: {type: string, format: byte, maxLength: 4096, x-kubernetes-validations: [{rule: size(self) > 0}]}
  check: {refuses good objects: 1.25..1.37}
  lowered:
    "1.37":
      findings: [lossless cel-evaluation]
      pattern: ^([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/]=|[A-Za-z0-9+/]{2})$
      x-kubernetes-validations: [{rule: size(self) > 0}]
    "1.38": {findings: [], format: byte}
- name: bytes that a parent compares, and bytes that no rule reads
  field:
    type: object
    properties:
      fixed: {type: object, properties: {key: {type: string, format: byte, pattern: ^Y}}}
      free: {type: string, format: byte}
    x-kubernetes-validations: [{rule: self.fixed == oldSelf.fixed}]
  check: {refuses good objects: 1.25..1.37}
  lowered:
    "1.25":
      findings: [lossless cel-evaluation]
      properties:
        fixed: {type: object, properties: {key: {type: string, pattern: ^Y, allOf: [{pattern: "^([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/]=|[A-Za-z0-9+/]{2})$"}]}}}
        free: {type: string, format: byte}
- name: a rule that needs the bytes themselves
  field: {type: string, format: byte, maxLength: 40, x-kubernetes-validations: [{rule: "size(self) > 0 && string(self).matches('^a+$')"}]}
  check: {rejected: "1.25", refuses good objects: 1.26..1.37}
  lowered: {"1.34": {findings: [lossless cel-evaluation, validation cel-evaluation], x-kubernetes-validations: [{rule: size(self) > 0}]}}
- name: a default with a + in its base64
  field: {type: string, format: byte, default: +/+/, x-kubernetes-validations: [{rule: size(self) == 3}]}
  check: {rejected: 1.25..1.37}
  lowered: {"1.34": {findings: [lossless cel-evaluation, lossless cel-evaluation]}}
- name: a pattern on a part of a URL
  field: {type: string, maxLength: 200, x-kubernetes-validations: [{rule: "isURL(self) && url(self).getHostname().matches('^[a-z.]+$')"}]}
  check: {rejected: 1.25..1.37}
  lowered: {"1.38": {findings: []}, "1.37": {findings: [validation cel-cost]}}
- name: isMask, which the newest release ships and has not opened
  field: {type: string, maxLength: 43, x-kubernetes-validations: [{rule: cidr(self).isMask()}]}
  check: {rejected: 1.25..1.38}
- name: an optional oldSelf with an escaped name
  field:
    type: object
    properties: {a-b: {type: integer}}
    x-kubernetes-validations: [{rule: "!oldSelf.?a__dash__b.hasValue() || has(self.a__dash__b)", optionalOldSelf: true}]
  check: {rejected: 1.25..1.28, dropped: "1.29", refuses good objects: 1.30..1.36}
  lowered:
    "1.36": {findings: [lossless cel-evaluation], x-kubernetes-validations: [{rule: "!oldSelf.?a__dash__b.hasValue() || has(self.a__dash__b)"}]}
    "1.37": {findings: []}
- name: an optional oldSelf with a date, in a rule that judges new values too
  field:
    type: object
    properties: {at: {type: string, format: date-time}}
    x-kubernetes-validations: [{rule: "oldSelf.?at == self.?at", optionalOldSelf: true, message: a}]
  check: {rejected: 1.25..1.32, refuses good objects: 1.33..1.36}
  lowered:
    "1.34":
      findings: [lossless cel-evaluation]
      x-kubernetes-validations:
      - {rule: "oldSelf.?at == self.?at", message: a}
      - {rule: "oldSelf.hasValue() || oldSelf.?at == self.?at", optionalOldSelf: true, message: a}
