# Every release refuses it.
apiVersion: cache.example.com/v1
kind: Cache
metadata:
  name: unknown-engine
spec:
  engine: postgres
