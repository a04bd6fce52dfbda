apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kilns.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Kiln, plural: kilns, singular: kiln}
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
              pots:
                type: array
                maxItems: 9
                items:
                  type: object
                  properties: {grams: {type: string, maxLength: 9}}
                x-kubernetes-validations:
                - rule: self.all(pot, int(pot.grams) > 0)
