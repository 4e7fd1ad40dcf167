package jenkins_test

import (
	"encoding/json"
	"testing"

	"ci-bot/internal/standin/jenkins"
)

func withBuilds(t *testing.T, count int) *fixture {
	f := newFixture(t)
	f.SetJob("j", jenkins.Job{})
	for i := range count {
		f.Trigger("j", "alice", nil)
		f.Finish("j", i+1, "SUCCESS")
	}
	return f
}

func TestTreeRanges(t *testing.T) {
	f := withBuilds(t, 4)
	for span, want := range map[string][]int{
		"": {4, 3, 2, 1}, "{1,3}": {3, 2}, "{1}": {3}, "{2,}": {2, 1}, "{,1}": {4}, "{9,}": nil,
	} {
		var job struct{ Builds []struct{ Number int } }
		equal(t, json.Unmarshal([]byte(f.get("job/j/api/json?tree=builds[number]"+span)), &job), nil)
		var got []int
		for _, b := range job.Builds {
			got = append(got, b.Number)
		}
		equal(t, got, want)
	}
}

func TestTreeSyntax(t *testing.T) {
	f := withBuilds(t, 1)
	equal(t, f.get("job/j/api/json?tree=name,unknown[x],lastBuild"),
		`{"_class":"org.jenkinsci.plugins.workflow.job.WorkflowJob","name":"j",`+
			`"lastBuild":{"_class":"org.jenkinsci.plugins.workflow.job.WorkflowRun"}}`)
	for _, tree := range []string{"", "a,", "a[", "a[]", "a]", "a{}", "a{,}", "a{x}", "a{-1}", "a{1}[b]"} {
		f.do("GET job/j/api/json?tree="+tree, 500)
	}
}

func TestLongHistory(t *testing.T) {
	short, long := withBuilds(t, 100), withBuilds(t, 2000)
	long.shows("job/j/api/json", `"number":1901`, `!"number":1900`, "!allBuilds", "!queueId")
	long.shows("job/j/api/json?tree=allBuilds[number]", `"number":1}`)
	cost := func(f *fixture) float64 {
		return testing.AllocsPerRun(5, func() { f.get("job/j/api/json?tree=allBuilds[number,actions[causes[userId]]]{0,20}") })
	}
	if few, many := cost(short), cost(long); many > 2*few {
		t.Errorf("%v allocations with 2000 builds, %v with 100", many, few)
	}
}
