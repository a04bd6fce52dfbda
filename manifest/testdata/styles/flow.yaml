apiVersion: v1
kind: Thing
short: {type: string, enum: [a, "b", 'c d'], "x":1} # beside

spread: {
  # above
  a: 1,   # about a
  b: [
    1, 2,
    3
  ],
  c: {d: wraps over
    lines},
}

items2:
- {name: a, url: http://example.com/a}
- [ ]
- below:
    [x, z]
---
{apiVersion: v1, kind: Thing,
 spec: {a: [1, {b: c}], d: "e"}}  # beside
...
# end
