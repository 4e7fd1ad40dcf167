# In the manner of Node.js: a label starts CI, triagers may start it but not merge, and one
# umbrella job fans out to the platforms. The job and parameter names are illustrations.
apiVersion: ci-bot/v1
kind: Project
spec:
  repository: nodejs/node
  trigger: manual                 # nothing runs until somebody asks
  access:
    triagers: {permission: triage}
  pullLabels:
    commands:
      request-ci: run ci
      resume-ci: run ci [failed]
    block: [blocked]
  gate: {minAge: 48h}             # so that every time zone can review
  parameters:
    PR_ID: "{pr}"
    COMMIT_SHA_CHECK: "{sha}"
  jenkins: {path: "node-{job}"}
  jobs:
    - name: test-pull-request
      who: triager                # an author asks a triager, who reads the change first
      # The last build of this commit, if there is one. The job repeats only what failed there.
      parameters: {RESUME_FROM: "{previous}"}
    - name: test-v8
      who: triager
      pullLabels: ["v8 engine"]   # required once a pull request has had this label
    - name: stress                # @bot try [stress] with test=parallel/test-fs-watch times=500
      who: triager
      trigger: manual
      options:
        who: triager
        parameters: {test: RUN_TESTS, times: RUN_TIMES}
