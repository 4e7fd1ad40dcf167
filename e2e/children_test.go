package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"ci-bot/internal/standin/jenkins"
)

// childFails has a running build of ci/unit start a build of another job, which fails with this log.
func (w *world) childFails(parent int, job, log string) {
	w.jenkins.SetJob(job, jenkins.Job{})
	number := w.jenkins.StartChild("ci/unit", parent, job)
	w.jenkins.SetOutput(job, number, jenkins.Output{Log: log})
	w.jenkins.Finish(job, number, "FAILURE")
}

func TestAChildsFailureIsExplainedAndItsMachinesIsRetried(t *testing.T) {
	w := running(t, "  failures: {retries: 2}\n"+oneJob)
	pr := w.openPR()
	w.awaitBuilds(1)
	w.childFails(1, "ci/compile", "java.io.IOException: No space left on device")
	w.jenkins.Finish("ci/unit", 1, "FAILURE")

	w.awaitBuilds(3)
	w.childFails(2, "ci/package", "java.io.IOException: No space left on device")
	w.childFails(2, "ci/compile", missingHeader("cuda.h", "a.cc:1:1"))
	w.childFails(2, "private/sign", missingHeader("signing_key.h", "a.cc:1:1"))
	w.jenkins.Finish("ci/unit", 2, "FAILURE")
	summary := pr.awaitSummary("cuda.h: No such file", w.jenkinsURL+"/job/ci/job/compile/2/", w.jenkinsURL+"/job/private/job/sign/1/")
	equal(t, "a log from another folder shows", strings.Contains(summary.Body, "signing_key"), false)
	pr.settle()
	w.awaitBuilds(6)
	w.neverGreen(pr.sha())
}

func TestAMatrixProjectsRunsAreExplainedAndTheirFilesChecked(t *testing.T) {
	w := running(t, manual+"  jenkins: {path: ci/matrix}\n  jobs: [{name: unit, artifacts: [{configuration: os=linux, path: lib.so, maxSize: 1kB}]}]\n")
	w.jenkins.SetJob("ci/matrix", jenkins.Job{Matrix: true, Parameters: standard})
	pr := w.openPR()
	pr.say("author", "@bot run ci")
	w.awaitBuilds(1)
	w.jenkins.RunConfiguration("ci/matrix", 1, "os=linux", "SUCCESS", jenkins.Output{})
	w.jenkins.RunConfiguration("ci/matrix", 1, "os=mac", "FAILURE", jenkins.Output{Log: missingHeader("omp.h", "a.cc:1:1")})
	w.jenkins.Finish("ci/matrix", 1, "FAILURE")
	const page = "/job/ci/job/matrix/1/os=mac/"
	pr.awaitSummary("omp.h: No such file", w.jenkinsURL+page)
	shown := httptest.NewRecorder()
	w.jenkins.ServeHTTP(shown, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/jenkins"+page, nil))
	contains(t, shown.Body.String(), "omp.h")

	pr.say("author", "@bot run ci")
	w.awaitBuilds(2)
	w.jenkins.RunConfiguration("ci/matrix", 2, "os=linux", "SUCCESS", jenkins.Output{Artifacts: map[string][]byte{"lib.so": make([]byte, 2000)}})
	w.jenkins.Finish("ci/matrix", 2, "SUCCESS")
	pr.awaitStatus("unit", "failure", "os=linux » lib.so: 2 kB is over the maxSize")
}

func TestTheRealRunAndATrialEachLinkToTheirOwnChildsFile(t *testing.T) {
	w := running(t, "  jenkins: {path: ci/unit}\n  options: {cmake: [USE_X]}\n  jobs: [{name: unit, artifacts: [{child: ci/lib, path: dist/a b.so, link: true}]}]\n")
	w.jenkins.SetJob("ci/lib", jenkins.Job{})
	pr := w.openPR()
	w.awaitBuilds(1)
	pr.say("committer", "@bot try with -DUSE_X=OFF")
	w.awaitBuilds(2)
	for _, parent := range []int{2, 1} { // so that no child has its parent's number
		child := w.jenkins.StartChild("ci/unit", parent, "ci/lib")
		w.jenkins.SetOutput("ci/lib", child, jenkins.Output{Artifacts: map[string][]byte{"dist/a b.so": make([]byte, 1000*parent)}})
		w.jenkins.Finish("ci/lib", child, "SUCCESS")
		w.jenkins.Finish("ci/unit", parent, "SUCCESS")
	}
	const ofTrial, ofRealRun = "/job/ci/job/lib/1/artifact/dist/a%20b.so", "/job/ci/job/lib/2/artifact/dist/a%20b.so"
	pr.awaitSummary(w.jenkinsURL+ofRealRun+">) | 1 kB |", w.jenkinsURL+ofTrial+">) | 2 kB | 1 kB |")
	file, request := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/jenkins"+ofTrial, nil)
	request.SetBasicAuth("robot", jenkinsToken)
	w.jenkins.ServeHTTP(file, request)
	equal(t, "bytes behind the trial's link", file.Body.Len(), 2000)
}
