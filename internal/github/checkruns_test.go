package github

import (
	"strings"
	"testing"
	"time"

	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/testenv"
)

func TestCheckRunsOnGitHub(t *testing.T) {
	c := install(t, 7, time.Hour)
	sha := c.github.PR(1).SHA
	write := func(run report.CheckRunContent) (report.CheckRun, error) {
		return c.WriteCheckRun(t.Context(), "a/b", sha, run)
	}
	line := []ci.Location{{Path: "a.cc", Line: 3}}
	run := report.CheckRunContent{Summary: "text", Annotations: line,
		CheckRun: report.CheckRun{Name: "Lint", State: report.CheckSuccess, Title: "Passed", Annotated: true, Pull: 1, Run: "run", Digest: "first"}}
	first := testenv.Must(write(run))(t)

	run.ID, run.State = first.ID, report.CheckInProgress
	if got := testenv.Must(write(run))(t); got != first || len(c.github.CheckRuns(sha)["Lint"].Annotations) != 2 {
		t.Errorf("a completed run must keep its conclusion, and add annotations: %+v", c.github.CheckRuns(sha))
	}
	if checks := testenv.Must(c.Checks(t.Context(), "a/b", sha, ci.Checks{}, []string{"lint"}))(t); checks.Result("lint") != 0 {
		t.Error("ci-bot's own pass counts for gate.require")
	}

	run.ID, run.State, run.Digest = 0, report.CheckFailure, "second"
	second := testenv.Must(write(run))(t)
	c.github.SetCheckRun(sha, "Lint", "completed", "success")
	if checks := testenv.Must(c.Checks(t.Context(), "a/b", sha, ci.Checks{}, []string{"lint"}))(t); checks.Result("lint") != ci.CheckPassed {
		t.Error("ci-bot's own failure counts for gate.require")
	}
	listing := testenv.Must(c.ListCheckRuns(t.Context(), "a/b", sha, ""))(t)
	if len(listing.Latest) != 1 || listing.Latest["lint"] != second || !testenv.Must(c.ListCheckRuns(t.Context(), "a/b", sha, listing.ETag))(t).Unchanged {
		t.Errorf("listed %+v, not %+v", listing, second)
	}

	if _, err := c.WriteCheckRun(t.Context(), "a/b", strings.Repeat("f", 40), run); !call.Is(err, call.Awaited) {
		t.Errorf("on an unknown commit: %v", err)
	}
	run.Summary = strings.Repeat("é", 40_000)
	if _, err := write(run); !call.Is(err, call.Refused) {
		t.Errorf("with too long a summary: %v", err)
	}
}

func TestATokenCannotWriteCheckRuns(t *testing.T) {
	github, c, _ := setUp(t)
	run := report.CheckRunContent{CheckRun: report.CheckRun{Name: "lint", State: report.CheckQueued}}
	if _, err := c.WriteCheckRun(t.Context(), "a/b", github.Branch("master"), run); !call.Is(err, call.Denied) {
		t.Errorf("got %v", err)
	}
}
