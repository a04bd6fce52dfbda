name: release

on:
  push:
    tags: ["v*.*.*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          # A program parses only the Go that it was built with, and the archives must read the newest source.
          go-version: stable
          check-latest: true
      - uses: mamba-org/setup-micromamba@v2
      - run: make release-check
      - run: bin/goreleaser release --clean --timeout 90m
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
      - run: bash .github/action/move-tags.sh "$GITHUB_REF_NAME"
