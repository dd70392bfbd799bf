version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    depguard:
      # Imports point one way: dsl, nodes, engine, store, value.
      rules:
        value:
          files: ["**/engine/value/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/graphrun/graphrun/internal/storage/wire]
        store:
          files: ["**/engine/store/**", "!$test"]
          deny:
            - {pkg: github.com/graphrun/graphrun/engine$, desc: a store keeps bytes and knows nothing of runs}
            - {pkg: github.com/graphrun/graphrun/nodes, desc: imports point down}
            - {pkg: github.com/graphrun/graphrun/dsl, desc: imports point down}
        engine:
          files: ["**/engine/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/google/uuid
            - github.com/graphrun/graphrun/engine/store$
            - github.com/graphrun/graphrun/engine/value
            - github.com/graphrun/graphrun/internal/text/answer
            - github.com/graphrun/graphrun/internal/text/spell
            - github.com/graphrun/graphrun/internal/storage/wire
        nodes:
          files: ["**/nodes/**", "!$test"]
          deny:
            - {pkg: github.com/graphrun/graphrun/dsl, desc: nodes reach the compiler through Builder}
            - {pkg: github.com/graphrun/graphrun/internal/lang/syntax, desc: nodes reach the compiler through Builder}
            - {pkg: github.com/graphrun/graphrun/internal/lang/exprs, desc: nodes reach the compiler through Builder}
            - {pkg: github.com/graphrun/graphrun/internal/connect/model$, desc: nodes reach models through Model}
        mocks:
          files: ["!$test", "!**/bench/**", "!**/servertest/**"]
          deny:
            - {pkg: github.com/graphrun/graphrun/internal/testkit/modeltest, desc: the mock model is for tests only}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
