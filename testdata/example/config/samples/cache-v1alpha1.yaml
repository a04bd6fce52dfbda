apiVersion: cache.example.com/v1alpha1
kind: Cache
metadata:
  name: thumbnails
spec:
  engine: memcached
  maxUnavailable: 1
