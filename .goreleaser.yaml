# scripts/archives builds these, and tries the one for this machine.
version: 2
project_name: graphrun

before:
  hooks:
    - go run ./internal/app/cli/extras -version {{ .Version }} .extras
    - scripts/notices .extras

builds:
  - &build
    id: graphrun
    binary: graphrun
    main: ./cmd/graphrun
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: -s -w -X github.com/graphrun/graphrun/internal/app/cli.release=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: graphrun-cluster
    binary: graphrun-cluster
    main: ./cmd/graphrun-cluster
    goos: [linux]

archives:
  - &archive
    id: graphrun
    ids: [graphrun]
    name_template: "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - README.md
      - CHANGELOG.md
      - docs
      - {src: .extras/graphrun/man, dst: man}
      - {src: .extras/graphrun/completions, dst: completions}
      - {src: .extras/graphrun/licenses, dst: licenses}
  - <<: *archive
    id: graphrun-cluster
    ids: [graphrun-cluster]
    files:
      - README.md
      - CHANGELOG.md
      - docs
      - {src: .extras/graphrun-cluster/man, dst: man}
      - {src: .extras/graphrun-cluster/completions, dst: completions}
      - {src: .extras/graphrun-cluster/licenses, dst: licenses}

checksum:
  name_template: checksums.txt

snapshot:
  # goreleaser finds no commit in a checkout without a remote, so scripts/archives passes it.
  version_template: '{{ .Version }}-snapshot.g{{ envOrDefault "GRAPHRUN_COMMIT" .ShortCommit }}'

changelog:
  disable: true

release:
  draft: true
