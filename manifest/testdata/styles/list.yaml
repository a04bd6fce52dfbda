# A List.
apiVersion: v1
kind: List
items:
    # first
    - apiVersion: v1
      kind: Thing
      spec: &spec
          text: |
              text
          list:
              - a
    - {apiVersion: v1, kind: Thing, spec: *spec}
---
---
# nothing
---
apiVersion: v1
kind: ThingList
items:
- spec: {a: 1}
---
