package jenkins

import (
	"testing"

	"ci-bot/internal/ci"
	standin "ci-bot/internal/standin/jenkins"
	"ci-bot/internal/testenv"
)

func TestOnlyARedirectToTheJobIsAVeto(t *testing.T) {
	for location, want := range map[string]ci.Cause{
		".":                                   ci.Refused,
		"http://inside.invalid/ci/job/X/":     ci.Refused,
		"/login?from=/job/x/":                 ci.Unknown,
		"https://jenkins.invalid/job/x/build": ci.Unknown,
		"https://jenkins.invalid/closed.html": ci.Unknown,
		"":                                    ci.Unknown,
	} {
		if _, _, err := answering(t, 302, "", "Location", location).Start(t.Context(), "x", false, nil); !ci.Is(err, want) {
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
	if err := c.Stop(t.Context(), ci.Build{Job: "x", QueueID: id}, ""); !ci.Is(err, ci.Outdated) {
		t.Error(err)
	}
}
