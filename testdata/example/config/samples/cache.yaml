apiVersion: cache.example.com/v1
kind: Cache
metadata:
  name: sessions
spec:
  engine: valkey
  replicas: 3
  quorum: 2
  maxUnavailable: 34%
  listeners:
    - port: 6379 # the protocol is left to its default
    - port: 6379
      protocol: UDP
  podTemplate:
    metadata:
      labels:
        tier: cache
    spec:
      containers:
        - name: server
          resources:
            limits:
              memory: 2Gi
