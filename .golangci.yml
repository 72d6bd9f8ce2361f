version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        suite-stands-alone:
          files: ["**/suite/**", "!$test"]
          deny:
            - pkg: github.com/idemspec/idemspec/mockserver
              desc: the suite must not share the mock's bugs
        mock-stands-alone:
          files: ["**/mockserver/**", "!$test"]
          deny:
            - pkg: github.com/idemspec/idemspec/suite
              desc: the mock must not share the suite's bugs
    gocognit:
      min-complexity: 25
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowed-packages: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A Ginkgo container is one function that holds many specs.
      - path: _test\.go
        linters: [gocognit]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/idemspec/idemspec]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
