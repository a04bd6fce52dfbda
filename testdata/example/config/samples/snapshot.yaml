apiVersion: cache.example.com/v1
kind: Snapshot
metadata:
  name: sessions-nightly
spec:
  cache: sessions
  size: 5Gi
