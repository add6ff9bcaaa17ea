version: "2"
run:
  build-tags: [machine]
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [errorlint, funlen, gocognit, gocritic, lll, misspell, nestif, nilerr, revive, unconvert]
  settings:
    funlen:
      lines: 60
      statements: 40
    gocognit:
      min-complexity: 20
    gocritic:
      disable-all: true
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          rules: ${base-path}/.ci/rules.go
          failOn: all
    lll:
      line-length: 140
      tab-width: 4
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    rules:
      # A table of cases may be long.
      - path: _test\.go
        linters: [funlen]
      # A marker cannot be wrapped.
      - source: '^// \+kubebuilder:'
        linters: [lll]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/seatrial/seatrial]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
