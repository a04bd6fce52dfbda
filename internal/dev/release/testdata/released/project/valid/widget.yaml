apiVersion: example.com/v1
kind: Widget
metadata: {name: plain}
spec: {window: {from: 1, to: 2}}
