package ci

import (
	"slices"

	"ci-bot/internal/build"
	"ci-bot/internal/config"
)

// The limits on retries for flakes. Each variant also has only one for each head.
const (
	maxFlakesInRetry = 5
	maxFlakeRetries  = 3 // for each head
)

// FlakeRetry marks a run that ci-bot started because all that failed in the last one was known to be flaky.
type FlakeRetry struct {
	// Tests must all run and pass. It is empty if the flake was an error that is no test's.
	Tests []PlacedTest `json:"tests,omitempty"`
}

// PlacedTest is a test in a run's own build or, with a job, in one of its children.
type PlacedTest struct {
	Name          string `json:"name"`
	Job           string `json:"job,omitempty"`
	Configuration string `json:"configuration,omitempty"`
}

// MustRetest lists the tests that must be seen to pass before the run does. They are known only while the head
// stays. After that, build.Order.OursOnlyIfFailed keeps the retry's build from being adopted.
func (r *Run) MustRetest() []PlacedTest {
	switch {
	case r.ForFlakes != nil:
		return r.ForFlakes.Tests
	case r.Adopted || r.MayAdopt: // its build may be that of a retry that was dropped
		return r.RetriedTests
	}
	return nil
}

// NotRetested lists the tests of MustRetest that the run's report does not show to have passed.
func (r *Run) NotRetested() []PlacedTest {
	return slices.DeleteFunc(slices.Clone(r.MustRetest()), func(test PlacedTest) bool { return r.Report != nil && slices.Contains(r.Report.Retested, test) })
}

const whyNotRetested = "The retry succeeded, but does not show that the flaky tests ran and passed"

// MissedRetest reports whether the run's build succeeded, and the run did not pass because of NotRetested.
func (r *Run) MissedRetest() bool { return r.Outcome == build.Errored && r.Reason == whyNotRetested }

// AllFlaky reports whether every failure in a run's report is listed, and is a known flake. One that the base branch
// has now is left out, since it may have stopped coming and going.
func (s *State) AllFlaky(r *Run, e Evidence) bool {
	return !r.Report.Incomplete() && !slices.ContainsFunc(r.Report.Failures(), func(f Failure) bool {
		v := s.Verdict(r, f, e)
		return v.Kind != Flaky || v.OnBase != "" && v.FixedIn == ""
	})
}

// retry starts a run again if its report shows only failures that the config retries, as often as that allows.
func (d scheduler) retry(r *Run) {
	v, policy := d.project.Variant(r.Variant), d.project.Failures
	_, overridden := d.s.Overrides[r.Variant]
	// A schedule or a command can also build a head of a branch from before ci-bot's time.
	ours := d.s.Active || r.Scheduled || r.By != ""
	if r.TimedOut || r.NoRetry || r.Conflicted() || !ours || r.Retries >= policy.Retries || v == nil || d.s.Current(v) != r || !d.s.Facts.Open() || overridden ||
		d.s.needAskingAgain(d.project, r) {
		return
	}
	// A retry of a retry for flakes must still show that those tests pass.
	origin := Origin{By: r.By, Named: r.Named, Scheduled: r.Scheduled, FirstAskedAt: r.BaseAsOf(),
		Retries: r.Retries + 1, RetriedFor: r.Report.OnlyInfrastructure(), ForFlakes: r.ForFlakes}
	switch {
	case origin.RetriedFor != "" && policy.RetriesOn(config.RetryInfrastructure):
	case policy.RetriesOn(config.RetryFlaky) && d.mayRetryFlakes(r):
		origin.ForFlakes = flakeRetryOf(r.Report)
		d.s.RetriedForFlakes = withEntry(d.s.RetriedForFlakes, r.Variant, origin.ForFlakes.Tests)
	default:
		return
	}
	d.replace(r, origin).BaseSHA = r.BaseSHA
}

func (d scheduler) mayRetryFlakes(r *Run) bool {
	_, retried := d.s.RetriedForFlakes[r.Variant]
	return r.Outcome == build.Failed && r.Report.KnownFlakes && len(r.Report.Failures()) <= maxFlakesInRetry &&
		len(d.s.RetriedForFlakes) < maxFlakeRetries && !retried
}

func flakeRetryOf(report *Report) *FlakeRetry {
	retry := &FlakeRetry{}
	for _, f := range report.Failures() {
		test := PlacedTest{Name: f.Test}
		if f.Child != nil {
			test.Job, test.Configuration = f.Child.Job, f.Child.Configuration
		}
		if test.Name != "" && !slices.Contains(retry.Tests, test) {
			retry.Tests = append(retry.Tests, test)
		}
	}
	return retry
}

// mayRetry reports whether a run that has not passed may yet be started again by itself.
func (d scheduler) mayRetry(r *Run) bool {
	return r.Examining == OfLog && !r.NoRetry && r.Retries < d.project.Failures.Retries
}
