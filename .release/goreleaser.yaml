# From the top folder: goreleaser release --config .release/goreleaser.yaml --snapshot --clean
# The files land in .release/dist. Nothing is published.
version: 2
project_name: restmcp
dist: .release/dist

before:
  hooks:
    # A release's tag must be the version that the binary reports.
    - '{{ if .IsSnapshot }}go version{{ else }}git grep -qF ''const Version = "{{ .Version }}"'' adapter{{ end }}'

builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64_v1]
    main: ./cmd/restmcp
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: others
    targets: [linux_arm64_v8.0, darwin_amd64_v1, darwin_arm64_v8.0, windows_amd64_v1, windows_arm64_v8.0]
    skip: '{{ isEnvSet "RESTMCP_ONLY_LINUX_AMD64" }}'

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [README.md, docs/*]

nfpms:
  - formats: [deb]
    description: Serves an existing REST API to AI assistants over MCP
    maintainer: '{{ envOrDefault "DEBFULLNAME" "restmcp" }} <{{ envOrDefault "DEBEMAIL" "root@localhost" }}>'
    section: net
    dependencies: [ca-certificates]
    contents:
      - {src: .release/config.yaml, dst: /etc/restmcp/config.yaml, type: config|noreplace, file_info: &readable {mode: 0644}}
      - {src: .release/restmcp.service, dst: /usr/lib/systemd/system/restmcp.service, file_info: *readable}
      - {src: config/config.schema.json, dst: /usr/share/restmcp/config.schema.json, file_info: *readable}
      - {src: README.md, dst: /usr/share/doc/restmcp/README.md, file_info: *readable}
      - {src: docs/*, dst: /usr/share/doc/restmcp/docs/, file_info: *readable}
    scripts:
      postinstall: .release/postinst
      preremove: .release/prerm

changelog: {disable: true}
release: {disable: true}
