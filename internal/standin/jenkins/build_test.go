package jenkins_test

import (
	"testing"

	"ci-bot/internal/standin/jenkins"
)

func TestResultComesBeforeTheEnd(t *testing.T) {
	for freestyle, building := range map[bool]string{false: `"building":true`, true: `"building":false`} {
		f := newFixture(t)
		f.SetJob("j", jenkins.Job{Freestyle: freestyle})
		f.Trigger("j", "alice", nil)
		f.shows("job/j/1/api/json", `"result":null`, `{},{}`)
		f.SetResult("j", 1, "UNSTABLE")
		f.shows("job/j/1/api/json", building, `"inProgress":true`, `"result":"UNSTABLE"`)
		equal(t, f.Finish("j", 1, "SUCCESS"), true)
		f.shows("job/j/1/api/json", `"building":false`, `"inProgress":false`, `"result":"UNSTABLE"`)
		equal(t, f.Finish("j", 1, "FAILURE"), false)
	}
}

func TestSignals(t *testing.T) {
	f := newFixture(t)
	f.SetJob("j", jenkins.Job{IgnoresStop: true, IgnoresTerm: true})
	f.Trigger("j", "alice", nil)
	for _, signal := range []string{"stop", "term", "kill"} {
		equal(t, f.Builds()[0].Result, "")
		f.do("POST job/j/1/"+signal, 302)
	}
	equal(t, f.Builds()[0].Result, "ABORTED")
	equal(t, f.Builds()[0].Signals, []string{"stop", "term", "kill"})

	f.SetJob("free", jenkins.Job{Freestyle: true, NoCancel: true})
	f.Trigger("free", "alice", nil)
	f.do("POST job/free/1/term", 404)
	equal(t, f.do("POST job/free/1/stop", 403).Get("X-Required-Permission"), "hudson.model.Item.Cancel")
}

func TestDeleting(t *testing.T) {
	f := newFixture(t)
	f.SetJob("a/j", jenkins.Job{})
	f.Trigger("a/j", "alice", nil)
	f.Trigger("a/j", "alice", nil)
	f.DeleteBuild("a/j", 2)
	f.do("GET job/a/job/j/2/api/json", 404)
	f.shows("job/a/job/j/api/json", `"nextBuildNumber":3`, `!"number":2`)
	f.do("POST job/a/job/j/build", 201)
	f.DeleteJob("a")
	f.do("POST job/a/job/j/build", 404)
	equal(t, len(f.Queue()), 0)
	equal(t, f.Builds()[0].Result, "ABORTED")
}

func TestAccess(t *testing.T) {
	f := newFixture(t)
	f.SetJob("j", jenkins.Job{Parameters: jenkins.Strings("A")})
	f.Trigger("j", "alice", map[string]string{"A": "<b>"})
	f.as("wrong", "GET api/json", 401)
	for _, request := range []string{"GET api/json", "GET job/j/1/api/json", "GET job/none/", "POST job/j/1/stop"} {
		f.as("", request, 403)
	}
	for _, request := range []string{"GET job/j/", "GET job/j/1/", "GET job/j/1/consoleText"} {
		f.as("", request, 200)
	}
	f.shows("job/j/1/", "A=&lt;b&gt;")
	f.shows("crumbIssuer/api/json/api/json", `"crumbRequestField":"Jenkins-Crumb"`)
	f.SetDown(true)
	f.do("GET api/json", 503)
}
