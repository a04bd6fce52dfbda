# Copy to .github/workflows/, and replace VERSION with a release of crdpatch.
# The inputs, the target and the samples come from crdpatch.yaml.
name: CRDs
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.servers.outputs.matrix }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6 # only if the inputs are Go packages
        with:
          go-version-file: go.mod
      - uses: crdpatch/crdpatch@VERSION
      - id: servers
        run: |
          matrix=$(crdpatch servers matrix)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  verify:
    needs: plan
    name: Kubernetes ${{ matrix.server }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    env:
      SERVER: ${{ matrix.server }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # for an upgradeFrom that names a tag
      - uses: actions/setup-go@v6 # only if the inputs are Go packages
        with:
          go-version-file: go.mod
      - uses: crdpatch/crdpatch@VERSION
      - uses: actions/cache@v4
        with:
          path: ~/.cache/crdpatch
          key: crdpatch-servers-${{ runner.os }}-${{ runner.arch }}-${{ matrix.server }}
      - run: crdpatch verify --server "$SERVER" --format markdown --report "$GITHUB_STEP_SUMMARY"
