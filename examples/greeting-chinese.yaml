# A greeting in the project's own words, and commands in Kubernetes's spelling too.
apiVersion: ci-bot/v1
kind: Project
metadata:
  name: library
spec:
  repository: owner/library
  slashCommands: true
  greeting: |
    @{author}，感谢提交 PR！所有 CI 任务通过后才能合并。

    - 重新运行全部任务：`{bot} run ci`
    - 只运行失败的任务：`{bot} run ci [failed]` 或 `/retest`

    可用任务：{jobs}
  jenkins:
    path: "library/{job}"
  jobs:
    - name: unit
    - name: gpu
