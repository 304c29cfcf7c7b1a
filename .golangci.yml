version: "2"
run:
  tests: true
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Many servers know only this field. A nolint comment would fail whenever staticcheck misses the deprecation.
      - {path: pkg/provider/, linters: [staticcheck], text: "SA1019: .*MaxTokens"}
      # The runtime may use what is exported only for its sake. Examples and the benchmark are users' programs, and may not.
      - {path-except: '^(examples|bench)/|example_test\.go$', linters: [staticcheck], text: "SA1019: .*Only Baton's runtime needs this"}
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        pure:
          files: ["**/internal/run/*.go", "**/pkg/handoff/*.go", "**/pkg/events/*.go", "!$test"]
          deny:
            - {pkg: github.com/nats-io, desc: decisions are made without I/O}
            - {pkg: net/http, desc: decisions are made without I/O}
            - {pkg: os$, desc: decisions are made without I/O}
        floor-1:
          files: ["**/pkg/**/*.go", "!$test"]
          deny:
            - {pkg: example.com/baton$, desc: imports point downward}
            - {pkg: example.com/baton/internal/agent, desc: imports point downward}
            - {pkg: example.com/baton/internal/bus, desc: imports point downward}
            - {pkg: example.com/baton/internal/journal, desc: imports point downward}
            - {pkg: example.com/baton/internal/run, desc: imports point downward}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
