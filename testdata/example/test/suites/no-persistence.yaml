name: Without Persistence
featureGates: [-Persistence]
tests:
  onCreate:
    - name: refuses kvrocks
      initial:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: kvrocks}
      expectedError: 'Unsupported value: "kvrocks"'
    - name: prunes a disk
      initial:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: valkey, disk: 10Gi}
      expected:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: valkey, replicas: 1}
