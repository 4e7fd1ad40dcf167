package ci

import (
	"slices"
	"time"

	"ci-bot/internal/build"
)

// Activity says what a run that has not settled is doing.
type Activity string

// The activities.
const (
	Held         Activity = "held" // by a need, its job's limit or an approval
	Starting     Activity = "starting"
	InQueue      Activity = "queued"
	InBuild      Activity = "building"
	BeingStopped Activity = "stopping"
	Examining    Activity = "examining"
)

// Activities lists every Activity.
var Activities = []Activity{Held, Starting, InQueue, InBuild, BeingStopped, Examining}

// Activity returns what the run is doing. It is empty once the run has settled, after which its Tally does not
// change.
func (r *Run) Activity() Activity {
	switch {
	case r.Phase == build.Ended && r.Examining != "" && !r.Archived:
		return Examining
	case r.Phase == build.Ended:
		return ""
	case r.Outcome != "":
		return BeingStopped
	case r.Blocked():
		return Held
	case r.Phase == build.Queued, !r.Delay.IdleSince.IsZero():
		return InQueue
	case r.Phase == build.Building:
		return InBuild
	}
	return Starting
}

// Tally holds sums over runs that have settled.
type Tally struct {
	Passed, Failed, Errors int64
	Flaky                  int64 // failures of a variant that also passed on the same commit

	Builds   int64 // builds that started, whatever came of them
	WaitedMS int64 // time that they waited for a machine
	UsedMS   int64 // machine time that they used
	JudgedMS int64 // the part of UsedMS for builds that passed or failed
	WastedMS int64 // the part of UsedMS for builds that were cancelled or superseded

	Sized, Bytes int64 // how many builds had their artifacts measured, and the sum of the sizes
}

// Add sums two tallies.
func (t Tally) Add(u Tally) Tally {
	return Tally{t.Passed + u.Passed, t.Failed + u.Failed, t.Errors + u.Errors, t.Flaky + u.Flaky, t.Builds + u.Builds, t.WaitedMS + u.WaitedMS,
		t.UsedMS + u.UsedMS, t.JudgedMS + u.JudgedMS, t.WastedMS + u.WastedMS, t.Sized + u.Sized, t.Bytes + u.Bytes}
}

// DayTally is the tally of one variant's runs that ended on one day, in UTC.
type DayTally struct {
	Day     time.Time
	Variant string
	Tally
}

// DaySize is the size of all of a build's artifacts together, and the day on which the build was asked for, in UTC.
type DaySize struct {
	Day   time.Time
	Bytes int64
}

// Flake is an error that came and went with no new commit.
type Flake struct {
	Signature string
	Failures  int64
	Variants  []string
	// The fields below describe its latest occurrence.
	Day     time.Time
	Cause   string
	Subject Subject
}

// FlakyTest is a test whose failures were shown to be flaky, and what they cost.
type FlakyTest struct {
	Name     string
	Failures int64
	Pulls    int64 // how many pull requests it failed on
	LostMS   int64 // its share of the machine time of the builds that it failed
	Variants []string
	// The fields below describe its latest failure.
	Day   time.Time
	Cause string
}

// AgentFailures counts the builds that failed on one of Jenkins's agents.
type AgentFailures struct {
	Agent          string
	Failures       int64
	Infrastructure int64     // the part of Failures whose logs blame the machine
	Day            time.Time // of the latest failure
	Cause          string    // the latest line that blamed the machine
}

// Wait is how long the run's build waited for a machine: for its turn under
// maxConcurrent, in Jenkins's queue, and as a pipeline that had started. The first
// two are unknown, and zero, for an adopted build.
func (r *Run) Wait() time.Duration {
	since := r.SentAt
	if r.Slot.Waited {
		since = r.Slot.Since
	}
	if since.IsZero() || r.StartedAt.IsZero() {
		return r.Idle
	}
	return max(r.StartedAt.Sub(since), 0) + r.Idle
}

// Tally returns what a settled run adds to the sums. It leaves Flaky at zero: see Exposes.
func (r *Run) Tally() (t Tally) {
	if r.Reused != nil {
		return t
	}
	if r.Number != 0 {
		t.Builds, t.WaitedMS, t.UsedMS = 1, r.Wait().Milliseconds(), max(r.Duration-r.Idle, 0).Milliseconds()
	}
	if r.IsTrial() { // it used a machine, and says nothing about its variant
		if r.Outcome == build.Cancelled || r.Outcome == build.Dropped {
			t.WastedMS = t.UsedMS
		}
		return t
	}
	switch r.Outcome {
	case build.Passed:
		t.Passed, t.JudgedMS = 1, t.UsedMS
	case build.Failed:
		t.Failed, t.JudgedMS = 1, t.UsedMS
	case build.Errored:
		t.Errors = 1
	default:
		t.WastedMS = t.UsedMS
	}
	if r.Report != nil && len(r.Report.Sizes) > 0 {
		t.Sized, t.Bytes = 1, r.Report.TotalBytes()
	}
	return t
}

// Exposes lists the failures that r shows to be flaky, given the earlier runs of its variant on the same
// commit, base and definition. Over all runs, each failure is listed once. A broken artifact rule is never
// flaky, since it passes when the rule is changed.
func (r *Run) Exposes(earlier []*Run) []*Run {
	if !r.IsEvidence() {
		return nil
	}
	suspects := []*Run{r}
	if passedBefore := slices.ContainsFunc(earlier, func(e *Run) bool { return e.Outcome == build.Passed && e.Reused == nil }); !passedBefore && r.Outcome == build.Passed {
		suspects = slices.Clone(earlier)
	} else if !passedBefore {
		return nil
	}
	return slices.DeleteFunc(suspects, func(s *Run) bool { return s.Outcome != build.Failed || s.BrokeRule() || s.Conflicted() })
}
