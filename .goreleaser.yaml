version: 2
project_name: crdpatch

builds:
  - main: ./cmd/crdpatch
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]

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
