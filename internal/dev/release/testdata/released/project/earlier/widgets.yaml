# Needs 1.16 for its default, and 1.25 for its CEL rule.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  names:
    kind: Widget
    plural: widgets
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A Widget runs some replicas.
        type: object
        properties:
          spec:
            description: What the Widget should be.
            type: object
            properties:
              replicas:
                description: How many copies run side by side.
                type: integer
                default: 1
              window:
                description: When the Widget may be restarted.
                type: object
                properties:
                  from:
                    description: The first hour of the window, counted from midnight in the time zone of the cluster.
                    type: integer
                  to:
                    description: The last hour of the window, counted from midnight in the time zone of the cluster.
                    type: integer
                x-kubernetes-validations:
                - rule: self.from <= self.to + 1
