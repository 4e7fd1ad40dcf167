# In the manner of Eclipse OpenJ9: a committer picks from 120 variants, and what they picked must
# pass. The platforms, and the job and parameter names, are illustrations.
apiVersion: ci-bot/v1
kind: Project
spec:
  repository: eclipse-openj9/openj9
  phrases:                        # Jenkins test sanity xlinux,plinux jdk11,jdk17
    "jenkins compile {platform} {jdk}": "run ci [compile/{platform}/{jdk}]"
    "jenkins test {level} {platform} {jdk}": "run ci [{level}/{platform}/{jdk}]"
    "jenkins test {level} {platform} {jdk} depends {pull}": "run ci [{level}/{platform}/{jdk}] with {pull}"
    "jenkins copyright check": run ci [copyright]
    "jenkins line endings check": run ci [line-endings]
  companions:                     # the gate then waits for that pull request to merge
    eclipse-omr/omr: OMR_SHA
  jenkins: {path: "openj9/{job}"}
  axes:                           # sent as PLATFORM and JDK
    platform:
      xlinux: {}
      plinux: {}
      zlinux: {}
      alinux64: {}
      aix: {}
      win: {}
      osx: {}
      amac: {}
    jdk: {jdk8: {}, jdk11: {}, jdk17: {}, jdk21: {}, jdk25: {}}
  jobs:
    - name: copyright             # these two run on every push
    - name: line-endings
    - &picked
      name: compile
      required: whenRun           # runs only when named, and must then pass on each later push too
      who: committer
      matrix:
        platform: [xlinux, plinux, zlinux, alinux64, aix, win, osx, amac]
        jdk: [jdk8, jdk11, jdk17, jdk21, jdk25]
    - <<: *picked
      name: sanity
      replaces: [compile]         # a test compiles first, so its pass stands in for that
    - <<: *picked
      name: extended
      replaces: [compile]
