version: "2"
run:
  build-tags: [machine]
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [errorlint, misspell, nilerr, revive, unconvert]
  settings:
    misspell:
      ignore-rules: [cancelled]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/seatrial/seatrial]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
