name: With Persistence
featureGates: [Persistence]
tests:
  onCreate:
    - name: stores kvrocks with a disk
      initial:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: kvrocks, disk: 10Gi}
      expected:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: kvrocks, disk: 10Gi, replicas: 1}
    - name: refuses memcached with a disk
      initial:
        apiVersion: cache.example.com/v1
        kind: Cache
        spec: {engine: memcached, disk: 10Gi}
      expectedError: memcached cannot use a disk
    - name: stores a Restore
      initial:
        apiVersion: cache.example.com/v1
        kind: Restore
        spec: {snapshot: sessions-nightly}
