# Each key of the released format. It changes only when a release is recorded.
version: 1
vars: {release: {file: VERSION}, owner: widgets}
inputs: [crds]
controllerGen: {maxDescLen: 0}
header: notice.txt
gates: []
failOn: error
check: {allow: [{rule: cel-error, reason: Each client sends both hours.}]}
size: {max: apply, shrink: true}
patches:
  - {labels: {owner: "${owner}"}, in: [metadata], reason: For the inventory.}
  - annotations: {example.com/version: "${release}"}
  - {schema: {spec: {properties: {debug: {type: boolean}, template: {type: object, properties: {metadata: {type: object}}}}}}, crd: Widget, version: v1}
  - addRule: {spec.replicas: {rule: self >= 0, message: is negative, reason: FieldValueInvalid}}
  - {remove: [spec.debug, spec.absent], optional: true}
  - respell: true
  - embeddedMeta: spec.template
  - descriptions: {"**": 40}
outputs:
  new:
    path: dist/new.yaml
    target: 1.34
  old:
    extends: new
    path: dist/{range}/{group}_{plural}.yaml
    target: [1.11..1.15, 1.16..]
    split: true
    size: {max: 200Ki}
    leave: [{rule: "cel-*", reason: Old servers drop it.}]
    allowLoss: [{rule: default, crd: Widget, version: v1, path: spec, reason: The controller fills it in.}, {rule: "*"}]
    patches:
      - {opaque: spec.template, before: 1.16}
      - {addVersion: v1alpha1, since: 1.16}
      - {versions: {v1alpha1: {deprecated: true}}, since: 1.19}
      - {useSchema: v1}
      - {conversion: {service: widgets/webhook, path: /convert, port: 9443, reviewVersions: [v1]}, since: 1.22}
      - {renameGroup: {example.com: example.org}, keepOld: true}
      - {path: short-names.yaml, target: {name: widgets.example.com}, options: {allowNameChange: true}}
      - {patch: '[{"op": "add", "path": "/spec/names/categories", "value": ["all"]}]', crd: Widget}
  chart:
    inputs: [agent.yaml]
    path: dist/chart/templates
    helm: {if: .Values.crds.enabled, keep: true, labels: chart.labels}
    patches:
      - {renameLabel: {tier: example.com/tier}, object: Deployment/*}
      - {drop: true, object: Namespace/*}
      - {annotations: {monitored: "yes"}, if: .Values.monitored}
verify:
  servers: [1.34]
  valid: valid
  invalid: invalid
  upgradeFrom: earlier
  tests: suites
  generate: true
  minCoverage: 50
  allow: [{rule: not-generated, reason: The suites cover it.}]
diff:
  against: earlier
  allow: [{rule: cel, path: spec.replicas, reason: No object is negative.}]
