apiVersion: cache.example.com/v1alpha1
kind: Cache
metadata:
  name: thumbnails
spec:
  engine: memcached
  size: 2
  maxUnavailable: 1
  network:
    ports:
      - number: 11211
