version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nolintlint, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # Closing what was only read loses nothing.
      exclude-functions:
        - (*os.File).Close
        - (*database/sql.Rows).Close
        - (*database/sql.Conn).Close
        - (io.ReadCloser).Close
        - (net.Listener).Close
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
