version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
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
      # Each layer lists the packages of this module that it may import.
      rules:
        app:
          files: ["**/internal/app/**", "!$test"]
          deny:
            - {pkg: github.com/graphrun/graphrun/engine/store/, desc: only the service opens a store}
            - {pkg: github.com/graphrun/graphrun/internal/storage/, desc: only the service opens a store}
        service:
          files: ["**/internal/service/**", "!$test"]
          deny:
            - {pkg: github.com/graphrun/graphrun/internal/app/, desc: imports point down}
        dsl:
          files: ["**/dsl/**", "!$test"]
          deny:
            - {pkg: github.com/graphrun/graphrun/internal/app/, desc: imports point down}
            - {pkg: github.com/graphrun/graphrun/internal/service, desc: imports point down}
        lang:
          files: ["**/internal/lang/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/graphrun/graphrun/, desc: "imports point down, as docs/architecture.md shows"}
          allow:
            - github.com/graphrun/graphrun/internal/lang/
            - github.com/graphrun/graphrun/docs/reference
            - github.com/graphrun/graphrun/internal/connect/modelapi
            - github.com/graphrun/graphrun/nodes
            - github.com/graphrun/graphrun/engine$
            - github.com/graphrun/graphrun/internal/routing
            - github.com/graphrun/graphrun/engine/value
            - github.com/graphrun/graphrun/internal/text/
            - github.com/graphrun/graphrun/internal/lists
        nodes:
          files: ["**/nodes/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/graphrun/graphrun/, desc: "imports point down, as docs/architecture.md shows"}
          allow:
            - github.com/graphrun/graphrun/internal/connect/modelapi
            - github.com/graphrun/graphrun/internal/connect/toolcall
            - github.com/graphrun/graphrun/internal/search/classify
            - github.com/graphrun/graphrun/internal/search/document$
            - github.com/graphrun/graphrun/internal/search/followup
            - github.com/graphrun/graphrun/internal/search/memory
            - github.com/graphrun/graphrun/internal/search/searchapi
            - github.com/graphrun/graphrun/engine$
            - github.com/graphrun/graphrun/engine/store$
            - github.com/graphrun/graphrun/engine/value
            - github.com/graphrun/graphrun/internal/text/
            - github.com/graphrun/graphrun/internal/lists
        connect:
          files: ["**/internal/connect/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/graphrun/graphrun/, desc: "imports point down, as docs/architecture.md shows"}
          allow:
            - github.com/graphrun/graphrun/internal/connect/
            - github.com/graphrun/graphrun/engine$
            - github.com/graphrun/graphrun/engine/value
            - github.com/graphrun/graphrun/internal/text/
            - github.com/graphrun/graphrun/internal/lists
            - github.com/graphrun/graphrun/internal/timeout
        search:
          files: ["**/internal/search/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/graphrun/graphrun/, desc: "imports point down, as docs/architecture.md shows"}
          allow:
            - github.com/graphrun/graphrun/internal/search/
            - github.com/graphrun/graphrun/internal/connect/modelapi
            - github.com/graphrun/graphrun/engine/store$
            - github.com/graphrun/graphrun/internal/storage/
            - github.com/graphrun/graphrun/engine/value
            - github.com/graphrun/graphrun/internal/text/
            - github.com/graphrun/graphrun/internal/lists
        engine:
          files: ["**/engine/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/google/uuid
            - github.com/graphrun/graphrun/engine/store$
            - github.com/graphrun/graphrun/internal/routing
            - github.com/graphrun/graphrun/internal/storage/codec
            - github.com/graphrun/graphrun/internal/storage/filestore
            - github.com/graphrun/graphrun/internal/storage/labels
            - github.com/graphrun/graphrun/internal/storage/pace
            - github.com/graphrun/graphrun/internal/storage/wire
            - github.com/graphrun/graphrun/engine/value
            - github.com/graphrun/graphrun/internal/text/
            - github.com/graphrun/graphrun/internal/lists
            - github.com/graphrun/graphrun/internal/timeout
        storage:
          files: ["**/engine/store/**", "**/internal/storage/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/graphrun/graphrun/, desc: "imports point down, as docs/architecture.md shows"}
          allow:
            - github.com/graphrun/graphrun/engine/store
            - github.com/graphrun/graphrun/internal/storage/
            - github.com/graphrun/graphrun/engine/value
            - github.com/graphrun/graphrun/internal/text/
            - github.com/graphrun/graphrun/internal/lists
        text:
          files: ["**/internal/text/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/graphrun/graphrun/, desc: "imports point down, as docs/architecture.md shows"}
          allow:
            - github.com/graphrun/graphrun/engine/value
            - github.com/graphrun/graphrun/internal/text/
            - github.com/graphrun/graphrun/internal/lists
        leaves:
          files: ["**/engine/value/**", "**/internal/routing/**", "**/internal/timeout/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
        testkit:
          files: ["!$test", "!**/bench/**", "!**/internal/testkit/**"]
          deny:
            - {pkg: github.com/graphrun/graphrun/internal/testkit/, desc: mocks are for tests only}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^(engine\.New(Runner|Threads)|store\.InMemory)$', msg: front ends go through internal/service}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: ^internal/app/}
      - {linters: [forbidigo], path: _test\.go$}

formatters:
  enable: [gofmt]
