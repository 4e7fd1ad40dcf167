# MXNet's Jenkins as it ran under mxnet-bot, unchanged: a multibranch project for each
# job, started on push by a launcher job, and each posting its own status.
apiVersion: ci-bot/v1
kind: Project
metadata:
  name: mxnet
spec:
  repository: apache/mxnet
  mentions: [mxnet-bot]
  trigger: jenkins   # ci-bot adopts Jenkins's builds, and starts only what people ask for
  statuses: gate     # and writes only ci-bot/gate
  statusPrefix: ci/jenkins/mxnet-validation   # so that a command can name a status
  access:
    committers: {teams: [apache/mxnet-committers]}
  jenkins:
    path: "mxnet-validation/{job}/{ref}"
  jobs:
    - name: sanity
    - name: centos-cpu
    - name: centos-gpu
    - name: clang
    - name: edge
    - name: miscellaneous
    - name: unix-cpu
    - name: unix-gpu
    - name: website
    - name: windows-cpu
    - name: windows-gpu
