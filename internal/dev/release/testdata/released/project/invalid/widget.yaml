apiVersion: example.com/v1
kind: Widget
metadata: {name: backwards}
spec: {window: {from: 9, to: 2}}
