- id: crdpatch-build
  name: crdpatch build
  description: Writes the outputs of crdpatch.yaml. The commit stops when that changes a file.
  language: golang
  entry: crdpatch build
  always_run: true
  pass_filenames: false

- id: crdpatch-current
  name: crdpatch build --check
  description: Stops the commit, with a diff, when the outputs of crdpatch.yaml are stale.
  language: golang
  entry: crdpatch build --check
  always_run: true
  pass_filenames: false

- id: crdpatch-diff
  name: crdpatch diff
  description: Stops the commit when it breaks the CRDs that diff.against names in crdpatch.yaml.
  language: golang
  entry: crdpatch diff
  always_run: true
  pass_filenames: false
