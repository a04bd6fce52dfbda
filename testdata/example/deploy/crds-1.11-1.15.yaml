---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: caches.cache.example.com
spec:
  additionalPrinterColumns:
  - JSONPath: .spec.replicas
    name: Replicas
    type: integer
  - JSONPath: .status.readyReplicas
    name: Ready
    type: integer
  group: cache.example.com
  names:
    kind: Cache
    listKind: CacheList
    plural: caches
    singular: cache
  scope: Namespaced
  subresources:
    status: {}
  validation:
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
                    description: Protocol is TCP or UDP.
                    enum:
                    - TCP
                    - UDP
                    type: string
                required:
                - port
                type: object
              type: array
            maxUnavailable:
              anyOf:
              - type: integer
              - type: string
              description: MaxUnavailable is a number or a percentage of servers
                that an update may stop.
            podTemplate:
              description: PodTemplate is merged into each server's pod.
              type: object
            quorum:
              description: Quorum is how many servers must confirm a write.
              format: int32
              minimum: 1
              type: integer
            replicas:
              description: Replicas is the number of servers.
              format: int32
              minimum: 0
              type: integer
          required:
          - engine
          type: object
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
  version: v1
  versions:
  - name: v1
    served: true
    storage: true
  - name: v1alpha1
    served: false
    storage: false
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: snapshots.cache.example.com
spec:
  group: cache.example.com
  names:
    kind: Snapshot
    listKind: SnapshotList
    plural: snapshots
    singular: snapshot
  scope: Namespaced
  subresources:
    status: {}
  validation:
    openAPIV3Schema:
      description: Snapshot is a copy of a Cache's keys on disk.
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
          description: SnapshotSpec is what the user asks for.
          properties:
            cache:
              description: Cache names a Cache in the same namespace.
              maxLength: 253
              minLength: 1
              type: string
            size:
              anyOf:
              - type: integer
              - type: string
              description: Size is the volume to claim.
              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
          required:
          - cache
          type: object
        status:
          description: SnapshotStatus is what the operator last saw.
          properties:
            finishedAt:
              description: FinishedAt is when the copy was whole.
              format: date-time
              type: string
          type: object
      required:
      - spec
  version: v1
  versions:
  - name: v1
    served: true
    storage: true
