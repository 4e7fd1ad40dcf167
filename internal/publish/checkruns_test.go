package publish

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/config"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

// WriteCheckRun takes effect unless it is refused as "check run". A failure of "answer" loses only the answer.
func (f *fixture) WriteCheckRun(_ context.Context, _, _ string, run report.CheckRunContent) (report.CheckRun, error) {
	if err := f.request("check run"); err != nil {
		return report.CheckRun{}, err
	}
	if run.ID == 0 {
		run.ID = int64(len(f.checkRuns) + 1)
		f.checkRuns = append(f.checkRuns, report.CheckRunContent{CheckRun: run.CheckRun})
	}
	old := &f.checkRuns[run.ID-1]
	if run.Annotations = append(old.Annotations, run.Annotations...); old.State.Completed() {
		run.State = old.State
	}
	*old = run
	return run.CheckRun, f.request("answer")
}

func (f *fixture) ListCheckRuns(context.Context, string, string, string) (report.CheckRunListing, error) {
	listing := report.CheckRunListing{Latest: map[string]report.CheckRun{}}
	for _, run := range f.checkRuns {
		run.Variant, run.Annotated = "", len(run.Annotations) > 0
		listing.Latest[run.Name] = run.CheckRun
	}
	return listing, f.request("read check runs")
}

func setUpCheckRuns(t *testing.T) *fixture {
	f := setUp(t, 1)
	f.Projects[repository].Statuses = config.StatusesChecks
	return f
}

// history gives each check run's state, with a star for each annotation.
func (f *fixture) history() string {
	var all []string
	for _, run := range f.checkRuns {
		all = append(all, string(run.State)+strings.Repeat("*", len(run.Annotations)))
	}
	return strings.Join(all, " ")
}

// rerun saves and publishes another run of the variant. One that has failed names a line of a changed file.
func (f *fixture) rerun(s ci.State, outcome build.Outcome) ci.State {
	old := s.Runs[len(s.Runs)-1]
	old.Superseded = true
	r := &ci.Run{Build: build.Build{ID: old.ID + "+", SHA: old.SHA, Phase: build.Ended, Outcome: outcome}, Serial: old.Serial + 1, Variant: old.Variant, Definition: old.Definition}
	if outcome == build.Failed {
		r.Report = &ci.Report{Cause: "no such type", Excerpt: []string{"a.cc:3: no such type"}, Locations: []ci.Location{{Path: "a.cc", Line: 3}}}
	}
	s.Runs, s.LogPaths.Files = append(s.Runs, r), map[string]string{"a.cc": "a.cc"}
	f.save(s)
	f.untilQuiet(s, f.publish)
	return s
}

func TestEachRerunGetsACheckRunOfItsOwn(t *testing.T) {
	f := setUpCheckRuns(t)
	pr := f.rerun(f.open(1, ""), build.Passed)
	pr = f.rerun(pr, "")
	equal(t, "after a rerun", f.history(), "success in_progress")
	f.rerun(f.rerun(pr, build.Failed), build.Failed)
	equal(t, "after two failures", f.history(), "success failure* failure*")
	equal(t, "statuses", len(f.statuses[pr.Facts.SHA]), 1)
	equal(t, "readings", f.count("read check runs"), 0)
}

func TestALostAnswerIsLookedForOnPostgres(t *testing.T) {
	lostAnswers(setUpOn(t, testenv.Postgres(t), 1))
}

func TestALostAnswerIsLookedFor(t *testing.T) { lostAnswers(setUp(t, 1)) }

func lostAnswers(f *fixture) {
	f.Projects[repository].Statuses = config.StatusesChecks
	f.fail("answer", call.Unknown)
	f.rerun(f.rerun(f.open(1, ""), ""), build.Failed)
	equal(f.t, "check runs", f.history(), "failure*")
	equal(f.t, "writes", f.count("check run"), 2)
}

func TestALostRequestIsSentAgainOnlyOnceItCannotLand(t *testing.T) {
	f := setUpCheckRuns(t)
	pr, began := f.open(1, build.Passed), f.now
	f.fail("check run", call.Unknown)
	_, err := f.publish(pr)
	equal(t, "failed", err != nil, true)
	f.refuse = nil
	again := testenv.Must(f.publish(pr))(t)
	equal(t, "at once", f.history(), "")
	equal(t, "the wait", again.Sub(began) > call.Timeout, true)
	f.untilQuiet(pr, f.publish)
	equal(t, "later", f.history(), "success")
}

func TestRefusedCheckRunsHoldNoGateUpAndAreGivenUpOn(t *testing.T) {
	f := setUpCheckRuns(t)
	pr := f.open(1, build.Passed)
	f.fail("check run", call.Refused)
	equal(t, "gave up within two days", f.untilQuiet(pr, f.publish) < 48*time.Hour, true)
	equal(t, "gate", f.gate(pr), report.Success)
	f.fail("check run", call.Denied)
	pr.Runs[0].Outcome = build.Failed
	f.save(pr)
	_, err := f.publish(pr)
	equal(t, "denied", call.Is(err, call.Denied), true)
	equal(t, "gate", f.gate(pr), report.Failure)
}

func TestCheckRunsKeepToTheRateOfStatuses(t *testing.T) {
	f := setUp(t, variantStatus.limit+10)
	f.Projects[repository].Statuses = config.StatusesChecks
	pr := f.open(1, build.Passed)
	testenv.Must(f.publish(pr))(t)
	equal(t, "writes at once", f.count("status")+f.count("check run"), variantStatus.limit)
	f.untilQuiet(pr, f.publish)
	equal(t, "check runs in the end", len(f.checkRuns), variantStatus.limit+10)
}

func TestACheckRunThatTheRecordsLackIsPutRight(t *testing.T) {
	f := setUpCheckRuns(t)
	pr := f.rerun(f.open(1, ""), build.Failed)
	verify := func() {
		f.now = f.now.Add(time.Minute)
		testenv.Must(f.work(store.Commit{Repository: repository, SHA: pr.Facts.SHA}.String(), f.Verify))(t)
		f.untilQuiet(pr, f.publish)
	}
	verify()
	equal(t, "with sound records", fmt.Sprint(f.history(), " ", f.count("read check runs")), "failure* 1")
	f.checkRuns = append(f.checkRuns, report.CheckRunContent{CheckRun: report.CheckRun{ID: 2, Name: f.checkRuns[0].Name, State: report.CheckSuccess}})
	verify()
	equal(t, "after a restore", f.history(), "failure* success failure*")
}

func TestAListingThatLagsMakesNoSecondCheckRun(t *testing.T) {
	f := setUpCheckRuns(t)
	pr := f.open(1, build.Passed)
	testenv.Must(f.publish(pr))(t)
	f.checkRuns, f.now = nil, f.now.Add(time.Second) // GitHub has yet to list it
	testenv.Must(f.work(store.Commit{Repository: repository, SHA: pr.Facts.SHA}.String(), f.Verify))(t)
	testenv.Must(f.publish(pr))(t)
	equal(t, "readings", f.count("read check runs"), 2)
	equal(t, "writes", f.count("check run"), 1)
}

func TestAfterAStartGitHubIsReadBeforeACheckRunIsWritten(t *testing.T) {
	f := setUpCheckRuns(t)
	pr := f.rerun(f.open(1, ""), build.Passed)
	f.checkRuns = append(f.checkRuns, report.CheckRunContent{CheckRun: report.CheckRun{ID: 2, Name: f.checkRuns[0].Name, State: report.CheckQueued}})
	f.now = f.now.Add(time.Second)
	f.Started = f.now
	f.rerun(pr, build.Failed)
	equal(t, "check runs", f.history(), "success failure*")
}

func TestWhatACommitShowsStaysTrueUnderEachSetting(t *testing.T) {
	f := setUp(t, 1)
	project := f.Projects[repository]
	pr := f.rerun(f.open(1, ""), build.Passed)
	status := func() report.State { return f.statuses[pr.Facts.SHA]["ci/jenkins/job0"].State }
	project.Statuses = config.StatusesChecks
	pr = f.rerun(pr, build.Failed)
	equal(t, "the status from before", status(), report.Failure)
	project.Statuses = "all"
	pr = f.rerun(pr, build.Passed)
	project.Statuses = config.StatusesGate
	pr = f.rerun(pr, "")
	equal(t, "check runs", f.history(), "failure* success in_progress")

	pr.Facts.Closed = true
	f.save(pr)
	f.untilQuiet(pr, f.publish)
	equal(t, "once closed", f.history(), "failure* success cancelled")
}

func TestCheckRunsQuoteNoPrivateLog(t *testing.T) {
	f := setUpCheckRuns(t)
	pr := f.rerun(f.open(1, ""), build.Failed)
	equal(t, "an excerpt", strings.Contains(f.checkRuns[0].Summary, "a.cc:3: no such type"), true)
	f.Projects[repository].Failures.Excerpts = false
	f.untilQuiet(pr, f.publish)
	equal(t, "check runs", f.history(), "failure* failure")
	equal(t, "the log's words", strings.Contains(fmt.Sprint(f.checkRuns[1]), "no such type"), false)
}

func TestATrialGetsNoCheckRun(t *testing.T) {
	f := setUpCheckRuns(t)
	pr := f.open(1, build.Failed)
	pr.Runs[0].Trial = &ci.Trial{}
	f.save(pr)
	f.untilQuiet(pr, f.publish)
	equal(t, "gate", f.gate(pr), report.Pending)
	equal(t, "check runs", f.history(), "")
}
