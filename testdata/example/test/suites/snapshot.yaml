name: Snapshot
tests:
  onUpdate:
    - name: may grow
      initial:
        apiVersion: cache.example.com/v1
        kind: Snapshot
        spec: {cache: sessions, size: 1Gi}
      updated:
        apiVersion: cache.example.com/v1
        kind: Snapshot
        spec: {cache: sessions, size: 2Gi}
    - name: stays with its cache
      initial:
        apiVersion: cache.example.com/v1
        kind: Snapshot
        spec: {cache: sessions}
      updated:
        apiVersion: cache.example.com/v1
        kind: Snapshot
        spec: {cache: thumbnails}
      expectedError: cache cannot change
