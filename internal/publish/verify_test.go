package publish

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/call"
	"ci-bot/internal/ci"
	"ci-bot/internal/report"
	"ci-bot/internal/store"
	"ci-bot/internal/testenv"
)

// published opens pull requests, a few seconds apart, and writes their statuses.
func (f *fixture) published(outcomes ...build.Outcome) (prs []ci.State) {
	for i, outcome := range outcomes {
		prs = append(prs, f.open(1+i, outcome))
		f.now = f.now.Add(2 * time.Second)
		testenv.Must(f.publish(prs[i]))(f.t)
	}
	f.requests = nil
	return prs
}

func (f *fixture) restart() {
	f.now = f.now.Add(time.Minute)
	f.Started = f.now
}

// sweepFor runs the sweep's rounds as they fall due.
func (f *fixture) sweepFor(length time.Duration) {
	for end := f.now.Add(length); f.now.Before(end); {
		f.now = testenv.Must(f.work(store.AllCommits, f.Verify))(f.t)
	}
}

func TestARestartIsVerifiedSlowlyAndClosedGatesFirst(t *testing.T) {
	f := setUp(t, 1)
	f.published(slices.Concat(slices.Repeat([]build.Outcome{build.Passed}, 150), []build.Outcome{build.Failed, build.Failed}, slices.Repeat([]build.Outcome{build.Passed}, 148))...)
	f.sweepFor(time.Hour)
	equal(t, "readings with no restart", f.count("list"), 0)

	f.restart()
	f.sweepFor(time.Minute)
	equal(t, "the first readings", strings.Join(f.requests[:3], ", "), "list head152, list head151, list head1")
	equal(t, "readings in a minute", f.count("list"), 30)
	f.sweepFor(55 * time.Minute)
	equal(t, "readings within the hour", f.count("list"), 250)
	f.sweepFor(time.Hour)
	equal(t, "readings in all", f.count("list"), 300)

	f.restart()
	f.sweepFor(10 * time.Minute)
	equal(t, "with those that find no change, and cost no quota", f.count("list"), 600)
}

func TestAnEditOfTheConfigAfterARestartReadsNothing(t *testing.T) {
	f := setUp(t, 1)
	prs := f.published(build.Passed, build.Failed)
	f.restart()
	for _, pr := range prs {
		testenv.Must(f.publish(pr))(t)
	}
	_, requested, err := f.db.Claim(t.Context(), store.Verify)
	testenv.OK(t, err)
	equal(t, "a comparison is requested", requested, false)

	prs[1].Facts.UpdatedAt = f.now.Add(-time.Second)
	f.save(prs[1])
	testenv.Must(f.publish(prs[1]))(t)
	lease, _, err := f.db.Claim(t.Context(), store.Verify)
	testenv.OK(t, err)
	equal(t, "the comparison once a pull request has changed", lease.Name, repository+" head2")
}

func TestExpiredStatusesComeBackWithinADay(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, database string) {
		f := setUpOn(t, database, 2)
		pr := f.published(build.Passed)[0]
		f.sweepFor(30 * time.Hour)
		delete(f.statuses, pr.Facts.SHA)
		f.sweepFor(24 * time.Hour)
		testenv.Must(f.publish(pr))(t)
		equal(t, "readings", f.count("list"), 2)
		equal(t, "statuses", len(f.statuses[pr.Facts.SHA]), 3)
		equal(t, "the gate", f.gate(pr), report.Success)
	})
}

func TestACommitThatCannotBeReadHoldsUpNoOther(t *testing.T) {
	f := setUp(t, 1)
	f.published(build.Failed, build.Failed)
	f.restart()
	f.fail("list head2", call.Missing)
	f.sweepFor(time.Hour)
	if others, tries := f.count("list head1"), f.count("list head2"); others != 1 || tries < 2 || tries > 15 {
		t.Errorf("%d readings of the other, and %d tries", others, tries)
	}
}

func TestOnlyOurOwnStatusesArePutRight(t *testing.T) {
	f := setUp(t, 3)
	passed := report.Status{State: report.Success, Description: "Passed"}
	ours, theirs := report.Listed{Status: passed, Creator: "Robot"}, report.Listed{Status: passed, Creator: "someone"}
	failed := store.StatusRecord{Status: report.Status{State: report.Failure}}
	wrong, expired := differences(report.Writer{Project: f.Projects[repository], Login: "robot"},
		records{report.GateName: failed, "ci/jenkins/job0": failed, "old/expired": failed, "old/ours": failed, "old/theirs": failed},
		map[string]report.Listed{report.GateName: theirs, "ci/jenkins/job1": ours, "ci/jenkins/job2": theirs, "cla": ours, "old/ours": ours, "old/theirs": theirs})
	if want := []ci.Hint{report.GateName, "ci/jenkins/job0", "ci/jenkins/job1", "old/ours"}; !slices.Equal(wrong, want) || expired != 1 {
		t.Errorf("got %v, of which %d expired", wrong, expired)
	}
}
