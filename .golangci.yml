version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocognit
    - misspell
    - modernize
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    gocognit:
      min-complexity: 35
    misspell:
      ignore-rules: [cancelled, cancelling]
    staticcheck:
      # Errors are sentences for users, and some begin with a proper name.
      checks: [all, -ST1005, -QF1008]
    depguard:
      rules:
        attach:
          files: ["**/attach/**", "!$test"]
          deny:
            - {pkg: gander/providers, desc: attach is a bottom layer}
            - {pkg: gander/store, desc: attach is a bottom layer}
        providers:
          files: ["**/providers/**", "!$test"]
          deny:
            - {pkg: gander/attach, desc: providers know nothing of storage}
            - {pkg: gander/store, desc: providers know nothing of storage}
        store:
          files: ["**/store/**", "!$test"]
          deny:
            - {pkg: gander/providers, desc: store knows only attach}
        below-session:
          files: ["**/attach/**", "**/providers/**", "**/store/**", "!$test"]
          deny:
            - {pkg: gander/session, desc: session sits above this package}
        engine:
          files: ["**/attach/**", "**/providers/**", "**/store/**", "**/session/**", "!$test"]
          deny:
            - {pkg: gander/ui, desc: the engine knows nothing of terminals}
            - {pkg: gander/internal/cli, desc: the engine knows nothing of terminals}
            - {pkg: gander/internal/config, desc: the engine takes options and reads no config}
            - {pkg: charm.land/bubbletea, desc: the engine knows nothing of terminals}
        ui:
          files: ["**/ui/**", "!$test"]
          deny:
            - {pkg: gander/internal/cli, desc: the command line starts the screen}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [gander]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
