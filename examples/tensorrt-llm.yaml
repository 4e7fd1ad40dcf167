# In the manner of TensorRT-LLM: GPUs are scarce, so a committer starts CI with "/bot run", and can
# try a few stages first. The job and parameter names are illustrations.
apiVersion: ci-bot/v1
kind: Project
spec:
  repository: NVIDIA/TensorRT-LLM
  trigger: manual
  branches: [main]
  phrases:
    "/bot run": run ci
    "/bot run --post-merge": run ci [all, post-merge]
    # Part of the tests proves nothing about the whole, so these are trials and never count.
    "/bot run --stage-list {stages}": "try [test] with stages={stages}"
    "/bot run --gpu-type {gpus}": "try [test] with gpus={gpus}"
    "/bot kill": cancel
    "/bot --help": help
  jenkins: {path: "llm/{job}"}
  jobs:
    - name: test
      who: committer
      maxConcurrent: 20
      # After a push that changes only the docs, "/bot run" keeps the last day's pass and takes no GPU.
      paths: {exclude: ["docs/**", "**/*.md"]}
      reuse: true
      options:
        parameters: {stages: STAGE_LIST, gpus: GPU_TYPE}
    - name: post-merge            # the long tests run after each merge
      runOn: [pushes]
      required: whenRun           # a committer may ask for them on a pull request, where they must then pass
