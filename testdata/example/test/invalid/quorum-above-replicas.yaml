# A CEL rule refuses it, so it gets through where that rule was dropped.
apiVersion: cache.example.com/v1
kind: Cache
metadata:
  name: quorum-above-replicas
spec:
  engine: valkey
  replicas: 2
  quorum: 3
