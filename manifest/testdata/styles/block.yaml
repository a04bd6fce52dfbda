# Licence.

---
# About the thing.
apiVersion: v1
kind: Thing   # beside
metadata:
  # above
  name: "one"
  'quoted key' : 'it''s'

  empty:
  tilde: ~ # nothing
  below:
    on the next line
  tagged: !!str 12

plain: wraps over
  two lines, a:b and a#b

  and a paragraph
double: "wraps \
  with \"escapes\"\t\u00e9\x41
  # not a comment

  end"
single: 'wraps
  too'

scalars: [on, No, 010, 0x1F, 1_000, 1.20, .5, 1e3, 12:30, 2001-01-02, 123456789012345678901234567890]

lists:
- a
-   b: 1
    # within
    c: 2
- - x
  - - y
-
  d: 3
- # beside a dash
  e: []
-
- f:
  - {}
    # deep
# shallow
last: 1
