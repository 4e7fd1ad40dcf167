# In the manner of Swift: a full test stands in for the smoke test, one phrase tests and merges, and
# a change can span repositories. The job and parameter names are illustrations.
apiVersion: ci-bot/v1
kind: Project
spec:
  repository: swiftlang/swift
  mentions: [swift-ci]
  trigger: manual
  phrases:
    "@swift-ci please smoke test": run ci [smoke]
    "@swift-ci please smoke test {os} platform": "run ci [smoke/{os}]"
    "@swift-ci please smoke test and merge": ["run ci [smoke]", merge]
    "@swift-ci please test": run ci [full]
    "@swift-ci please test {os} platform": "run ci [full/{os}]"
    "@swift-ci please test and merge": ["run ci [full]", merge]
    "@swift-ci please test with following pull request: {pull}": "run ci [full] with {pull}"
    "@swift-ci please build toolchain {os} platform": "run ci [toolchain/{os}]"
  companions:                     # each job checks these out, at their branches' tips by default
    swiftlang/llvm-project: LLVM_SHA
    swiftlang/swift-syntax: SYNTAX_SHA
  jenkins: {path: "swift-PR-{job}-{os}"}
  axes:
    os: {macos: {}, linux: {}}
  jobs:
    - name: smoke
      who: committer
      matrix: {os: [macos, linux]}
    - name: full
      who: committer
      matrix: {os: [macos, linux]}
      trigger: manual
      required: whenRun
      replaces: [smoke]           # on the same system
    - name: toolchain
      who: committer
      matrix: {os: [macos, linux]}
      trigger: manual
      artifacts: [{path: "swift-{os}.tar.gz", link: true}]
