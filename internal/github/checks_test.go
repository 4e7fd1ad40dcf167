package github

import (
	"testing"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	standin "ci-bot/internal/standin/github"
	"ci-bot/internal/testenv"
)

func TestANameHasTheWorstResultOfItsSuites(t *testing.T) {
	github, c, _ := setUp(t)
	sha := github.Branch("master")
	var checks ci.Checks
	for i, step := range []struct {
		suite                    int64
		name, status, conclusion string
		want                     ci.CheckResult
	}{
		{1, "lint", "completed", "failure", ci.CheckFailed},
		{2, "lint", "completed", "success", ci.CheckFailed},
		{1, "lint", "in_progress", "", ci.CheckPending},
		{1, "lint", "completed", "success", ci.CheckPassed},
		{2, "Lint", "completed", "failure", ci.CheckFailed},
		{2, "lint", "completed", "success", ci.CheckFailed},
	} {
		github.SetCheckRunIn(step.suite, sha, step.name, step.status, step.conclusion)
		if checks = testenv.Must(c.Checks(t.Context(), "a/b", sha, checks, []string{"LINT"}))(t); checks.Result("lint") != step.want {
			t.Errorf("step %d: got %v", i, checks.Result("lint"))
		}
	}

	// An earlier release kept the newest run's result, with the ETag of this very listing.
	checks.Runs.AllSuites, checks.Runs.Results["lint"] = false, ci.CheckPassed
	if got := testenv.Must(c.Checks(t.Context(), "a/b", sha, checks, []string{"LINT"}))(t).Result("lint"); got != ci.CheckFailed {
		t.Errorf("after an upgrade: got %v", got)
	}
}

func TestCheckRunsThatAreDeniedMatterOnlyIfOneWasSeen(t *testing.T) {
	github, c, _ := setUp(t)
	sha, names := github.Branch("master"), []string{"cla", "Lint"}
	github.SetStatus(sha, standin.Status{Context: "cla", State: "success"})
	github.SetCheckRun(sha, "lint", "completed", "success")
	seen := testenv.Must(c.Checks(t.Context(), "a/b", sha, ci.Checks{}, names))(t)

	github.DenyCheckRuns(true)
	if got := testenv.Must(c.Checks(t.Context(), "a/b", sha, ci.Checks{}, names))(t); got.Result("cla") != ci.CheckPassed || got.Result("lint") != 0 || !got.Runs.Denied {
		t.Errorf("with none seen: got %+v", got)
	}
	if _, err := c.Checks(t.Context(), "a/b", sha, seen, names); !call.Is(err, call.Denied) {
		t.Errorf("with one seen: got %v", err)
	}
}

func TestEveryLegOfAMatrixMustPass(t *testing.T) {
	github, c, _ := setUp(t)
	sha := github.Branch("master")
	github.AddMatrixLeg(1, sha, "lint", "failure")
	github.AddMatrixLeg(1, sha, "lint", "success")
	if got := testenv.Must(c.Checks(t.Context(), "a/b", sha, ci.Checks{}, []string{"lint"}))(t).Result("lint"); got != ci.CheckFailed {
		t.Errorf("got %v", got)
	}
}
