# In the manner of ROOT: every push is built on each platform, and a committer can build one
# again with other CMake flags. The job and parameter names are illustrations.
apiVersion: ci-bot/v1
kind: Project
spec:
  repository: root-project/root
  mentions: [phsft-bot]
  phrases:
    "@phsft-bot build": run ci
    "@phsft-bot build on {platform}": "run ci [root/{platform}]"
    # A build with other flags is a trial, so it cannot stand in for the usual one.
    "@phsft-bot build with flags {flag}": "try [all] with {flag}"
    "@phsft-bot build on {platform} with flags {flag}": "try [root/{platform}] with {flag}"
    "@phsft-bot build on {platform} with flags {flag} {other}": "try [root/{platform}] with {flag} {other}"
  options:
    cmake: [clad, imt, roofit, "builtin_*", CMAKE_CXX_STANDARD]
  cmake: {CMAKE_BUILD_TYPE: Release, clad: true}
  jenkins: {path: "root-pullrequests-build"}
  axes:
    platform: {mac11: {}, ubuntu2004: {}, windows10: {}}   # sent as the parameter PLATFORM
  jobs:
    - name: root
      matrix: {platform: [mac11, ubuntu2004, windows10]}
