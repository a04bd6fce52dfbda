# The type of `self` for rules.txt. A scalar's example lists the values that tests give it.
type: object
properties:
  s: {type: string, maxLength: 20}
  t: {type: string, maxLength: 12}
  word: {type: string, minLength: 1, maxLength: 9, example: [a, ab, b]}
  long: {type: string}
  i: {type: integer}
  j: {type: integer, example: [-1, 0, 1, 2, 9007199254740993]}
  d: {type: number}
  b: {type: boolean}
  maybe: {type: string, maxLength: 8, nullable: true}
  mode: {type: string, enum: [a, b, größer]}
  port: {x-kubernetes-int-or-string: true, maxLength: 8}
  data: {type: string, format: byte, maxLength: 40, example: [YQ==, YWI=, YX5+]}
  wait: {type: string, format: duration, example: [1s, 2h]}
  when: {type: string, format: date-time, example: ["2020-01-02T03:04:05Z", "2031-01-02T03:04:05Z"]}
  amount: {type: string, maxLength: 10, example: [1Gi, 1024Mi, "1", 500m, a]}
  net: {type: string, maxLength: 43, example: [10.0.0.0/8, 10.1.0.0/16, 10.0.0.0/7, 11.0.0.0/8, 10.1.2.3/32, "::/0", 10.1.2.3, a]}
  link: {type: string, maxLength: 40, example: ["https://a.example/x?q=1", /x, a]}
  version: {type: string, maxLength: 12, example: [1.2.3, v1.2, 0.1.0]}
  namespace: {type: string, maxLength: 8}
  in: {type: integer}
  a-b: {type: integer}
  l: {type: array, maxItems: 6, items: {type: string, maxLength: 10}}
  k: {type: array, maxItems: 4, items: {type: string, maxLength: 5}}
  ints: {type: array, maxItems: 5, items: {type: integer}}
  grid: {type: array, maxItems: 3, items: {type: array, maxItems: 4, items: {type: integer}}}
  modes: {type: array, maxItems: 8, items: {type: string, enum: [a, b]}}
  m: {type: object, maxProperties: 5, additionalProperties: {type: string, maxLength: 9}}
  mm:
    type: object
    maxProperties: 3
    additionalProperties: {type: object, maxProperties: 3, additionalProperties: {type: integer}}
  o:
    type: object
    properties:
      s: {type: string, maxLength: 7}
      if: {type: boolean}
      o: {type: object, properties: {i: {type: integer}}}
      l: {type: array, maxItems: 3, items: {type: integer}}
  os:
    type: array
    maxItems: 4
    items:
      type: object
      properties:
        s: {type: string, maxLength: 30}
        namespace: {type: string, maxLength: 6}
        deep:
          type: array
          maxItems: 2
          items: {type: object, properties: {s: {type: string, maxLength: 50}, t: {type: string, maxLength: 3}}}
  empty: {type: object}
  empties: {type: object, maxProperties: 3, additionalProperties: {type: object}}
  holder: {type: object, properties: {empty: {type: object}, i: {type: integer}}}
  open: {type: object, x-kubernetes-preserve-unknown-fields: true}
  untyped: {x-kubernetes-preserve-unknown-fields: true}
  embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  pair: {type: object, properties: {s: {type: string, maxLength: 5}, v: {type: integer, nullable: true}}}
  pairs: {type: array, maxItems: 3, items: {type: object, properties: {s: {type: string, maxLength: 5}, v: {type: integer, nullable: true}}}}
  holes: {type: array, maxItems: 3, items: {type: object, nullable: true, properties: {i: {type: integer}, a-b: {type: integer}}}}
