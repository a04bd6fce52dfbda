version: 2
project_name: crdpatch

builds:
  - &build
    id: crdpatch
    binary: crdpatch
    main: ./cmd/crdpatch
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/crdpatch/crdpatch/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
  - <<: *build
    id: crdpatch-lite
    binary: crdpatch-lite
    main: ./cmd/crdpatch-lite

# .github/action/install.sh relies on these names.
archives:
  - name_template: "crdpatch_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README*, docs/*]

checksum:
  name_template: checksums.txt

changelog:
  sort: asc

release:
  github: {owner: crdpatch, name: crdpatch}
  # A tag with a suffix, such as -rc.1, is published as a pre-release.
  prerelease: auto
