%YAML 1.1
---
apiVersion: v1
kind: Thing
? explicit
: !!int "3"
pairs: [a: b]
keep: |+
  text

--- {apiVersion: v1, kind: Thing, spec: {a}}
