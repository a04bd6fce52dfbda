# Objects of testdata/cases that break only CEL rules. From the release in refused-since, the rule
# is kept or rewritten, so a server must refuse the object.
apiVersion: cases.example.com/v1
kind: Rota
metadata: {name: no-shifts, labels: {refused-since: "1.25"}}
spec: {shifts: []}
---
apiVersion: cases.example.com/v1
kind: Rota
metadata: {name: twice-early, labels: {refused-since: "1.29"}}
spec: {shifts: [early, early]}
---
apiVersion: cases.example.com/v1
kind: Thermostat
metadata: {name: low-above-high, labels: {refused-since: "1.25"}}
spec: {low: 22, high: 21}
---
apiVersion: cases.example.com/v1
kind: Thermostat
metadata: {name: bare-probe, labels: {refused-since: "1.25"}}
spec: {low: 1, high: 2, probe: attic}
---
apiVersion: cases.example.com/v1
kind: Mailbox
metadata: {name: reserved-host, labels: {refused-since: "1.25"}}
spec: {host: isIP(self).example.com}
---
apiVersion: cases.example.com/v1
kind: Mailbox
metadata: {name: foreign-host, labels: {refused-since: "1.31"}}
spec: {host: post.example.org}
---
apiVersion: cases.example.com/v1
kind: Hamper
metadata: {name: heavy, labels: {refused-since: "1.25"}}
spec: {weight: 21}
---
apiVersion: cases.example.com/v1
kind: Hamper
metadata: {name: odd-label, labels: {refused-since: "1.25"}}
spec: {label: crate-7}
---
apiVersion: cases.example.com/v1
kind: Odometer
metadata: {name: not-new, labels: {refused-since: "1.30"}}
spec: {miles: 100}
---
apiVersion: cases.example.com/v1
kind: Odometer
metadata: {name: overrun, labels: {refused-since: "1.25"}}
spec: {miles: 1000000}
---
apiVersion: cases.example.com/v1
kind: Referral
metadata: {name: reserved, labels: {refused-since: "1.25"}}
spec: {namespace: reserved}
---
apiVersion: cases.example.com/v1
kind: Referral
metadata: {name: none, labels: {refused-since: "1.25"}}
spec: {namespace: garden, namespaces: 0}
---
apiVersion: cases.example.com/v1
kind: Referral
metadata: {name: no-namespace, labels: {refused-since: "1.25"}}
spec: {source: elsewhere}
---
apiVersion: cases.example.com/v1
kind: Flock
metadata: {name: crowded, labels: {refused-since: "1.25"}}
spec: {birds: 51}
