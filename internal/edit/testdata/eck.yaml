# Gives elastic/cloud-on-k8s's generated CRDs the form that it shipped in 2020.
inputs: ["${corpus}/eck-2020/crds"]
target: 1.11..1.15
patches:
  - {opaque: "**.podTemplate", reason: The full schema is too large for kubectl apply.}
  - {useSchema: v1, reason: Before 1.13 a CRD has one schema.}
  - {addVersion: v1alpha1, reason: Clusters that once stored it must be able to upgrade.}
