# Options like XGBoost's: CUDA, NCCL linked or loaded by dlopen, and sanitizers.
apiVersion: ci-bot/v1
kind: Project
metadata:
  name: xgboost
spec:
  repository: dmlc/xgboost
  jenkins:
    path: "xgboost/{job}"
  axes:
    nccl:
      none: {cmake: {USE_NCCL: false}}
      linked: {cmake: {USE_NCCL: true, USE_DLOPEN_NCCL: false}, only: {os: linux}}
      dlopen: {cmake: {USE_NCCL: true, USE_DLOPEN_NCCL: true}, only: {os: linux}}
  jobs:
    - name: cpu
      labels: {os: linux}
    - name: sanitizers
      labels: {os: linux}
      # The semicolons are safe as long as the Jenkinsfile passes CMAKE_ARGS as a variable.
      cmake: {USE_SANITIZER: true, ENABLED_SANITIZERS: "address;leak;undefined"}
    - name: cuda
      labels: {os: linux}
      needs: [cpu]
      matrix: {nccl: [none, linked, dlopen]}
      cmake: {USE_CUDA: true}
      maxConcurrent: 4
      paths: {exclude: ["doc/**", "**/*.md"]}
    - name: windows-cuda
      labels: {os: windows}
      matrix: {nccl: [none, linked, dlopen]}
      cmake: {USE_CUDA: true}
