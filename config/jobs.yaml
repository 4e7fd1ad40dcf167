# yaml-language-server: $schema=./jobs.schema.json
# MXNet's validation jobs, and a tour of the format. docs/config.md lists every key.
#
#   ci-bot validate                          check this file
#   ci-bot plan                              list every variant, and what Jenkins is sent
#   ci-bot plan '@bot run ci [*/static]'     see what a comment would start
#
# Only repository, jenkins.path and the jobs' names are required.
apiVersion: ci-bot/v1
kind: Project
metadata:
  name: mxnet
spec:
  repository: apache/mxnet

  # Names that ci-bot answers to, beside its own account's.
  mentions: [bot, mxnet-bot]

  # auto: build when a pull request is opened or pushed to (drafts wait for a command).
  # manual: build on command only. jenkins: Jenkins starts builds, and ci-bot adopts them.
  trigger: auto

  # A variant's commit status is <statusPrefix>/<variant>.
  statusPrefix: ci/jenkins/mxnet-validation

  # Besides its author, these people may start and stop a pull request's builds.
  # Any one of users, teams and permission is enough. Admins are committers too.
  access:
    admins:
      users: [ci-admin]
      teams: [apache/mxnet-ci-admins]
    committers:
      teams: [apache/mxnet-committers]
      permission: write
    # To build an outsider's commit only after a committer's `@bot ok <commit id>`:
    # forks: approve

  # The gate is green once every required variant has passed. It can ask for more:
  # gate:
  #   require: [macosx-x86_64]   # other systems' statuses or check runs
  #   maxAge: 168h               # an older pass no longer counts

  # How `@bot merge` merges: merge, squash or rebase.
  merge: {method: squash}

  # To build these on every push too; the last is GitHub's merge queue:
  # branches: [master, "v1.*", "gh-readonly-queue/**"]

  # To find the commit that broke one of them, and rerun the pull requests that it held up:
  # breakages: {find: true, rerun: true}

  # The Jenkins job's full name, folders included. Here each job below is one
  # parameterised Jenkins job for all pull requests. It must declare the string
  # parameters HEAD_SHA and CMAKE_ARGS, and should declare CI_BOT_RUN.
  #
  # A path that ends in {ref} is a multibranch project, and must hold every axis:
  #   path: "mxnet-validation/{job}-{linkage}/{ref}"
  # The placeholders are {job}, {ref}, {pr}, {sha}, {base}, {baseSha} and each axis.
  jenkins:
    path: "mxnet-validation/{job}"

  # cmake flags reach the build as CMAKE_ARGS; true and false become ON and OFF.
  # They may stand here, on a job or on an axis value, and the later of these wins.
  cmake:
    CMAKE_BUILD_TYPE: RelWithDebInfo

  # To let committers try other flags with no commit, in builds that do not count
  # (@bot try [edge] with -DUSE_OPENCV=OFF):
  # options: {cmake: ["USE_*"]}

  # An axis is a way to vary a build. A job picks values in its matrix, and gets
  # one variant for each combination: unix-gpu/shared, unix-gpu/static.
  axes:
    linkage:
      shared:
        cmake: {MXNET_BUILD_SHARED_LIBS: true}
      static:
        cmake: {MXNET_BUILD_SHARED_LIBS: false}
        only: {os: linux}   # left out for jobs without this label

  jobs:
    - name: sanity
      labels: {os: linux}   # for `only`, and for commands: @bot run ci [os=linux]
      matrix: {linkage: [shared, static]}
      timeout: 1h           # from the build's start; the default is none

    - name: unix-cpu
      labels: {os: linux}
      matrix: {linkage: [shared, static]}
      cmake: {USE_CUDA: false}
      timeout: 6h
      # To check what the build archives:
      # artifacts:
      #   - {when: {linkage: shared}, path: build/libmxnet.so, maxSize: 300MB, maxGrowth: 5%,
      #      exports: [MXGetLastError], defines: ["mxnet::*"]}

    - name: unix-gpu
      labels: {os: linux}
      matrix: {linkage: [shared, static]}
      cmake: {USE_CUDA: true}
      timeout: 8h
      # To spare the GPU machines, wait until sanity passes with the same linkage:
      # needs: [sanity]

    - name: centos-cpu
      labels: {os: linux}
      matrix: {linkage: [shared, static]}
      cmake: {USE_CUDA: false}
      timeout: 6h

    - name: centos-gpu
      labels: {os: linux}
      matrix: {linkage: [shared, static]}
      cmake: {USE_CUDA: true}
      timeout: 8h
      # To drop single combinations from a matrix:
      # exclude: [{linkage: static}]

    - name: clang
      labels: {os: linux}
      matrix: {linkage: [shared, static]}
      cmake: {CMAKE_C_COMPILER: clang, CMAKE_CXX_COMPILER: clang++}
      timeout: 4h

    - name: edge
      labels: {os: linux}
      matrix: {linkage: [shared, static]}
      timeout: 4h
      # A job that lives elsewhere in Jenkins, with parameter names of its own:
      # jenkins: {path: "devices/edge"}
      # parameters: {GIT_REFERENCE: "{sha}", PR_ID: "{pr}"}

    - name: miscellaneous
      labels: {os: linux}
      matrix: {linkage: [shared, static]}
      timeout: 4h
      # To count Jenkins's UNSTABLE as a pass:
      # unstable: pass

    - name: website
      labels: {os: linux}
      matrix: {linkage: [shared, static]}
      timeout: 3h
      # To run and report it, but keep it out of the gate:
      # optional: true
      # To spare machines: only into master, only when these change, two at a time.
      # branches: [master]
      # paths: {include: ["docs/**"]}
      # maxConcurrent: 2

    # `only` leaves these two with the shared variant alone.
    - name: windows-cpu
      labels: {os: windows}
      matrix: {linkage: [shared, static]}
      cmake: {USE_CUDA: false}
      timeout: 6h

    - name: windows-gpu
      labels: {os: windows}
      matrix: {linkage: [shared, static]}
      cmake: {USE_CUDA: true}
      timeout: 8h
