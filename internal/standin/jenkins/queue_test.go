package jenkins_test

import (
	"testing"
	"time"

	"ci-bot/internal/standin/jenkins"
)

func TestTriggerAnswers(t *testing.T) {
	declared := []jenkins.Parameter{{Name: "A"}, {Name: "C", Type: "Choice", Choices: []string{"x"}}}
	for name, test := range map[string]struct {
		job     jenkins.Job
		request string
		status  int
	}{
		"plain":              {jenkins.Job{}, "build", 201},
		"nothing declared":   {jenkins.Job{}, "buildWithParameters", 400},
		"parameters needed":  {jenkins.Job{Parameters: declared}, "build", 400},
		"name sent twice":    {jenkins.Job{Parameters: declared}, "buildWithParameters?A=1&A=2", 500},
		"not a choice":       {jenkins.Job{Parameters: declared}, "buildWithParameters?C=y", 500},
		"malformed delay":    {jenkins.Job{}, "build?delay=0s", 500},
		"disabled":           {jenkins.Job{Disabled: true}, "build", 409},
		"without permission": {jenkins.Job{NoBuild: true}, "build", 403},
		"vetoed":             {jenkins.Job{Vetoed: true}, "build", 302},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.SetJob("a/b", test.job)
			f.do("POST job/a/job/b/"+test.request, test.status)
			equal(t, len(f.Queue()) == 1, test.status == 201)
		})
	}
}

func TestParametersAreBoundToDeclarations(t *testing.T) {
	f := newFixture(t)
	f.SetJob("j", jenkins.Job{Parameters: []jenkins.Parameter{
		{Name: "S", Default: "d"}, {Name: "Empty"}, {Name: "Yes", Type: "Boolean"}, {Name: "No", Type: "Boolean"},
		{Name: "C", Type: "Choice", Choices: []string{"x", "y"}}, {Name: "P", Type: "Password"},
	}})
	f.do("POST job/j/buildWithParameters?delay=0sec&Yes=TRUE&No=1&P=hidden&Other=1", 201)
	equal(t, f.Builds()[0].Parameters, map[string]string{"S": "d", "Empty": "", "Yes": "true", "No": "false", "C": "x", "P": "hidden"})
	f.shows("job/j/1/api/json", `"Yes","value":true`, `"No","value":false`, `"Empty","value":""`, `"name":"P"}`, "!hidden")
	f.shows("queue/item/1/api/json", "!hidden")
	f.shows("job/j/1/consoleText", "!hidden")
	f.shows("job/j/api/json", `"name":"C","type":"ChoiceParameterDefinition","choices":["x","y"]`)
}

func TestEqualRequestsMergeUntilTheBuildStarts(t *testing.T) {
	f := newFixture(t)
	f.SetJob("j", jenkins.Job{Parameters: jenkins.Strings("A")})
	equal(t, f.do("POST job/j/buildWithParameters?A=1", 201).Get("Location"), base+"queue/item/1/")
	equal(t, f.do("POST job/j/buildWithParameters?A=1&Other=2", 303).Get("Location"), base+"queue/item/1/")
	f.do("POST job/j/buildWithParameters?A=2", 201)
	f.shows("queue/item/1/api/json", "$WaitingItem", "!cancelled", "!executable")

	f.Trigger("j", "alice", map[string]string{"A": "1"})
	equal(t, len(f.Builds()), 1)
	f.shows("job/j/1/api/json", `"userId":"bot"`, `"userId":"alice"`)
	f.do("POST job/j/buildWithParameters?A=1", 201)
	f.pass(5 * time.Second)
	equal(t, len(f.Builds()), 3)
}

func TestLeftItemIsForgotten(t *testing.T) {
	f := newFixture(t)
	f.SetJob("j", jenkins.Job{})
	f.do("POST job/j/build?delay=999", 201)
	f.shows("queue/item/1/api/json", `"cancelled":false`, `"number":1,"url":"https://outside.test/ci/job/j/1/"}`)
	f.do("GET queue/item/1/", 404)
	f.pass(5 * time.Minute)
	f.do("GET queue/item/1/api/json", 404)
	f.shows("job/j/api/json?tree=builds[queueId]", `"queueId":1`)
}

func TestCancelItem(t *testing.T) {
	f := newFixture(t)
	f.SetJob("j", jenkins.Job{NoCancel: true})
	f.do("POST job/j/build", 201)
	f.do("POST queue/cancelItem?id=1", 422)
	f.SetJob("j", jenkins.Job{})
	f.do("GET queue/cancelItem?id=1", 405)
	f.do("POST queue/cancelItem?id=1", 204)
	f.do("POST queue/cancelItem?id=1", 500)
	f.do("POST queue/cancelItem?id=2", 404)
	f.shows("queue/item/1/api/json", `"cancelled":true,"executable":null`)
}

func TestPipelineWaitsBehindAPlaceholder(t *testing.T) {
	f := newFixture(t)
	f.SetJob("j", jenkins.Job{})
	f.Trigger("j", "alice", nil)
	const executors = "computer/api/json?tree=computer[executors[currentExecutable[url]]]"
	f.shows(executors, "job/j/1/", `"currentExecutable":null`)
	f.HoldQueue(true)
	f.shows(executors, "!job/j/1/")
	f.shows("queue/api/json", `$PlaceholderTask"}`)
	f.shows("queue/api/json?tree=items[task[url]]", `"url":"job/j/1/"`)
	f.shows("job/j/api/json", `"inQueue":false`)
	f.do("POST queue/cancelItem?id=2", 204)
	equal(t, f.Builds()[0].Result, "ABORTED")
}

func TestCrashReusesIDs(t *testing.T) {
	f := newFixture(t)
	f.SetJob("pipeline", jenkins.Job{})
	f.SetJob("free", jenkins.Job{Freestyle: true})
	f.Trigger("pipeline", "alice", nil)
	f.Trigger("free", "alice", nil)
	f.HoldQueue(true)
	f.Trigger("pipeline", "alice", nil)
	lost, before := f.Queue()[0].ID, f.do("GET api/json", 200).Get("X-Jenkins-Session")

	f.Crash()
	equal(t, f.do("GET api/json", 200).Get("X-Jenkins-Session") == before, false)
	f.do("GET queue/item/1/api/json", 404)
	f.do("GET job/free/1/api/json", 404)
	f.shows("job/pipeline/1/api/json", `"building":true`)
	f.Trigger("free", "alice", nil)
	equal(t, f.Queue(), []jenkins.Item{{ID: lost, Job: "free", Parameters: map[string]string{}}})
}
