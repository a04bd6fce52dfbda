---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: caches.cache.example.com
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: cache-webhook
          namespace: cache-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: cache.example.com
  names:
    kind: Cache
    listKind: CacheList
    plural: caches
    singular: cache
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    name: v1
    schema:
      openAPIV3Schema:
        description: Cache is a group of in-memory cache servers.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: CacheSpec is what the user asks for.
            properties:
              engine:
                description: Engine is the server program.
                enum:
                - memcached
                - valkey
                type: string
              listeners:
                description: Listeners are the ports that each server opens.
                items:
                  description: Listener is one open port.
                  properties:
                    name:
                      description: Name is the port's name in the Service.
                      type: string
                    port:
                      description: Port is the port's number.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    protocol:
                      default: TCP
                      description: Protocol is TCP or UDP.
                      enum:
                      - TCP
                      - UDP
                      type: string
                  required:
                  - port
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - port
                - protocol
                x-kubernetes-list-type: map
              maxUnavailable:
                anyOf:
                - type: integer
                - type: string
                description: MaxUnavailable is a number or a percentage of servers
                  that an update may stop.
                x-kubernetes-int-or-string: true
              podTemplate:
                description: PodTemplate is merged into each server's pod.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              quorum:
                description: Quorum is how many servers must confirm a write.
                format: int32
                minimum: 1
                type: integer
              replicas:
                default: 1
                description: Replicas is the number of servers.
                format: int32
                minimum: 0
                type: integer
            required:
            - engine
            type: object
            x-kubernetes-validations:
            - message: quorum must not exceed replicas
              rule: '!has(self.quorum) || self.quorum <= self.replicas'
          status:
            description: CacheStatus is what the operator last saw.
            properties:
              readyReplicas:
                description: ReadyReplicas is the number of servers that answer.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.size
      name: Size
      type: integer
    - jsonPath: .status.ready
      name: Ready
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Cache is a group of in-memory cache servers.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: CacheSpec is what the user asks for.
            properties:
              engine:
                description: Engine is the server program.
                enum:
                - memcached
                - valkey
                type: string
              maxUnavailable:
                anyOf:
                - type: integer
                - type: string
                description: MaxUnavailable is a number or a percentage of servers
                  that an update may stop.
                x-kubernetes-int-or-string: true
              network:
                description: Network is how clients reach the servers.
                properties:
                  ports:
                    description: Ports are those that each server opens.
                    items:
                      description: Port is one open port.
                      properties:
                        name:
                          description: Name is the port's name in the Service.
                          type: string
                        number:
                          description: Number is the port's number.
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                        protocol:
                          default: TCP
                          description: Protocol is TCP or UDP.
                          enum:
                          - TCP
                          - UDP
                          type: string
                      required:
                      - number
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - number
                    - protocol
                    x-kubernetes-list-type: map
                type: object
              size:
                default: 1
                description: Size is the number of servers.
                format: int32
                minimum: 0
                type: integer
            required:
            - engine
            type: object
          status:
            description: CacheStatus is what the operator last saw.
            properties:
              ready:
                description: Ready is the number of servers that answer.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
