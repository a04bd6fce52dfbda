apiVersion: apps/v1
kind: Deployment
metadata: {name: agent, labels: {tier: old}}
spec:
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}}
---
apiVersion: v1
kind: Namespace
metadata: {name: widgets}
