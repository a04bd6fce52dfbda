name: Cache
tests:
  onCreate:
    - name: fills in the replicas and a listener's protocol
      initial:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: valkey, listeners: [{port: 6379}]}
      expected:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: valkey, replicas: 1, listeners: [{port: 6379, protocol: TCP}]}
    - name: refuses a port above 65535
      initial:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: valkey, listeners: [{port: 65536}]}
      expectedError: should be less than or equal to 65535
  onUpdate:
    - name: refuses to shrink below the quorum
      initial:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: valkey, replicas: 3, quorum: 2}
      updated:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: valkey, replicas: 1, quorum: 2}
      expectedError: quorum must not exceed replicas
