# Existing Jenkins jobs that keep their own parameter names.
apiVersion: ci-bot/v1
kind: Project
metadata:
  name: library
spec:
  repository: owner/library
  parameters:
    GIT_REFERENCE: "{sha}"
    PR_ID: "{pr}"
    TARGET_BRANCH: "{base}"
  jenkins:
    path: "library-{job}"
  jobs:
    - name: test
    - name: benchmark
      trigger: manual   # only by name: @bot run ci [benchmark]
      who: committer
