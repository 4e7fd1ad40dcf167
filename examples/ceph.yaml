# In the manner of Ceph: phrases with no mention, and jobs that test a pull request merged with
# its base as that is today. The job and parameter names are illustrations.
apiVersion: ci-bot/v1
kind: Project
spec:
  repository: ceph/ceph
  phrases:
    "jenkins retest this please": run ci
    "jenkins test {job}": "run ci [{job}]"
    "jenkins test make check": run ci [make-check/x86_64]
    "jenkins test make check arm64": run ci [make-check/arm64]
    "jenkins test {store} perf": "run ci [perf/{store}]"
  parameters:
    PULL_ID: "{pr}"
    PULL_COMMIT: "{sha}"
    MERGE_WITH: "{baseSha}"       # the base's tip when the build is asked for
  jenkins: {path: "ceph-{job}"}
  axes:
    arch: {x86_64: {}, arm64: {}}
    store: {classic: {}, crimson: {}}
  jobs:
    - name: signed
    - name: make-check
      matrix: {arch: [x86_64, arm64]}
    - name: api
    - name: docs
      paths: {include: ["doc/**"]}
    - name: perf                  # reports, and keeps no gate closed
      trigger: manual
      matrix: {store: [classic, crimson]}
