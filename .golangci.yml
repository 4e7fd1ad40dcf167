version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, misspell, nolintlint, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # Closing what was only read loses nothing.
      exclude-functions:
        - (*os.File).Close
        - (*database/sql.Rows).Close
        - (*database/sql.Conn).Close
        - (io.ReadCloser).Close
        - (net.Listener).Close
    # Imports point down the list in docs/architecture.md. Each rule names all of ours that a package may import.
    depguard:
      rules:
        doctor:
          files: ["**/internal/doctor/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/authz$, ci-bot/internal/ci$, ci-bot/internal/config$, ci-bot/internal/github$, ci-bot/internal/jenkins$, ci-bot/internal/matrix$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        importer:
          files: ["**/internal/importer/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/ci$, ci-bot/internal/config$, ci-bot/internal/jenkins$, ci-bot/internal/matrix$, ci-bot/internal/names$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        web:
          files: ["**/internal/web/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/ci$, ci-bot/internal/config$, ci-bot/internal/github$, ci-bot/internal/matrix$, ci-bot/internal/report$, ci-bot/internal/store$, ci-bot/internal/view$, ci-bot/internal/authz$, ci-bot/internal/commands$, ci-bot/internal/signin$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        signin:
          files: ["**/internal/signin/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/authz$, ci-bot/internal/call$, ci-bot/internal/github$, ci-bot/internal/matrix$, ci-bot/internal/store$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        metrics:
          files: ["**/internal/metrics/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/ci$, ci-bot/internal/commands$, ci-bot/internal/github$, ci-bot/internal/store$, ci-bot/internal/webhook$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        webhook:
          files: ["**/internal/webhook/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/ci$, ci-bot/internal/github$, ci-bot/internal/matrix$, ci-bot/internal/store$, ci-bot/internal/config$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        watch:
          files: ["**/internal/watch/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/ci$, ci-bot/internal/config$, ci-bot/internal/github$, ci-bot/internal/matrix$, ci-bot/internal/store$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        controller:
          files: ["**/internal/controller/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/authz$, ci-bot/internal/ci$, ci-bot/internal/matrix$, ci-bot/internal/report$, ci-bot/internal/store$, ci-bot/internal/throttle$, ci-bot/internal/commands$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        publish:
          files: ["**/internal/publish/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/authz$, ci-bot/internal/ci$, ci-bot/internal/matrix$, ci-bot/internal/report$, ci-bot/internal/store$, ci-bot/internal/config$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        examine:
          files: ["**/internal/examine/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/artifact$, ci-bot/internal/ci$, ci-bot/internal/config$, ci-bot/internal/diagnose$, ci-bot/internal/jenkins$, ci-bot/internal/matrix$, ci-bot/internal/store$, ci-bot/internal/throttle$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        store:
          files: ["**/internal/store/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/ci$, ci-bot/internal/report$, ci-bot/internal/commands$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        github:
          files: ["**/internal/github/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/authz$, ci-bot/internal/ci$, ci-bot/internal/commands$, ci-bot/internal/config$, ci-bot/internal/report$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        jenkins:
          files: ["**/internal/jenkins/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/throttle$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        view:
          files: ["**/internal/view/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/bisect$, ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/ci$, ci-bot/internal/commands$, ci-bot/internal/config$, ci-bot/internal/matrix$, ci-bot/internal/report$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        report:
          files: ["**/internal/report/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/bisect$, ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/authz$, ci-bot/internal/ci$, ci-bot/internal/commands$, ci-bot/internal/config$, ci-bot/internal/diagnose$, ci-bot/internal/matrix$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        ci:
          files: ["**/internal/ci/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/bisect$, ci-bot/internal/build$, ci-bot/internal/call$, ci-bot/internal/authz$, ci-bot/internal/commands$, ci-bot/internal/config$, ci-bot/internal/matrix$, ci-bot/internal/names$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        bisect:
          files: ["**/internal/bisect/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: ci-bot/, desc: imports point down}]
        build:
          files: ["**/internal/build/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/call$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        authz:
          files: ["**/internal/authz/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/commands$, ci-bot/internal/config$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        matrix:
          files: ["**/internal/matrix/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/commands$, ci-bot/internal/config$, ci-bot/internal/names$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        config:
          files: ["**/internal/config/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/commands$, ci-bot/internal/names$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        leaves:
          files: ["**/internal/diagnose/*.go", "**/internal/artifact/*.go", "**/internal/commands/*.go", "**/internal/names/*.go", "**/internal/throttle/*.go", "**/internal/call/*.go", "**/internal/standin/*/*.go", "!$test"]
          list-mode: lax
          allow: [ci-bot/internal/standin/git$]
          deny: [{pkg: ci-bot/, desc: imports point down}]
        no-io:
          files: ["**/internal/view/*.go", "**/internal/report/*.go", "**/internal/diagnose/*.go", "**/internal/artifact/*.go", "**/internal/ci/*.go", "**/internal/build/*.go", "**/internal/call/*.go", "**/internal/authz/*.go", "**/internal/commands/*.go", "**/internal/matrix/*.go", "**/internal/config/*.go", "**/internal/names/*.go", "!$test", "!**/internal/config/read.go"]
          deny:
            - {pkg: "os", desc: "the rules do no I/O"}
            - {pkg: "net$", desc: "the rules do no I/O"}
            - {pkg: "net/http", desc: "the rules do no I/O"}
            - {pkg: "database/sql", desc: "the rules do no I/O"}
            - {pkg: "log", desc: "the rules do no I/O"}
            - {pkg: "syscall", desc: "the rules do no I/O"}
            - {pkg: "io/fs", desc: "the rules do no I/O"}
            - {pkg: "math/rand", desc: "the rules give the same for the same"}
            - {pkg: "crypto/rand", desc: "the rules give the same for the same"}
        go-github:
          files: [$all, "!**/internal/github/*.go"]
          deny:
            - {pkg: "github.com/google/go-github", desc: "outside types stop at the door"}
        gojenkins:
          files: [$all, "!**/internal/jenkins/*.go"]
          deny:
            - {pkg: "github.com/bndr/gojenkins", desc: "outside types stop at the door"}
        stand-ins:
          files: ["**/internal/app/*.go", "**/cmd/ci-bot/*.go", "!$test"]
          deny:
            - {pkg: "ci-bot/internal/standin", desc: "only the demo and tests have stand-ins"}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer)$', msg: the rules are told the time}
        - {pattern: '^fmt\.Print', msg: the rules do no I/O}
  exclusions:
    rules:
      - {linters: [forbidigo], path-except: 'internal/(view|report|diagnose|artifact|ci|build|call|authz|commands|matrix|config|names)/'}
      - {linters: [forbidigo], path: _test\.go}
      # The one reading of a clock: a last limit on the time that a hostile binary's names can take.
      - {linters: [forbidigo], path: internal/artifact/demangle\.go}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
