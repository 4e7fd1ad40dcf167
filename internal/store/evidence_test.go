package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ci-bot/internal/build"
	"ci-bot/internal/ci"
	"ci-bot/internal/testenv"
)

// timeline stores runs of the variant "unit", an hour apart, as the controller and the examiner would.
type timeline struct {
	t     *testing.T
	store *Store
	now   time.Time
	runs  int
}

func onTimeline(t *testing.T, test func(*timeline)) {
	onBoth(t, func(t *testing.T, ctx context.Context, s *Store) {
		testenv.Must(s.RegisterRepository(ctx, "a/b", "", false, noon))(t)
		test(&timeline{t: t, store: s, now: time.Now().Add(-10 * dayLength)})
	})
}

func failing(tests ...string) *ci.Report {
	report := &ci.Report{FailedTests: len(tests)}
	for _, name := range tests {
		report.TestFailures = append(report.TestFailures, ci.TestFailure{Name: name, Cause: "why", Signature: "of " + name})
	}
	return report
}

// placed is a stored run with its subject.
type placed struct {
	state ci.State
	*ci.Run
}

// add stores a run that passed or, with a report, failed.
func (l *timeline) add(state ci.State, report *ci.Report, changes ...func(*ci.Run)) placed {
	l.now, l.runs = l.now.Add(time.Hour), l.runs+1
	r := &ci.Run{Build: build.Build{ID: fmt.Sprint("run", l.runs), SHA: state.Facts.SHA, AskedAt: l.now, Phase: build.Ended, Outcome: build.Passed,
		Progress: build.Progress{Number: l.runs, Duration: time.Hour, EndedAt: l.now}}, Serial: l.runs, Variant: "unit", Base: "master"}
	if report != nil {
		r.Outcome, r.Report = build.Failed, new(*report)
		r.Report.Run = r.ID
	}
	for _, change := range changes {
		change(r)
	}
	state.Runs = []*ci.Run{r}
	execute(l.t, l.store, `DELETE FROM work`)
	save(l.t, l.store, state)
	if r.Report != nil {
		testenv.OK(l.t, l.store.SaveReport(l.t.Context(), state.Subject, *r.Report))
	}
	tallied(l.t, l.store, "a/b")
	return placed{state, r}
}

func pull(number int, author string) ci.State {
	return ci.State{Subject: ci.PR("a/b", number), Facts: ci.Facts{SHA: fmt.Sprint("pr", number), Base: "master", Author: author}}
}

func master(sha string) ci.State {
	return ci.State{Subject: ci.Branch("a/b", "master", sha), Facts: ci.Facts{SHA: sha, Base: "master"}}
}

// want checks the kinds of the verdicts on a run's failures, and returns the first verdict.
func (l *timeline) want(r placed, kinds string) ci.Verdict {
	l.t.Helper()
	evidence := testenv.Must(l.store.Evidence(l.t.Context(), r.state.Subject, r.Run))(l.t)
	var got []string
	for _, f := range r.Report.Failures() {
		got = append(got, string(r.state.Verdict(r.Run, f, evidence).Kind))
	}
	same(l.t, kinds, strings.Join(got, " "))
	return r.state.Verdict(r.Run, r.Report.Failures()[0], evidence)
}

func TestAProofWakesOnlyTheSummariesOfItsVariant(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		l.add(pull(1, "ann"), failing("a"))
		l.add(pull(2, "bob"), failing("a"))
		other := l.add(pull(3, "cy"), failing("a"), func(r *ci.Run) { r.Variant = "other" })
		l.add(pull(1, "ann"), nil)
		same(l.t, []string{"a/b#1", "a/b#2"}, woken(l.t, l.store, Posts))
		l.want(other, "otherPulls")
	})
}

func TestAFixOnTheBaseWakesTheSummariesOfEveryVariant(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		l.add(master("broken"), failing("a"))
		other := l.add(pull(1, "ann"), failing("a"), func(r *ci.Run) { r.Variant = "other" })
		l.want(other, "base")
		l.add(master("fixed"), nil)
		same(l.t, true, slices.Contains(woken(l.t, l.store, Posts), "a/b#1"))
		l.want(other, "unknown")
	})
}

func TestOnlyThreadsWithFailuresWaitTheirTurn(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		passed, failed := l.add(pull(1, "ann"), nil), l.add(pull(2, "bob"), failing("a"))
		testenv.OK(l.t, l.store.comparing.Acquire(l.t.Context(), 1))
		testenv.Must(l.store.Thread(l.t.Context(), passed.state.Subject))(l.t)

		impatient, cancel := context.WithTimeout(l.t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err := l.store.Thread(impatient, failed.state.Subject)
		same(l.t, true, err != nil)

		l.store.comparing.Release(1)
		for range 2 {
			same(l.t, 1, len(testenv.Must(l.store.Thread(l.t.Context(), failed.state.Subject))(l.t).Evidence[failed.ID].Failures))
		}
	})
}

func TestEachVariantHasItsLatestResultOnABranch(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		for i, variant := range []string{"a", "b", "c", "b", "a"} {
			l.add(master(fmt.Sprint("head", i)), nil, func(r *ci.Run) { r.Variant = variant })
		}
		l.add(pull(1, "ann"), nil, func(r *ci.Run) { r.Variant = "c" })
		var got []string
		for _, r := range testenv.Must(l.store.LatestResults(l.t.Context(), "a/b", "master"))(l.t) {
			got = append(got, r.Variant+" "+r.SHA)
		}
		same(l.t, []string{"c head2", "b head3", "a head4"}, got)
	})
}

func TestFlakyNeedsProofFromAnotherAuthor(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		first := l.add(pull(1, "Ann"), failing("a"))
		second, own := l.add(pull(2, "bob"), failing("a", "b")), l.add(pull(3, "ann"), failing("a"))
		l.want(second, "otherPulls new")

		pushed := pull(1, "Ann")
		pushed.Facts.SHA = "pushed"
		l.add(pushed, nil)
		l.add(pull(1, "Ann"), nil, func(r *ci.Run) { r.Definition = "changed" })
		trial := func(r *ci.Run) { r.Trial = &ci.Trial{} }
		l.add(pull(1, "Ann"), nil, trial)
		l.add(pull(9, "cy"), failing("b"), trial)
		l.want(second, "otherPulls new")

		l.add(pull(1, "Ann"), nil)
		same(l.t, []string{"a/b#1", "a/b#2", "a/b#3"}, woken(l.t, l.store, Posts))
		l.want(second, "flaky new")
		l.want(first, "flakyHere")
		l.want(own, "otherPulls")
		pushed.Facts.SHA = "pushed again"
		l.want(l.add(pushed, failing("a")), "flakyHere")
		l.want(l.add(pull(4, "cy"), failing("a"), func(r *ci.Run) { r.Variant = "other" }), "otherPulls")
		l.want(l.add(pull(4, "cy"), &ci.Report{TestFailures: []ci.TestFailure{{Name: "a", Signature: "another way"}}}), "new")
	})
}

func TestAFailureIsFlakyOnlyIfItStoodAloneBetweenTwoPasses(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		l.add(master("m1"), nil)
		l.want(l.add(master("m2"), failing("a")), "new")
		slow := l.now.Add(time.Minute)
		l.add(master("m4"), nil)
		victim := l.add(pull(1, "ann"), failing("a"))
		l.want(victim, "flaky")
		same(l.t, 1, len(testenv.Must(l.store.FlakyTests(l.t.Context(), "a/b", noon))(l.t)))

		l.want(l.add(master("m3"), failing("a"), func(r *ci.Run) { r.AskedAt = slow }), "base")
		l.want(victim, "fixedOnBase")
		same(l.t, 0, len(testenv.Must(l.store.FlakyTests(l.t.Context(), "a/b", noon))(l.t)))
	})
}

func TestABreakOfTheBaseIsFollowedUntilItIsFixed(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		l.add(master("m1"), nil)
		victim := l.add(pull(1, "ann"), failing("a", "b"))
		l.want(victim, "new new")
		l.add(master("m2"), failing("a"), func(r *ci.Run) { r.Variant = "quicker" })
		l.want(victim, "base new")
		l.add(master("m2"), failing("a"))
		l.add(master("m3"), &ci.Report{Infrastructure: "disk full"})
		same(l.t, "m2", l.want(victim, "base unknown").OnBase)
		l.add(master("m4"), failing("a"))
		l.add(master("m5"), nil)
		same(l.t, true, strings.Contains(fmt.Sprint(woken(l.t, l.store, Posts)), "a/b#1"))
		l.add(master("m6"), nil)
		same(l.t, ci.FailureHistory{OnBase: "m4", FixedIn: "m5", FixedLater: true}, l.want(victim, "fixedOnBase new").FailureHistory)
		same(l.t, false, l.want(l.add(pull(2, "bob"), failing("a")), "fixedOnBase").Excused())
		l.want(l.add(master("m7"), failing("a")), "new")
	})
}

func TestAMergeGroupProvesNoFlake(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		group := ci.State{Subject: ci.Branch("a/b", "gh-readonly-queue/master/pr-1", "g"), Facts: ci.Facts{SHA: "g", Base: "master"}}
		first := l.add(group, failing("a"))
		l.add(group, nil)
		l.want(first, "flakyHere")
		l.want(l.add(pull(1, "ann"), failing("a")), "unknown")
	})
}

func TestARuleThatWasRelaxedMakesNoFlake(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		broken := &ci.Report{Signature: "s", Problems: []string{"too large"}}
		first := l.add(pull(1, "ann"), broken)
		l.add(pull(1, "ann"), nil)
		l.want(first, "unknown")
		l.want(l.add(pull(2, "bob"), broken), "otherPulls")
	})
}

func TestAProofOutlivesItsPullRequestForThirtyDays(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		for number, age := range map[int]time.Duration{1: 29 * dayLength, 2: 31 * dayLength} {
			closed := pull(number, "ann")
			closed.Facts.Closed, l.now = true, time.Now().Add(-age)
			l.add(closed, failing(fmt.Sprint("test", number)))
			l.add(closed, nil)
		}
		l.now = time.Now()
		victim := l.add(pull(3, "bob"), failing("test1", "test2"))
		l.want(victim, "flaky unknown")
		same(l.t, 2, testenv.Must(l.store.Prune(l.t.Context(), time.Now().Add(time.Hour)))(l.t))
		l.want(victim, "flaky unknown")
		same(l.t, []string{"test1"}, column(l.t, l.store, `SELECT test FROM failures WHERE proof <> ''`))
	})
}

func TestAReportThatComesAfterTheRerunHasPassedStillProvesAFlake(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		late := l.add(pull(1, "ann"), nil, func(r *ci.Run) { r.Outcome, r.Examining, r.Archived = build.Failed, ci.OfLog, true })
		l.add(pull(1, "ann"), nil)
		report := failing("a")
		report.Run = late.ID
		testenv.OK(l.t, l.store.SaveReport(l.t.Context(), late.state.Subject, *report))
		l.want(l.add(pull(2, "bob"), failing("a")), "flaky")
	})
}

func TestTheFailuresOfAnEarlierFormatAreStillEvidence(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, database string) {
		restore(t, "testdata/format-2.db", database)
		s := open(t, database)
		execute(t, s, `UPDATE runs SET progress = ''`) // as if all had been tallied before the upgrade
		tallied(t, s, "apache/mxnet")
		signatures := column(t, s, `SELECT signature FROM reports WHERE signature <> ''`)
		same(t, 1, len(signatures))
		r := &ci.Run{Build: build.Build{ID: "new", Progress: build.Progress{EndedAt: noon}}, Base: "master", Findings: ci.Findings{Report: &ci.Report{Signature: signatures[0]}}}
		evidence := testenv.Must(s.Evidence(t.Context(), ci.PR("apache/mxnet", 99), r))(t)
		same(t, 1, len(evidence.Failures[ci.FailureKey{Signature: signatures[0]}].OnPRs))
	})
}

func TestWhatFlakyTestsCostAndWhereBuildsFail(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		l.now = noon.Truncate(dayLength)
		for _, step := range []struct {
			number int
			report *ci.Report
		}{{1, failing("a", "b")}, {1, failing("a")}, {1, nil}, {2, nil}, {2, failing("a")}, {3, failing("real")},
			{6, failing(strings.Split("abcdefghijklmnopqrstu", "")...)}, {6, nil}} {
			l.add(pull(step.number, "ann"), step.report)
		}
		day := noon.Truncate(dayLength)
		same(l.t, []*ci.FlakyTest{
			{Name: "a", Failures: 3, Pulls: 2, LostMS: (150 * time.Minute).Milliseconds(), Variants: []string{"unit"}, Day: day, Cause: "why"},
			{Name: "b", Failures: 1, Pulls: 1, LostMS: (30 * time.Minute).Milliseconds(), Variants: []string{"unit"}, Day: day, Cause: "why"},
		}, testenv.Must(l.store.FlakyTests(l.t.Context(), "a/b", noon))(l.t))

		l.add(pull(4, "ann"), &ci.Report{Agent: "umbrella", Children: []ci.ChildBuild{{Report: &ci.Report{Agent: "bad", Infrastructure: "disk full"}}, {}}})
		for _, agent := range []string{"busy", "busy", "busy", "bad"} {
			l.add(pull(5, "ann"), &ci.Report{Agent: agent})
		}
		same(l.t, []*ci.AgentFailures{{Agent: "bad", Failures: 2, Infrastructure: 1, Day: day, Cause: "disk full"}, {Agent: "busy", Failures: 3, Day: day}},
			testenv.Must(l.store.AgentFailures(l.t.Context(), "a/b", noon))(l.t))

		testenv.Must(l.store.Prune(l.t.Context(), noon.Add(dayLength)))(l.t)
		same(l.t, []string(nil), column(l.t, l.store, `SELECT test FROM flaky_tests UNION SELECT agent FROM agent_failures`))
	})
}
