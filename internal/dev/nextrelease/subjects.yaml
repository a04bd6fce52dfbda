# The rules under test go on the items of spec.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rules.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Rule, plural: rules}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: array
            maxItems: 100
            items:
              type: object
              properties:
                padding: {type: string, maxLength: 250000}
                text: {type: string, maxLength: 20}
                choice: {type: string, enum: [a, bc]}
                either: {x-kubernetes-int-or-string: true, maxLength: 20}
                data: {type: string, format: byte, maxLength: 20}
                number: {type: integer, maximum: 10}
                strings: {type: array, maxItems: 10, items: {type: string, maxLength: 20}}
                table: {type: object, maxProperties: 10, additionalProperties: {type: string, maxLength: 20}}
---
# Each field is named for the keyword that the object below breaks in it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: keywords.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Keyword, plural: keywords}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              type: {type: string}
              enum: {type: string, enum: [a, b]}
              pattern: {type: string, pattern: ^a$}
              format: {type: string, format: ipv4}
              int32: {type: integer, format: int32}
              minLength: {type: string, minLength: 2}
              maxLength: {type: string, maxLength: 2}
              minimum: {type: integer, minimum: 2}
              maximum: {type: integer, maximum: 2}
              exclusiveMinimum: {type: number, minimum: 2, exclusiveMinimum: true}
              exclusiveMaximum: {type: number, maximum: 2, exclusiveMaximum: true}
              multipleOf: {type: integer, multipleOf: 2}
              minItems: {type: array, minItems: 2, items: {type: integer}}
              maxItems: {type: array, maxItems: 1, items: {type: integer}}
              minProperties: {type: object, minProperties: 2, additionalProperties: {type: integer}}
              maxProperties: {type: object, maxProperties: 1, additionalProperties: {type: integer}}
              required: {type: object, required: [a], properties: {a: {type: integer}}}
              allOf: {type: integer, allOf: [{minimum: 2}]}
              anyOf: {type: integer, anyOf: [{minimum: 2}, {maximum: 0}]}
              oneOf: {type: integer, oneOf: [{minimum: 0}, {maximum: 2}]}
              not: {type: integer, not: {minimum: 0}}
              int-or-string: {x-kubernetes-int-or-string: true}
              embedded-resource: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
              list-type-set: {type: array, x-kubernetes-list-type: set, items: {type: integer}}
              list-type-map:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [a]
                items: {type: object, required: [a], properties: {a: {type: integer}}}
              rule: {type: integer, x-kubernetes-validations: [{rule: self > 1}]}
              ruleMessage: {type: object, x-kubernetes-validations: [{rule: "false", message: is wrong}]}
              ruleError: {type: integer, x-kubernetes-validations: [{rule: 1 / self > 1}]}
---
apiVersion: example.com/v1
kind: Keyword
metadata: {name: broken}
spec:
  type: 1
  enum: c
  pattern: b
  format: a
  int32: 5000000000
  minLength: a
  maxLength: abc
  minimum: 1
  maximum: 3
  exclusiveMinimum: 2
  exclusiveMaximum: 2
  multipleOf: 3
  minItems: [1]
  maxItems: [1, 2]
  minProperties: {a: 1}
  maxProperties: {a: 1, b: 2}
  required: {}
  allOf: 1
  anyOf: 1
  oneOf: 1
  not: 1
  int-or-string: true
  embedded-resource: {apiVersion: v1}
  list-type-set: [1, 1]
  list-type-map: [{a: 1}, {a: 1}]
  rule: 1
  ruleMessage: {}
  ruleError: 0
