package e2e

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"ci-bot/internal/standin/jenkins"
)

func TestAStageGetsItsNeedsBuildAndTheSummaryLinksToItsFiles(t *testing.T) {
	w := running(t, `
  jenkins: {path: "ci/{job}"}
  jobs:
    - name: unit
      artifacts: [{path: "dist/tool chain (#{pr}).tar.gz", link: true}, {path: lib.so}]
    - name: matrix
      needs: [unit]
      parameters: {UPSTREAM: "{needs.unit}"}
      artifacts: [{configuration: os=linux, path: sdk.zip, link: true}]
`)
	w.jenkins.SetJob("ci/matrix", jenkins.Job{Matrix: true, Parameters: jenkins.Strings("CI_BOT_RUN", "HEAD_SHA", "UPSTREAM")})
	pr := w.openPR()
	first := w.awaitBuilds(1)[0]
	w.jenkins.SetOutput(first.Job, first.Number, jenkins.Output{Artifacts: map[string][]byte{"dist/tool chain (#1).tar.gz": []byte("the toolchain"), "lib.so": {1}}})
	w.finish("unit", "SUCCESS")
	equal(t, "the build to copy from", w.awaitBuilds(2)[1].Parameters["UPSTREAM"], strconv.Itoa(first.Number))
	w.jenkins.RunConfiguration("ci/matrix", 1, "os=linux", "SUCCESS", jenkins.Output{Artifacts: map[string][]byte{"sdk.zip": []byte("the SDK")}})
	w.jenkins.Finish("ci/matrix", 1, "SUCCESS")

	summary := pr.awaitSummary("| `lib.so` |", "sdk.zip`](").Body
	for name, content := range map[string]string{"dist/tool chain (#1).tar.gz": "the toolchain", "os=linux » sdk.zip": "the SDK"} {
		_, rest, _ := strings.Cut(summary, "[`"+name+"`](<"+w.jenkinsURL)
		path, _, _ := strings.Cut(rest, ">)")
		request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/jenkins"+path, nil), httptest.NewRecorder()
		request.SetBasicAuth("robot", jenkinsToken)
		w.jenkins.ServeHTTP(answer, request)
		equal(t, "what the link to "+name+" leads to", answer.Body.String(), content)
	}
}
