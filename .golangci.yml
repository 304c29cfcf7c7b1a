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
    staticcheck:
      dot-import-whitelist: [example.com/baton/internal/testkit]
    depguard:
      rules:
        pure:
          files: ["**/internal/{run,timeline}/*.go", "**/pkg/{handoff,events}/**.go", "!$test"]
          deny:
            - {pkg: github.com/nats-io, desc: decisions are made without I/O}
            - {pkg: net/http, desc: decisions are made without I/O}
            - {pkg: os$, desc: decisions are made without I/O}
        # The floors of docs/architecture.md. The lowest ones list what they may import, so a new package is above them until it is listed.
        helpers:
          files: ["**/internal/{arguments,assistant,cloudevent,guard,jsapi,linediff,outage,providertype,quota,retry,scratch,secret,shape,source/syntax,textfile}/*.go", "!$test"]
          list-mode: lax
          allow: [example.com/baton/internal/linediff, example.com/baton/internal/secret, example.com/baton/internal/textfile]
          deny:
            - {pkg: example.com/baton, desc: helpers know nothing of runs}
        git:
          files: ["**/internal/gitrepo/*.go", "!$test"]
          list-mode: lax
          allow: [example.com/baton/pkg/events]
          deny:
            - {pkg: example.com/baton, desc: pkg/tools imports this package}
        pkg:
          files: ["**/pkg/{events,handoff,kvstate,provider,team,tools}/**.go", "!$test"]
          list-mode: lax
          allow:
            - example.com/baton/pkg
            - example.com/baton/internal/arguments
            - example.com/baton/internal/assistant
            - example.com/baton/internal/gitrepo
            - example.com/baton/internal/guard
            - example.com/baton/internal/jsapi
            - example.com/baton/internal/linediff
            - example.com/baton/internal/outage
            - example.com/baton/internal/providertype
            - example.com/baton/internal/quota
            - example.com/baton/internal/retry
            - example.com/baton/internal/scratch
            - example.com/baton/internal/secret
            - example.com/baton/internal/shape
            - example.com/baton/internal/source/syntax
            - example.com/baton/internal/textfile
          deny:
            - {pkg: example.com/baton, desc: pkg imports only pkg and the helpers}
        decisions:
          files: ["**/internal/{run,timeline}/*.go", "!$test"]
          list-mode: lax
          allow:
            - example.com/baton/pkg
            - example.com/baton/internal/arguments
            - example.com/baton/internal/assistant
            - example.com/baton/internal/cloudevent
            - example.com/baton/internal/outage
            - example.com/baton/internal/run
            - example.com/baton/internal/shape
          deny:
            - {pkg: example.com/baton, desc: imports point downward}
        storage:
          files: ["**/internal/{bus,changes,damage,filetree,host,index,journal,lease,rate,saved,trace,usage,workspace}/*.go", "!$test"]
          deny:
            - {pkg: example.com/baton$, desc: imports point downward}
            - {pkg: example.com/baton/cmd, desc: imports point downward}
            - {pkg: example.com/baton/internal/agent, desc: imports point downward}
            - {pkg: example.com/baton/internal/backup, desc: imports point downward}
            - {pkg: example.com/baton/internal/control, desc: imports point downward}
            - {pkg: example.com/baton/internal/coordinator, desc: imports point downward}
            - {pkg: example.com/baton/internal/notify, desc: imports point downward}
            - {pkg: example.com/baton/internal/source, desc: imports point downward}
        bus-client:
          files: ["**/internal/bus/*.go", "!$test"]
          deny:
            - {pkg: github.com/nats-io/nats-server, desc: internal/host runs the server}
        runtime:
          files: ["**/internal/{acp,agent,backup,control,coordinator,labeller,landing,notify,pickup,source,transcript}/*.go", "!$test"]
          deny:
            - {pkg: example.com/baton$, desc: imports point downward}
            - {pkg: example.com/baton/cmd, desc: imports point downward}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
