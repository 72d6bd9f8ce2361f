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
    - lll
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
        # The mock's packages import in one direction: see docs/architecture.md.
        mock-observe:
          files: ["**/mockserver/internal/observe/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/idemspec/idemspec/mockserver/internal/observe
            - github.com/idemspec/idemspec/mockserver/internal/problem
          deny:
            - pkg: github.com/idemspec/idemspec/mockserver/internal
              desc: the middleware must fit any handler
        mock-proxy:
          files: ["**/mockserver/internal/proxy/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/idemspec/idemspec/mockserver/internal/accounts
            - github.com/idemspec/idemspec/mockserver/internal/observe
            - github.com/idemspec/idemspec/mockserver/internal/problem
          deny:
            - pkg: github.com/idemspec/idemspec/mockserver/internal
              desc: the proxy needs no document
        mock-operations:
          files: ["**/mockserver/internal/{settings,request,executor,generic}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/idemspec/idemspec/mockserver/internal/accounts
            - github.com/idemspec/idemspec/mockserver/internal/executor
            - github.com/idemspec/idemspec/mockserver/internal/generic
            - github.com/idemspec/idemspec/mockserver/internal/placeholder
            - github.com/idemspec/idemspec/mockserver/internal/problem
          deny:
            - pkg: github.com/idemspec/idemspec/mockserver/internal
              desc: reading and executing a request know nothing of routes, scenarios or the journal
        mock-base:
          files:
            - "**/mockserver/internal/{accounts,fingerprint,placeholder,problem,router}/**"
            - "**/mockserver/store/**"
            - "!$test"
          deny:
            - pkg: github.com/idemspec/idemspec/mockserver/internal
              desc: these packages are the mock's lowest layer
        # So do the suite's. Each layer is denied those above it.
        suite-checks:
          files: ["**/suite/internal/checks/**", "!$test"]
          deny:
            - {pkg: github.com/idemspec/idemspec/suite/internal/runner, desc: a check knows nothing of the run}
            - {pkg: github.com/idemspec/idemspec/suite/internal/effects, desc: a check counts through its trial}
            - {pkg: github.com/idemspec/idemspec/suite/internal/cleanup, desc: a check deletes through its trial}
        suite-sending:
          files: ["**/suite/internal/{trial,calibration,cleanup,effects,downstream}/**", "!$test"]
          deny:
            - {pkg: github.com/idemspec/idemspec/suite/internal/runner, desc: it lies above}
            - {pkg: github.com/idemspec/idemspec/suite/internal/checks, desc: it lies above}
        suite-counting:
          files: ["**/suite/internal/{calibration,cleanup,effects,downstream}/**", "!$test"]
          deny:
            - {pkg: github.com/idemspec/idemspec/suite/internal/trial, desc: sending returns errors and ends no check}
        suite-client:
          files: ["**/suite/internal/{client,target}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/idemspec/idemspec/suite/internal/history
            - github.com/idemspec/idemspec/suite/internal/pace
            - github.com/idemspec/idemspec/suite/internal/payload
            - github.com/idemspec/idemspec/suite/internal/target
            - github.com/idemspec/idemspec/suite/internal/wire
          deny:
            - {pkg: github.com/idemspec/idemspec/suite/internal, desc: sending judges nothing}
        suite-history:
          files: ["**/suite/internal/{history,match,payload,witness,state,wire,pace,lexicon}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/idemspec/idemspec/suite/internal/history
            - github.com/idemspec/idemspec/suite/internal/lexicon
            - github.com/idemspec/idemspec/suite/internal/payload
            - github.com/idemspec/idemspec/suite/internal/wire
            - github.com/idemspec/idemspec/suite/internal/witness
          deny:
            - {pkg: github.com/idemspec/idemspec/suite/internal, desc: what a history means is pure}
    gocognit:
      min-complexity: 25
    staticcheck:
      dot-import-whitelist: &dot-imports
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
        - github.com/idemspec/idemspec/suite/internal/match
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowed-packages: *dot-imports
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
