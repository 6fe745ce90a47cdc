version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # Text for a terminal has nowhere else to report a failed write.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
        - name: context-keys-type
        - name: dot-imports
          arguments:
            - allowed-packages: [github.com/tenure-gc/tenure/internal/test/fixture]
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
    staticcheck:
      # ST1005 wants errors in lower case, and many of them are HotSpot's own
      # text. revive covers the comment rules.
      checks: [all, -ST1000, -ST1005, -ST1020, -ST1021, -ST1022, -QF1008]
      dot-import-whitelist: [github.com/tenure-gc/tenure/internal/test/fixture]
  exclusions:
    rules:
      # Users read the comments of the public packages. Inside, a comment that
      # would only repeat a name is left out.
      - path: ^internal/
        linters: [revive]
        text: "^exported: exported .* should have comment"

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/tenure-gc/tenure

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
