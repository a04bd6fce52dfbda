# Made from the CRD's schema by `crdpatch verify --write-tests`.
apiVersion: apiextensions.k8s.io/v1
name: Widget v1
crdName: widgets.example.com
version: v1
tests:
  onCreate:
    - name: accepts the smallest object
      initial: |
        apiVersion: example.com/v1
        kind: Widget
        metadata:
          name: example
      expected: |
        apiVersion: example.com/v1
        kind: Widget
        metadata:
          name: example
    - name: accepts the fullest object
      initial: |
        apiVersion: example.com/v1
        kind: Widget
        metadata:
          name: example
        spec:
          replicas: 2
          window:
            from: 1
            to: 1
      expected: |
        apiVersion: example.com/v1
        kind: Widget
        metadata:
          name: example
        spec:
          replicas: 2
          window:
            from: 1
            to: 1
    - name: 'accepts spec.window that meets the rule: self.from <= self.to'
      initial: |
        apiVersion: example.com/v1
        kind: Widget
        metadata:
          name: example
        spec:
          window:
            from: 1
            to: 1
      expected: |
        apiVersion: example.com/v1
        kind: Widget
        metadata:
          name: example
        spec:
          replicas: 1
          window:
            from: 1
            to: 1
    - name: 'refuses spec.window that breaks the rule: self.from <= self.to'
      initial: |
        apiVersion: example.com/v1
        kind: Widget
        metadata:
          name: example
        spec:
          window:
            from: 1
            to: 0
      expectedError: 'failed rule: self.from <= self.to'
