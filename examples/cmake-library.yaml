# A C++ library, built shared and static by one Jenkins job that runs the Jenkinsfile in this folder.
apiVersion: ci-bot/v1
kind: Project
metadata:
  name: stats
spec:
  repository: owner/name
  branches: [master]   # its builds give the sizes that maxGrowth compares with
  jenkins:
    path: "stats/{job}"
  cmake: {CMAKE_BUILD_TYPE: Release}
  axes:
    linkage:
      shared: {cmake: {BUILD_SHARED_LIBS: true}}
      static: {cmake: {BUILD_SHARED_LIBS: false}}
  jobs:
    - name: lib
      matrix: {linkage: [shared, static]}
      timeout: 30m
      artifacts:
        - when: {linkage: shared}
          path: build/libstats.so
          maxSize: 5MB
          maxGrowth: 100kB
          exports: [stats_version, "stats::Mean(*"]
          defines: ["stats::*"]
        - when: {linkage: static}
          path: build/libstats.a
          maxGrowth: 100kB
          defines: ["stats::*"]
