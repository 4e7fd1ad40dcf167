package jenkins

import (
	"testing"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func TestOnlyARedirectToTheJobIsAVeto(t *testing.T) {
	for location, want := range map[string]call.Cause{
		".":                                   call.Refused,
		"http://inside.invalid/ci/job/X/":     call.Refused,
		"/login?from=/job/x/":                 call.Denied,
		"https://jenkins.invalid/job/x/build": call.Unknown,
		"https://jenkins.invalid/closed.html": call.Unknown,
		"":                                    call.Unknown,
	} {
		if _, _, err := answering(t, 302, "", "Location", location).Start(t.Context(), "x", false, nil); !call.Is(err, want) {
			t.Errorf("%q: %v", location, err)
		}
	}
}

func TestAParameterNamedDelayIsSentOnce(t *testing.T) {
	jenkins, c := withJob(t, standin.Job{Parameters: standin.Strings("delay")})
	_, _, err := c.Start(t.Context(), "x", true, map[string]string{"delay": "30"})
	if builds := jenkins.Builds(); err != nil || len(builds) != 1 || builds[0].Parameters["delay"] != "30" {
		t.Errorf("%+v, %v", builds, err)
	}
}

func TestCancellingAnItemThatHasStarted(t *testing.T) {
	_, c := withJob(t, standin.Job{})
	id, _, err := c.Start(t.Context(), "x", false, nil)
	testenv.OK(t, err)
	if err := c.Stop(t.Context(), build.Snapshot{Job: "x", QueueID: id}, ""); !call.Is(err, call.Outdated) {
		t.Error(err)
	}
}
