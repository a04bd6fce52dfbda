name: Widget
tests:
  onCreate:
  - name: stores a named port
    initial: {apiVersion: example.com/v1, kind: Widget, spec: {port: http}}
  - name: refuses a boolean port
    initial: {apiVersion: example.com/v1, kind: Widget, spec: {port: true}}
    expectedError: spec.port
  onUpdate:
  - name: lets the port change
    initial: {apiVersion: example.com/v1, kind: Widget, spec: {port: http}}
    updated: {apiVersion: example.com/v1, kind: Widget, spec: {port: 80}}
