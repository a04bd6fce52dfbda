apiVersion: v1
kind: Thing
base: &base
  type: string
  # above
  enum: &values [a, &b b]
  text: &text |
    text
other: &other {min: 1, type: integer}
same: *base
list: &list
- *text
- &item
  name: *b
- *item
merged:
  title: first
  # merge
  <<: *base
  type: number
both: {<<: [*other, *base], z: *values}
late:
  type: lost
  <<: *other
inline:
  <<: &inner
    q: *list
again: *inner
