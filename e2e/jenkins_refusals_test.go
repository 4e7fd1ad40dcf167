package e2e

import (
	"io"
	"net/http"
	"testing"

	"ci-bot/internal/standin/jenkins"
)

// These tests are about refusals that pass, as when Jenkins's directory of users is away for a moment.

func redirectsToLogin(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.Header().Set("Location", "/jenkins/securityRealm/commenceLogin?from=%2Fjenkins%2F")
	w.WriteHeader(http.StatusFound)
}

func showsLogin(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	_, _ = io.WriteString(w, "<html><form>Sign in</form></html>") // the test tells if it went wrong
}

var refusals = map[string]struct {
	fault fault
	says  string
}{
	"401":        {answers(http.StatusUnauthorized), "API token"},
	"403":        {answers(http.StatusForbidden), "no permission"},
	"a redirect": {redirectsToLogin, "OpenID Connect"},
	"a page":     {showsLogin, "login page"},
}

func TestARunWaitsOutARefusal(t *testing.T) {
	t.Parallel()
	for name, refusal := range refusals {
		for _, method := range []string{"GET", "POST"} {
			if name == "a page" && method == "POST" {
				continue // that may be a proxy that followed Jenkins's redirect, so it counts as no answer
			}
			t.Run(name+" to "+method, func(t *testing.T) {
				w := running(t, oneJob)
				w.toJenkins.breaks(method, "/job/", always, refusal.fault)
				pr := w.openPR()
				pr.awaitStatus("unit", "pending", refusal.says)
				w.toJenkins.mend()
				pr.passes(1)
			})
		}
	}
}

func TestTheCheckOfAnArtifactWaitsOutARefusal(t *testing.T) {
	t.Parallel()
	for name, refusal := range refusals {
		t.Run(name, func(t *testing.T) {
			w := running(t, "  jenkins: {path: ci/unit}\n  jobs: [{name: unit, artifacts: [{path: lib.so, maxSize: 1MB}]}]\n")
			pr := w.openPR()
			w.awaitBuilds(1)
			w.jenkins.SetOutput("ci/unit", 1, jenkins.Output{Artifacts: map[string][]byte{"lib.so": {1}}})
			w.toJenkins.breaks("GET", "/artifact/", always, refusal.fault)
			w.finish("", "SUCCESS")
			pr.awaitStatus("unit", "pending", refusal.says)
			w.toJenkins.mend()
			pr.awaitStatus(gate, "success", "")
		})
	}
}

// Jenkins answers 404 for a job that the user may not read.
func TestABuildOutlastsItsJobsBeingHidden(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.toJenkins.breaks("GET", "/job/", always, answers(http.StatusNotFound))
	w.finish("", "SUCCESS")
	pr.awaitStatus("unit", "pending", "may not read it")
	w.toJenkins.mend()
	pr.awaitStatus(gate, "success", "")
}

func TestAJobThatWasHiddenIsNotTakenForANewOne(t *testing.T) {
	w := running(t, multibranch)
	w.jenkins.SetMultibranch("mb/unit", jenkins.Multibranch{SuppressTriggers: true})
	w.tellJenkins("mb/unit")
	pr := w.openPR()
	pr.passes(1)
	pr.say("author", "@bot run ci") // after which the first build's run is forgotten
	pr.passes(2)
	w.toJenkins.breaks("GET", "/job/PR-1/", 2, answers(http.StatusNotFound))
	w.github.Retarget(pr.number, "release")
	w.awaitBuilds(3) // the others were built on the old base
}

func TestAStopThatMeetsALoginIsSentAgain(t *testing.T) {
	w := running(t, oneJob)
	pr := w.openPR()
	pr.awaitStatus("unit", "pending", "Building")
	w.toJenkins.breaks("POST", "/stop", 2, redirectsToLogin)
	pr.comment("author", "@bot cancel")
	w.awaitAborted(0)
	equal(t, "signal", w.jenkins.Builds()[0].Signals[0], "stop")
}

func TestJenkinssOwnReasonForARefusalIsShown(t *testing.T) {
	w := running(t, oneJob)
	w.jenkins.SetJob("ci/unit", jenkins.Job{Parameters: []jenkins.Parameter{{Name: "HEAD_SHA", Type: "Git"}}})
	w.openPR().awaitStatus("unit", "error", "Parameter 'HEAD_SHA' provided value")
}
