# Every release refuses it: int-or-string has a spelling for old ones.
apiVersion: cache.example.com/v1
kind: Cache
metadata:
  name: boolean-max-unavailable
spec:
  engine: valkey
  maxUnavailable: true
